"""Scoring one run of lyrics beside alt-eval, which lives in an environment of its own."""

import argparse
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import HARNESS, command, medians, print_table, write_rows

import harness

# Each prints the seconds of one first call, with imports and file reading aside.
PEER = """
import json, pathlib, sys, time
from alt_eval import compute_metrics
songs = list(map(json.loads, open(sys.argv[1])))
outputs = [pathlib.Path(sys.argv[2], song["id"] + ".txt").read_text() for song in songs]
began = time.perf_counter()
compute_metrics([s["text"] for s in songs], outputs, languages=[s["language"] for s in songs])
print(time.perf_counter() - began)
"""
OURS = """
import pathlib, sys, time
import numpy.random, sacremoses
from harness import load_dataset, score
dataset = load_dataset("jam-alt", sys.argv[1])
outputs = {id_: pathlib.Path(sys.argv[2], id_ + ".txt").read_text() for id_ in dataset.references}
began = time.perf_counter()
score("jam-alt", outputs, dataset)
print(time.perf_counter() - began)
"""


def main(folder: Path, dataset: str, outputs: str, peer_python: str) -> None:
    examples = harness.load_dataset("jam-alt", dataset).examples
    songs = write_rows(
        folder / "songs.jsonl",
        ({"id": e.item.id, "text": e.reference, "language": e.item.language} for e in examples),
    )
    peer = [peer_python, "-c", PEER, str(songs), outputs]
    ours = [sys.executable, "-c", OURS, dataset, outputs]
    calls = [[float(subprocess.check_output(side)) for side in (ours, peer)] for _ in range(5)]
    call, peer_call = map(statistics.median, zip(*calls, strict=True))
    whole, script = medians(
        command(*HARNESS, "score", "--task", "jam-alt", "--dataset", dataset, outputs),
        command(*peer),
    )
    rows = [("`harness.score`, first call", call, peer_call), ("Whole command", whole, script)]
    print_table(
        (f"{len(examples)} songs", "Harness", "alt-eval", "Ratio"),
        [(what, f"{mine:.2f} s", f"{it:.2f} s", f"{it / mine:.1f}×") for what, mine, it in rows],
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("outputs", help="a folder with ID.txt for each song")
    parser.add_argument("--dataset", default="jam-alt")
    parser.add_argument("--oracle-python", required=True, help="a Python that has alt-eval")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), arguments.dataset, arguments.outputs, arguments.oracle_python)
