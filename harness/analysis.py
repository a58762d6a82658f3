"""Why a system lost points: its worst items, its patterns of error, and any one item."""

from collections.abc import Sequence

import numpy as np

from .blocks import Block, Table
from .counts import Integers
from .errors import InputError, name_some
from .files.tables import normal_label
from .metrics import Floats
from .scoring import Scored


def overview(scored: Scored, run: int, top: int) -> Sequence[Block]:
    outputs = scored.adjusted[_run_index(scored, run)]
    return [_worst_items(scored, run, top), *scored.task.analyse(scored.examples, outputs, top)]


def item_view(scored: Scored, run: int, item: str) -> Sequence[Block]:
    ids, run_index = scored.outputs.ids, _run_index(scored, run)
    if (id_ := normal_label(item)) not in ids:
        like = [other for other in ids if id_.casefold() in other.casefold()]
        if len(like) != 1:
            raise InputError(f"No one scored item is {item!r}. Try {name_some(like or ids)}.")
        id_ = like[0]
    index = ids.index(id_)
    sums = scored.counts.named(scored.counts.values[run_index, index])
    scores = [(metric.label, float(metric.value(sums))) for metric in scored.task.metrics]
    rows = [(label, f"{value:.2f}") for label, value in scores if not np.isnan(value)]
    return [
        *scored.task.view(scored.examples[index], scored.adjusted[run_index][index]),
        Table(id_, ("Metric", "%"), rows),
    ]


def _run_index(scored: Scored, run: int) -> int:
    if not 1 <= run <= scored.result.runs:
        raise InputError(f"There is no run {run}. The runs are 1 to {scored.result.runs}.")
    return run - 1


def worst_first(scored: Scored, run: int) -> tuple[Integers, Floats, Floats]:
    """The items' indices in that order. Then, by index, the primary metric and the points lost."""
    metric = scored.task.metrics[0]
    values = metric.value(scored.counts.named(scored.counts.values[_run_index(scored, run)]))
    loss = np.nan_to_num(100 - values if metric.higher_is_better else values)
    return np.argsort(-loss, kind="stable"), values, loss


def _worst_items(scored: Scored, run: int, top: int) -> Table:
    metric = scored.task.metrics[0]
    sums = scored.counts.named(scored.counts.values[run - 1])
    order, values, loss = worst_first(scored, run)
    worst = [index for index in order[:top] if loss[index] > 0]
    sizes = metric.size(sums) if metric.size else np.ones_like(values)
    return Table(
        f"Worst {scored.task.item_nouns[1]}",
        ("Id", f"{metric.label} %", "Size"),
        [(scored.outputs.ids[index], f"{values[index]:.2f}", int(sizes[index])) for index in worst],
    )
