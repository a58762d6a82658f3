import os

import pytest

import harness

REPORTER = """
import os, time

def predict(item, device):
    time.sleep(0.04)
    return f"{device} {os.environ['CUDA_VISIBLE_DEVICES']}"
"""


@pytest.fixture
def three_gpus(write, monkeypatch):
    """A stand-in for the driver's tool."""
    listing = "".join(f"echo '{n}, GPU-{n}abc, Card {n}'\n" for n in range(3))
    tool = write("bin/nvidia-smi", f"#!/bin/sh\n{listing}").resolve()
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tool.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)


@pytest.mark.parametrize(
    ("visible", "devices", "expected"),
    [
        (None, None, {"cuda:0 GPU-0abc"}),
        (None, "cpu", {"cpu "}),
        ("2,0", "cuda:0,cuda:1", {"cuda:0 2", "cuda:0 0"}),
        ("GPU-1a,7,0", "all", {"cuda:0 GPU-1a"}),
        ("", None, {"cpu "}),
    ],
)
def test_each_worker_sees_only_its_gpu(
    run, stored, three_gpus, monkeypatch, visible, devices, expected
):
    if visible is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    result = run(REPORTER, devices=devices, limit=40 if len(expected) > 1 else 1)
    assert set(stored(result).values()) == expected
    assert ("Card" in result.provenance.hardware[0]) == (expected != {"cpu "})


@pytest.mark.parametrize("devices", ["cuda:1", "cpu,cuda:5", "gpu", ""])
def test_a_device_that_is_not_there_is_an_error(run, three_gpus, monkeypatch, devices):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2")
    with pytest.raises(harness.InputError, match="cpu"):
        run(REPORTER, devices=devices)


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("devices", "expected"), [(None, "cuda 1"), ("all", "cuda 1"), ("cpu", "cpu 0")]
)
def test_torch_lands_on_its_device(run, stored, devices, expected):
    pytest.importorskip("torch")
    source = """
    import torch

    def predict(item, device):
        return f"{torch.ones(1, device=device).device.type} {torch.cuda.device_count()}"
    """
    assert set(stored(run(source, devices=devices)).values()) == {expected}
