"""The table's entries as the files that `harness export` writes."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from harness.metrics import Metric
from harness.names import slug
from harness.ranking.formats import FORMATS, Format
from harness.ranking.rows import Row
from harness.ranking.standings import Board
from harness.ranking.tables import result_table

from .controls import entry_labels

_LABELS = {"csv": "CSV", "markdown": "Markdown", "latex": "LaTeX", "json": "JSON"}


def offer_exports(
    board: Board, rows: Sequence[Row], subset: str | None, metrics: Sequence[Metric]
) -> None:
    def exported(form: Format) -> bytes:
        keys, names = [row.key for row in rows], [metric.name for metric in metrics]
        table = result_table(board, keys, [subset] if subset else [], names, baseline)
        return form.render(table).encode()

    labels = entry_labels(board.rows)
    stem = slug(f"{board.task.name}-{board.dataset}-{subset or ''}")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        baseline = st.selectbox(
            "Export these entries, ranked among themselves",
            labels,
            index=None,
            format_func=labels.__getitem__,
            placeholder="Test against a baseline",
            width=330,
        )
        for name, form in FORMATS.items():
            st.download_button(
                _LABELS.get(name, name),
                partial(exported, form),
                stem + form.suffix,
                form.media_type,
                icon=":material/download:",
                on_click="ignore",
            )
