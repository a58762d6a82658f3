"""What the benchmarks share: a timer, a table, and a writer of rows."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

HARNESS = (sys.executable, "-m", "harness")
# An installed package is compiled. A checkout would be compiled anew by every command.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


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
    with path.open("w") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    return path
