"""Macro-F1 of each strategy of omr-layout, as mean ± sd over seeds.

python benchmarks/layout_strategies.py [--dataset PAGES --test-pages ID,ID]
"""

import argparse

from timing import print_table

import harness
from harness.ranking.curves import spent_of
from harness.tasks.omr_layout.active.names import STRATEGY_NAMES


def cell(point: harness.Result) -> str:
    spread = point.run_sd["f1_macro"] if point.runs > 1 else None
    spent = spent_of(point)
    score = f"{point.metrics['f1_macro']:.1f}" + ("" if spread is None else f" ± {spread:.1f}")
    return score if spent is None else f"{score} ({spent} spent)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dataset", help="by default, the built-in one")
    parser.add_argument("--test-pages")
    parser.add_argument("--strategies", nargs="+", default=STRATEGY_NAMES)
    parser.add_argument("--budget", default="8", help="8 stands for 1,2,4,8")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--preset", default="short")
    parser.add_argument("--ink", default="image")
    parser.add_argument("--devices")
    given = parser.parse_args()
    dataset = harness.load_dataset("omr-layout", given.dataset, test_pages=given.test_pages)
    rows = []
    for strategy in given.strategies:
        result = harness.run(
            "omr-layout",
            "fsae",
            dataset,
            settings={"preset": given.preset},
            strategy=strategy,
            ink=given.ink,
            budget=given.budget,
            runs=given.runs,
            devices=given.devices,
            store=False,
        )
        curve = result.curve or [result]
        rows.append((f"`{strategy}`", *map(cell, curve)))
    print_table(("Patches", *(str(point.budget.size) for point in curve)), rows)


if __name__ == "__main__":
    main()
