import json
from pathlib import Path

import pytest

import harness

WORDS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]


class Songs:
    """24 songs, half English and half German. Song n has 10 × (1 + n % 3) words."""

    def __init__(self, write, folder="songs", count=24):
        self.words = {f"song{n:02}": WORDS * (1 + n % 3) for n in range(count)}
        rows = [
            {"name": id_, "text": " ".join(words), "language": "en" if n < 12 else "de"}
            for n, (id_, words) in enumerate(self.words.items())
        ]
        self.path = write(f"{folder}/metadata.jsonl", rows).parent
        self.dataset = harness.load_dataset("jam-alt", self.path)

    def outputs(self, errors):
        """Drops `errors[n]` words of song n. Songs past the end of `errors` are left out."""
        pairs = zip(self.words.items(), errors, strict=False)
        return {id_: " ".join(words[dropped:]) for (id_, words), dropped in pairs}

    def submit(self, name, *runs, **keywords):
        outputs = list(map(self.outputs, runs))
        return harness.submit("jam-alt", outputs, self.dataset, name=name, **keywords).entry


@pytest.fixture
def songs(write):
    return Songs(write)


@pytest.fixture
def other_songs(write):
    return Songs(write, "others", 8)


@pytest.fixture
def errors():
    """`good` and `close` cannot be told apart. `bad` is worse, but only in English."""
    return {
        "good": [1, 0, 2, 1] * 6,
        "close": [0, 2, 1, 1] * 5 + [0, 2, 1, 2],
        "bad": [6, 5, 8, 7] * 3 + [0, 1, 2, 0] * 3,
    }


@pytest.fixture
def entries(songs, errors):
    return {name: songs.submit(name, own) for name, own in errors.items()}


@pytest.fixture
def edit_result():
    def edit(entry, change):
        path = Path(entry, "results.json")
        fields = json.loads(path.read_text())
        change(fields)
        path.write_text(json.dumps(fields))

    return edit
