"""The default system through the commands, on a few training windows."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

pytest.importorskip("torch")

LAYERS = ("background", "staff", "notes", "text")
TONES = np.array([230, 140, 10, 75], np.uint8)
QUICK = ("--set", "windows=8", "--patch-size", 64)
CORPUS = ("--task", "omr-layout", "--dataset", "corpus", "--test-pages", "b")


@pytest.fixture(autouse=True)
def _corpus(_isolated):
    """Each layer has a tone of its own, and each patch has every layer."""
    cell = np.zeros((64, 64), np.uint8)
    cell[8:40:8] = 1
    cell[18:26, 20:30] = 2
    cell[46:56, 8:56:3] = 3
    for shift, page in enumerate("ab"):
        ids = np.roll(np.tile(cell, (2, 2)), shift, axis=0)
        files = {f"layers/{name}": ids == number for number, name in enumerate(LAYERS) if number}
        for folder, pixels in (files | {"images": TONES[ids]}).items():
            Path("corpus", folder).mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels).save(f"corpus/{folder}/{page}.png")


def test_run_trains_it_and_stores_an_entry_that_verifies(cli):
    result = cli("run", *CORPUS, *QUICK, "--budget", 1, "--json").json
    assert (result["items"], result["failed"]) == (1, 0)
    assert result["provenance"]["settings"]["windows"] == 8
    assert len(list(Path("submissions").rglob("fsae*/results.json"))) == 1
    assert cli("verify").status == 0


def test_annotate_trains_it_and_segment_takes_it_from_the_cache(cli, monkeypatch):
    command = ("annotate", "corpus", "project", *QUICK, "--json")
    for image in map(Path, cli(*command).json["proposed"]):
        grey = np.asarray(Image.open(image))[..., 0]
        for number, tone in enumerate(TONES):
            Image.fromarray(grey == tone).save(f"project/annotations/{image.stem}_{number}.png")
    status = cli(*command).json
    assert (status["finished"], len(status["proposed"])) == (2, 1)
    assert set(status["validation"]) == {f"f1_{name}" for name in ("macro", *LAYERS)}
    monkeypatch.delattr("harness.tasks.omr_layout.active.loop.Loop.train")
    assert "Segmented 2 pages" in cli("segment", "project", "out").out
    masks = [np.asarray(Image.open(f"out/{name}/b.png")) for name in LAYERS]
    assert np.array_equal(np.sum(masks, axis=0), np.ones((128, 128)))
