"""Scoring staves with 2% errors, beside jiwer: python benchmarks/omr_speed.py"""

import argparse
import random
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

import jiwer
from timing import HARNESS, command, large_corpus, medians, print_table, write_rows

import harness

PEER_SCRIPT = """
import json, sys, jiwer
references = {row["id"]: row["kern"] for row in map(json.loads, open(sys.argv[1]))}
outputs = {row["id"]: row["prediction"] for row in map(json.loads, open(sys.argv[2]))}
print(jiwer.process_words(list(references.values()), [outputs[id_] for id_ in references]).wer)
"""


def with_errors(references: Mapping[str, str]) -> dict[str, str]:
    chance = random.Random(0)
    vocabulary = sorted({symbol for text in references.values() for symbol in text.split()})

    def damaged(symbol: str) -> list[str]:
        if chance.random() >= 0.02:
            return [symbol]
        other = chance.choice(vocabulary)
        return chance.choice([[], [other], [symbol, other]])

    return {
        id_: " ".join(new for symbol in text.split() for new in damaged(symbol))
        for id_, text in references.items()
    }


def main(folder: Path, staves: int, source: str | None) -> None:
    corpus = large_corpus(folder / "corpus.jsonl", staves, source)
    dataset = harness.load_dataset("omr-encoding", corpus)
    outputs = with_errors(dataset.references)
    file = write_rows(
        folder / "out.jsonl", ({"id": i, "prediction": o} for i, o in outputs.items())
    )
    sides = list(dataset.references.values()), list(outputs.values())
    ser = harness.score("omr-encoding", outputs, dataset).metrics["ser"] or 0
    assert abs(ser - 100 * jiwer.process_words(*sides).wer) < 1e-9

    peer, memory, from_file, script, whole, usage = medians(
        lambda: jiwer.process_words(*sides),
        lambda: harness.score("omr-encoding", outputs, dataset),
        lambda: harness.score("omr-encoding", file, dataset),
        command(sys.executable, "-c", PEER_SCRIPT, corpus, file),
        command(*HARNESS, "score", "--task", "omr-encoding", "--dataset", corpus, file),
        command(*HARNESS, "--help"),
    )
    rows = [
        ("`harness.score`, dataset loaded, outputs in memory", memory, peer),
        ("`harness.score`, dataset loaded, outputs in a file", from_file, peer),
        ("`harness score`, whole command", whole, script),
    ]
    print(f"{staves:,} staves, SER {ser:.2f}%. `harness --help` takes {usage:.2f} s.\n")
    print_table(
        ("", "Harness", "jiwer", "Ratio"),
        [(what, f"{ours:.2f} s", f"{it:.2f} s", f"{it / ours:.1f}×") for what, ours, it in rows],
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--staves", type=int, default=85_000)
    parser.add_argument("--corpus", help="the corpus to repeat; by default, tunes")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), arguments.staves, arguments.corpus)
