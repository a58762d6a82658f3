"""What of the Whisper systems needs no extra."""

import subprocess
import sys

import numpy as np
import pytest

from harness.tasks.jam_alt.systems.activity import is_pause, sung_regions
from harness.tasks.jam_alt.systems.catalog import SYSTEMS
from harness.tasks.jam_alt.systems.sizes import hub_id

WHISPER, REGIONS = SYSTEMS


@pytest.mark.parametrize(
    ("changed", "name"),
    [
        ({}, "Whisper v2 +lang"),
        ({"language": "detected"}, "Whisper v2"),
        ({"separate": True}, "Whisper v2 +demucs +lang"),
        ({"model": "large-v3", "separate": True, "language": "detected"}, "Whisper v3 +demucs"),
        ({"model": "openai/whisper-tiny"}, "Whisper tiny +lang"),
        ({"model": "./tuned.pt", "beam_size": 1}, "Whisper tuned +lang +beam_size=1"),
        ({"model": "someone/large-v2"}, "Whisper someone/large-v2 +lang"),
        (
            {"temperature": [0, 0.5], "condition_on_previous_text": False},
            "Whisper v2 +lang +no-condition_on_previous_text +temperature=0,0.5",
        ),
    ],
)
def test_entries_are_named_as_the_papers_rows(changed, name):
    assert WHISPER.entry_name(changed) == name


def test_the_second_recipe_is_named_apart():
    assert REGIONS.entry_name({}) == "Whisper v2 +regions +lang"


@pytest.mark.parametrize(
    ("model", "repository"),
    [
        ("large-v2", "openai/whisper-large-v2"),
        ("large", "openai/whisper-large-v3"),
        ("large-v1", "openai/whisper-large"),
        ("openai/whisper-large", "openai/whisper-large"),
        ("turbo", "openai/whisper-large-v3-turbo"),
        ("tiny.en", "openai/whisper-tiny.en"),
        ("someone/tiny", "someone/tiny"),
    ],
)
def test_official_names_on_the_hub(model, repository):
    assert hub_id(model) == repository


def test_the_forecast_grows_with_the_model_the_stock_engine_and_separation():
    def seconds(model, engine="fast", system=WHISPER):
        return system.forecast({"model": model, "engine": engine, "separate": False}, 1000)

    assert seconds("tiny") < seconds("openai/whisper-base") < seconds("turbo") < seconds("large")
    assert seconds("my/own") == seconds("large-v2") < seconds("large-v2", "stock")
    assert seconds("tiny") < seconds("tiny", system=REGIONS)


def test_the_task_and_the_separator_import_no_torch():
    imports = "import sys, harness.tasks.jam_alt.task, harness.tasks.jam_alt.separation"
    subprocess.run(
        [sys.executable, "-c", f"{imports}; assert 'torch' not in sys.modules"], check=True
    )


def vocals(seconds, *spans):
    samples = np.zeros(seconds * 16_000, dtype=np.float32)
    for start, end, level in spans:
        samples[round(start * 16_000) : round(end * 16_000)] = level
    return samples


def region_times(samples, pause=2):
    return [frame / 100 for region in sung_regions(samples, 0.1, pause) for frame in region]


@pytest.mark.parametrize(
    ("spans", "expected"),
    [
        pytest.param([], [], id="silence"),
        pytest.param([(5, 8, 1)], [4.8, 8.2], id="padded"),
        pytest.param([(0, 3, 1), (58, 60, 1)], [0, 3.2, 57.8, 60], id="inside the recording"),
        pytest.param([(5, 8, 0.2), (20, 25, 0.01)], [4.8, 8.2], id="under a tenth of the peak"),
        pytest.param([(5, 8, 1), (9.5, 12, 1)], [4.8, 12.2], id="a breath joins"),
        pytest.param([(5, 8, 1), (10.5, 12, 1)], [4.8, 8.2, 10.3, 12.2], id="a pause parts"),
        pytest.param([(1, 20, 1), (21.5, 40, 1)], [0.8, 20.2, 21.3, 40.2], id="too long to join"),
        pytest.param([(1, 50, 1), (24, 24.14, 0.3)], [0.8, 24.07, 24.07, 50.2], id="cut at a dip"),
    ],
)
def test_regions(spans, expected):
    assert region_times(vocals(60, *spans)) == pytest.approx(expected, abs=0.08)


def test_unbroken_singing_is_covered_by_windows_with_no_pause_between():
    regions = sung_regions(vocals(200, (0, 200, 1)), 0.1, 1)
    assert [region.start for region in regions] == [0] + [region.end for region in regions[:-1]]
    assert regions[-1].end == 20_000
    assert all(500 <= region.end - region.start <= 3000 for region in regions)
    assert not is_pause(regions[0], regions[1], 1)


def test_less_than_a_frame_has_no_region():
    assert region_times(np.ones(100, dtype=np.float32)) == []
