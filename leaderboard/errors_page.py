"""The error explorer: an entry's items, the worst first, each as its task draws it."""

import contextlib
import math
from collections.abc import Sequence
from itertools import islice

import streamlit as st

from harness.analysis import item_view, worst_first
from harness.blocks import Table
from harness.downloads import offline
from harness.errors import HarnessError, counted
from harness.ranking.rows import Row
from harness.ranking.standings import Board
from harness.ranking.wording import number_text
from harness.scoring import Scored

from . import url
from .controls import choose_entry, choose_subset, entry_labels
from .drawing import draw_blocks
from .hosting import hosting
from .markup import cell, head, heading, notice, remark, show, table, tag
from .reading import dataset_of, outputs_of, patterns_of, scored_rows

_LISTED = 100


def show_errors(board: Board) -> None:
    row = choose_entry(board, drops=("item", "run", "against", "subset"))
    dataset = dataset_of(board, row)
    if not hosting().may_show(dataset):
        notice(
            f"The references of {board.dataset} are not shown in public, since its licence is not "
            "known to allow that. With your own copy, `harness errors` shows the same."
        )
        return
    scored = outputs_of(row, dataset)
    run = _choose_run(row)
    subset = choose_subset(list(row.result.by_subset), drops=("item",))
    wanted = url.text("Find", "find", "part of an id", drops=("item",))
    other = _choose_other(board, row)
    shows_patterns = url.switch("Patterns", "patterns")
    if shows_patterns:
        _show_patterns(row, scored, run)
    elif listed := _worst_items(scored, run, subset, wanted):
        item = url.parameter("item", listed[0][0])
        left, right = st.columns([2, 7], gap="medium")
        with left:
            _show_list(scored, listed, item)
        with right:
            _show_item(row, scored, run, item)
            if other:
                _show_item(other, outputs_of(other, dataset), 1, item)
    else:
        notice(f"No id holds {wanted!r}.")


def _choose_run(row: Row) -> int:
    runs = {str(run): str(run) for run in range(1, row.result.runs + 1)}
    return int(url.choice("Run", "run", runs, width=80)) if len(runs) > 1 else 1


def _choose_other(board: Board, row: Row) -> Row | None:
    signature = row.result.signature
    others = [o for o in scored_rows(board) if o is not row and o.result.signature == signature]
    key = url.choice("Beside", "against", {"": "no other entry"} | entry_labels(others), width=170)
    return board.row(key) if key else None


def _worst_items(
    scored: Scored, run: int, subset: str | None, wanted: str
) -> list[tuple[str, float]]:
    order, values, _ = worst_first(scored, run)
    ids, wanted = scored.outputs.ids, wanted.strip().casefold()
    matches = (
        (ids[index], float(values[index]))
        for index in order.tolist()
        if subset in (None, scored.examples[index].subset) and wanted in ids[index].casefold()
    )
    return list(islice(matches, _LISTED))


def _show_list(scored: Scored, listed: Sequence[tuple[str, float]], item: str) -> None:
    rows = (
        tag(
            "tr",
            cell(url.link_from_here(id_, item=id_), kind="words"),
            cell(number_text(None if math.isnan(value) else value), kind="number"),
            class_="chosen" * (id_ == item),
        )
        for id_, value in listed
    )
    nouns = scored.task.item_nouns
    heads = head(f"Worst {nouns[1]}"), head(scored.task.metrics[0].label, kind="number")
    total = counted(len(scored.examples), *nouns)
    show(table(heads, rows, "items"), remark(f"{len(listed)} of {total}."))


def _show_item(row: Row, scored: Scored, run: int, item: str) -> None:
    *blocks, scores = item_view(scored, run, item)
    assert isinstance(scores, Table)
    with offline(), contextlib.suppress(HarnessError, OSError):  # audio may lie in a local zip
        scored.dataset.fetch_inputs([scored.examples[scored.outputs.ids.index(scores.title)]])
    who = f"{row.name}, run {run}" if row.result.runs > 1 else row.name
    figures = " · ".join(f"{label} {value}" for label, value in scores.rows)
    show(heading(f"{scores.title} by {who}"), remark(figures))
    draw_blocks(blocks, row.key)


def _show_patterns(row: Row, scored: Scored, run: int) -> None:
    show(remark(f"Over all {counted(len(scored.examples), *scored.task.item_nouns)}."))
    with st.container(horizontal=True, gap="large"):
        for index, block in enumerate(patterns_of(row, scored, run)):
            with st.container(width=480):
                draw_blocks([block], f"pattern-{index}")
