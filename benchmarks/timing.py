"""What the benchmarks share: a timer, a table, and a large corpus."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import harness

HARNESS = (sys.executable, "-m", "harness")


def medians(*contenders: Callable[[], object], repeats: int = 5) -> list[float]:
    """Each one's median seconds. They take turns, so that a busy spell hits them alike."""
    times: list[list[float]] = [[] for _ in contenders]
    for _ in range(repeats):
        for contender, seconds in zip(contenders, times, strict=True):
            began = time.perf_counter()
            contender()
            seconds.append(time.perf_counter() - began)
    return list(map(statistics.median, times))


def command(*arguments: object) -> Callable[[], object]:
    return lambda: subprocess.run(list(map(str, arguments)), check=True, capture_output=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(row), "|")


def write_rows(path: Path, rows: Iterable[dict[str, object]]) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def large_corpus(path: Path, staves: int, source: str | None = None) -> Path:
    """A corpus repeated up to this size, each copy with pages of its own."""
    examples = harness.load_dataset("omr-encoding", source).examples
    copies = ((n // len(examples), examples[n % len(examples)]) for n in range(staves))
    rows: Iterable[dict[str, object]] = (
        {
            "id": f"{copy}-{example.item.id}",
            "page": f"{copy}-{example.group}",
            "agnostic": example.item.agnostic,
            "kern": example.reference,
        }
        for copy, example in copies
    )
    return write_rows(path, rows)
