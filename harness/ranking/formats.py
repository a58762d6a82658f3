"""A result table as Markdown or LaTeX to be read, and as CSV or JSON to be computed with."""

import csv
import io
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic_core import to_json

from ..errors import shorten
from ..metrics import Metric
from .captions import BETTER, WORSE, caption, differing_settings, tests_used
from .escaping import latex_text, markdown_code, markdown_text, spreadsheet_text
from .rows import Row, distinct_names
from .significance import ALPHA
from .standings import Standing
from .tables import ALL, ResultTable
from .wording import UNDEFINED, label_text, number_text, setting_text

_MOST_ROOMY_COLUMNS = 6
_HEAD_WIDTH = 10


@dataclass(frozen=True)
class Format:
    suffix: str
    media_type: str
    render: Callable[[ResultTable], str]


@dataclass(frozen=True)
class _Column:
    head: str
    cells: Sequence[str]
    numeric: bool = True
    subset: str = ""
    """Empty where the table is of the whole dataset only."""


def _markdown(table: ResultTable) -> str:
    columns = list(_columns(table))

    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |"

    heads = [markdown_text(f"{c.subset}: {c.head}" if c.subset else c.head) for c in columns]
    lines = [line(heads), line(["---:" if column.numeric else ":---" for column in columns])]
    lines += [line(list(map(markdown_text, cells))) for cells in _lines(columns)]
    note = f"{markdown_text(caption(table))} Signature: {markdown_code(table.signature)}."
    return "\n".join([*lines, "", note, ""])


def _latex(table: ResultTable) -> str:
    columns = list(_columns(table))
    signature = rf"\texttt{{{latex_text(shorten(table.signature))}}}"
    lines = [
        r"% Needs \usepackage{booktabs}. With graphicx too, a wide table shrinks to fit.",
        r"\begin{table}",
        r"\centering\small\sloppy"
        + r"\setlength{\tabcolsep}{3pt}" * (len(columns) > _MOST_ROOMY_COLUMNS),
        rf"\caption{{{latex_text(caption(table))} Signature: {signature}.}}",
        r"\sbox0{%",
        rf"\begin{{tabular}}{{{''.join('r' if column.numeric else 'l' for column in columns)}}}",
        r"\toprule",
        *_latex_subset_heads(columns, len(table.metrics)),
        " & ".join(_latex_head(column.head) for column in columns) + r" \\",
        r"\midrule",
        *(line for cells in _lines(columns) for line in _latex_rows(cells, columns)),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\ifdefined\resizebox\ifdim\wd0>\linewidth",
        r"  \sbox0{\resizebox{\linewidth}{!}{\usebox0}}",
        r"\fi\fi",
        r"\smallskip\usebox0",
        r"\end{table}",
    ]
    return "\n".join([*lines, ""])


def _latex_rows(cells: Sequence[str], columns: Sequence[_Column]) -> Iterator[str]:
    """In a wide table, intervals go under their scores."""
    is_wide = len(columns) > _MOST_ROOMY_COLUMNS
    parts = [
        cell.partition(" (") if is_wide and column.numeric else (cell, "", "")
        for cell, column in zip(cells, columns, strict=True)
    ]
    yield " & ".join(latex_text(score) for score, _, _ in parts) + r" \\"
    if any(rest for _, _, rest in parts):
        below = (rest and rf"{{\scriptsize({latex_text(rest)}}}" for _, _, rest in parts)
        yield " & ".join(below) + r" \\"


def _latex_head(head: str) -> str:
    """A long label takes several lines, to keep its column narrow."""
    lines = textwrap.wrap(head, _HEAD_WIDTH, break_long_words=False)
    if len(lines) < 2:
        return latex_text(head)
    return r"\shortstack[r]{" + r"\strut\\".join(map(latex_text, lines)) + "}"


def _latex_subset_heads(columns: Sequence[_Column], width: int) -> Iterator[str]:
    if starts := [index for index, column in enumerate(columns) if column.subset][::width]:
        spans = (
            rf"\multicolumn{{{width}}}{{c}}{{{latex_text(columns[i].subset)}}}" for i in starts
        )
        yield "& " * starts[0] + " & ".join(spans) + r" \\"
        yield " ".join(rf"\cmidrule(lr){{{start + 1}-{start + width}}}" for start in starts)


def _lines(columns: Sequence[_Column]) -> Iterator[tuple[str, ...]]:
    return zip(*(column.cells for column in columns), strict=True)


def _columns(table: ResultTable) -> Iterator[_Column]:
    rows = table.rows
    yield _Column("Rank", [str(standing.rank or UNDEFINED) for standing in table.leading])
    yield _Column("System", list(distinct_names(rows).values()), numeric=False)
    for name in differing_settings(table):
        settings = [shorten(setting_text(row.settings[name])) for row in rows]
        yield _Column(label_text(name), settings, numeric=False)
    if any(row.result.runs > 1 for row in rows):
        yield _Column("Runs", [str(row.result.runs) for row in rows])
    if any(row.empty_outputs for row in rows):
        yield _Column("Empty", [f"{row.empty_outputs:,}" for row in rows])
    for subset in table.subsets:
        label = "" if table.subsets == [None] else shorten(subset or ALL)
        for metric in table.metrics:
            head = f"{metric.label} {'↑' if metric.higher_is_better else '↓'}"
            yield _Column(head, [_cell(table, row, subset, metric) for row in rows], subset=label)


def _cell(table: ResultTable, row: Row, subset: str | None, metric: Metric) -> str:
    """Only the first metric has its spread and interval, or no table would fit on a page."""
    summary = row.summary(subset)
    text = number_text(summary.metrics[metric.name])
    if (contrast := table.contrast(row, subset, metric)) and contrast.p_holm < ALPHA:
        text += BETTER if contrast.difference.favours_first(metric) else WORSE
    if metric is table.metrics[0]:
        if (sd := summary.run_sd[metric.name]) is not None:
            text += f" ± {number_text(sd)}"
        if bounds := summary.intervals[metric.name]:
            text += f" ({', '.join(map(number_text, bounds))})"
    return text


def _csv(table: ResultTable) -> str:
    """A line for each entry and subset."""
    notes = {"signature": table.signature, "test": tests_used(table)}
    if table.baseline:
        notes["baseline"] = table.baseline.key
    records = [
        _flat(_record(table, standing, subset)) | notes
        for subset, standings in table.standings.items()
        for standing in standings
    ]
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    for cells in (records[0], *(record.values() for record in records)):
        writer.writerow(spreadsheet_text(c) if isinstance(c, str) else c for c in cells)
    return text.getvalue()


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    flat = {key: value for key, value in record.items() if not isinstance(value, dict)}
    for name, figures in record["metrics"].items():
        flat |= {name if key == "score" else f"{name}_{key}": v for key, v in figures.items()}
    settings = {f"setting_{name}": setting_text(v) for name, v in record["settings"].items()}
    return flat | settings | {"subset": record["subset"] or ALL}


def _json(table: ResultTable) -> str:
    result = table.rows[0].result
    document = {
        "task": result.task,
        "dataset": result.dataset.name,
        "signature": result.signature,
        "test": tests_used(table),
        "baseline": table.baseline and table.baseline.key,
        "caption": caption(table),
        "rows": [
            _record(table, standing, subset) | {"disclosures": standing.row.disclosures}
            for subset, standings in table.standings.items()
            for standing in standings
        ],
    }
    return to_json(document, indent=1, ensure_ascii=True, inf_nan_mode="null").decode() + "\n"


def _record(table: ResultTable, standing: Standing, subset: str | None) -> dict[str, Any]:
    row = standing.row
    return {
        "rank": standing.rank,
        "name": row.name,
        "entry": row.key,
        "subset": subset,
        "items": standing.summary.items,
        "runs": row.result.runs,
        "missing": row.result.missing,
        "failed": row.result.failed,
        "origin": row.origin.text,
        "status": row.origin.status,
        "metrics": {metric.name: _figures(table, row, subset, metric) for metric in table.metrics},
        "settings": dict(row.settings),
    }


def _figures(
    table: ResultTable, row: Row, subset: str | None, metric: Metric
) -> dict[str, float | None]:
    summary = row.summary(subset)
    low, high = summary.intervals[metric.name] or (None, None)
    figures = {"score": summary.metrics[metric.name], "low": low, "high": high}
    figures["run_sd"] = summary.run_sd[metric.name]
    if table.baseline:
        names = "difference", "difference_low", "difference_high", "p", "p_holm"
        figures |= dict.fromkeys(names)
        if contrast := table.contrast(row, subset, metric):
            found = contrast.difference
            values = found.value, *(found.interval or (None, None)), found.p, contrast.p_holm
            figures.update(zip(names, values, strict=True))
    return figures


FORMATS = {
    "csv": Format(".csv", "text/csv", _csv),
    "markdown": Format(".md", "text/markdown", _markdown),
    "latex": Format(".tex", "application/x-tex", _latex),
    "json": Format(".json", "application/json", _json),
}
