"""Two entries head to head, down to the items that set them apart."""

from collections.abc import Sequence

import streamlit as st
from markupsafe import Markup

from harness.errors import HarnessError, counted
from harness.metrics import Metric
from harness.ranking.comparison import Comparison, ItemDifference, MetricComparison
from harness.ranking.significance import name_of_tests
from harness.ranking.standings import Board
from harness.ranking.wording import UNDEFINED, number_text, p_text, setting_text, signed_text

from . import charts, url
from .controls import choose_entry, choose_metric, choose_subset, entry_labels
from .markup import cell, head, heading, notice, remark, show, table, tag
from .reading import comparison_of, differences_of, scored_rows
from .score_tables import directed

_CHARTED, _LISTED = 15, 100


def show_comparison(board: Board) -> None:
    if len(rows := scored_rows(board)) < 2:
        raise HarnessError("A comparison needs two scored entries. The Submit page adds one.")
    first = choose_entry(board, drops=("against", "subset"))
    others = entry_labels(
        sorted(
            (r for r in rows if r is not first), key=lambda r: r.result.items != first.result.items
        )
    )
    second = board.row(url.choice("Against", "against", others, width=200))
    subset, metric = choose_subset(list(first.result.by_subset)), choose_metric(board)
    comparison = comparison_of(first, second, subset)
    show(heading(f"A: {first.name} against B: {second.name}"))
    for setting in comparison.unequal_settings:
        ours, theirs = setting_text(setting.first), setting_text(setting.second)
        notice(f"The comparison is unequal: {setting.name} is {ours} for A and {theirs} for B.")
    exact = {held.difference.exact for held in comparison.metrics.values() if held.difference}
    aid = remark(
        f"Two-sided {name_of_tests(exact, first.result.dataset.group_noun)}, with the spread "
        "between runs. Unlike ranks, these p-values are not corrected for other comparisons."
    )
    show(_metric_table(comparison), aid)
    _show_items(board, comparison, metric)


def _metric_table(comparison: Comparison) -> Markup:
    figures = (head(name, kind="number") for name in ("A", "B", "A − B", "95% interval", "p"))
    rows = map(_metric_row, comparison.metrics.values())
    return table([head("Metric, %"), *figures, head("Better")], rows, "snug")


def _metric_row(compared: MetricComparison) -> Markup:
    figures = [number_text(compared.first), number_text(compared.second), *[UNDEFINED] * 3]
    if difference := compared.difference:
        figures[2:] = (
            signed_text(difference.value),
            " to ".join(signed_text(bound) for bound in difference.interval or ()) or UNDEFINED,
            p_text(difference.p),
        )
    if compared.better:
        verdict = cell(tag("b", "A" if compared.better == "first" else "B"))
    else:
        verdict = cell("cannot tell" if difference else UNDEFINED, kind="unstated")
    numbers = (cell(figure, kind="number") for figure in figures)
    return tag("tr", cell(directed(compared.metric)), *numbers, verdict)


def _show_items(board: Board, comparison: Comparison, metric: Metric) -> None:
    items, nouns = differences_of(comparison, metric.name), board.task.item_nouns
    favour_first = sum(_better(item, metric) == "A is better" for item in items)
    aid = remark(
        f"In {metric.label}, A is better on {counted(favour_first, *nouns)} and B on "
        f"{len(items) - favour_first:,}. An effect is what one {nouns[0]} adds to A − B, in points."
    )
    show(heading(title := f"The {nouns[1]} that set them apart"), aid)
    if not items:
        return
    pair = {"entry": comparison.first.key, "against": comparison.second.key}
    points = [
        {
            "item": item.id,
            "effect": item.effect,
            "better": _better(item, metric),
            "link": url.address("errors", board, **pair, item=item.id),
        }
        for item in items[:_CHARTED]
    ]
    left, right = st.columns(2, gap="large")
    with left:
        spec = charts.item_effects("Effect on A − B", ("A is better", "B is better"))
        charts.draw_chart(points, spec, title)
    with right:
        show(_item_table(board, items[:_LISTED], pair))


def _better(item: ItemDifference, metric: Metric) -> str:
    return f"{'A' if (item.effect > 0) == metric.higher_is_better else 'B'} is better"


def _item_table(board: Board, items: Sequence[ItemDifference], pair: dict[str, str]) -> Markup:
    rows = (
        tag(
            "tr",
            cell(url.link(item.id, "errors", board, **pair, item=item.id), kind="words"),
            *(cell(number_text(score), kind="number") for score in (item.first, item.second)),
            cell(
                signed_text(item.effect) if abs(item.effect) >= 0.001 else f"{item.effect:+.1g}",
                kind="number",
            ),
        )
        for item in items
    )
    figures = (head(name, kind="number") for name in ("A", "B", "Effect"))
    return table([head(board.task.item_nouns[0].capitalize()), *figures], rows, "items short")
