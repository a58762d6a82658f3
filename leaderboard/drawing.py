"""Drawing a task's blocks in the browser."""

import base64
import mimetypes
from collections.abc import Sequence

import streamlit as st
from markupsafe import Markup

from harness.blocks import Alignment, Audio, Block, Downloads, Image, Pair, Table
from harness.errors import HarnessError, shorten

from .markup import cell, head, heading, notice, remark, show, table, tag

_MOST_PAIRS = 10_000
_MARK_STYLES = {"C": "case", "F": "form"}
"""Any other mark is a wrong token."""


def draw_blocks(blocks: Sequence[Block], key: str) -> None:
    """`key` tells apart two views on one page."""
    for number, block in enumerate(blocks):
        match block:
            case Table():
                show(table_markup(block))
            case Alignment():
                show(_alignment(block))
            case Image():
                show(_image(block))
            case Audio():
                _play(block)
            case Downloads():
                _offer(block, f"{key}-{number}")


def table_markup(block: Table) -> Markup:
    kinds = [
        "number" if block.rows and all(isinstance(row[n], int) for row in block.rows) else "words"
        for n in range(len(block.columns))
    ]

    def spelled(value: str | int) -> str:
        return f"{value:,}" if isinstance(value, int) else shorten(value, 5000)

    rows = (
        tag(
            "tr", *(cell(spelled(value), kind=kind) for value, kind in zip(row, kinds, strict=True))
        )
        for row in block.rows
    )
    heads = (head(column, kind=kind) for column, kind in zip(block.columns, kinds, strict=True))
    return tag(
        "div",
        heading(block.title, 4) if block.title else None,
        table(heads, rows, "snug") if block.rows else remark("None."),
        remark(block.note) if block.note else None,
    )


def _alignment(block: Alignment) -> Markup:
    lines, room = [], _MOST_PAIRS
    for line in block.lines:
        if room > 0:
            lines.append(tag("div", *map(_pair, line[:room]), class_="line"))
        room -= len(line)
    cut = f" The last {-room:,} tokens are not shown." if room < 0 else ""
    return tag(
        "div", remark(f"Reference over output. {block.legend}{cut}"), *lines, class_="aligned"
    )


def _pair(pair: Pair) -> Markup:
    sides = (tag("span", shorten(token or "∅")) for token in (pair.reference, pair.output))
    style = _MARK_STYLES.get(pair.mark, "wrong") if pair.mark else ""
    return tag("span", *sides, tag("b", pair.mark) if pair.mark else None, class_=f"pair {style}")


def _image(block: Image) -> Markup:
    """As an `img`, in which an SVG can run no script and fetch nothing."""
    try:
        source = (
            f"data:{block.file.media_type};base64,{base64.b64encode(block.file.make()).decode()}"
        )
        # A long staff may scroll, but a page is seen whole.
        fit = {} if "svg" in block.file.media_type else {"style": "max-width: 100%"}
        picture = tag("div", tag("img", src=source, alt=block.title, **fit), class_="paper")
    except HarnessError as error:
        picture = tag("p", error, class_="notice hint")
    note = remark(block.note) if block.note else None
    return tag("figure", tag("figcaption", block.title), picture, note)


def _play(block: Audio) -> None:
    if block.path.is_file():
        st.audio(block.path, mimetypes.guess_type(block.path)[0] or "audio/mpeg")
    else:
        notice("The audio is not at hand. `harness data fetch --inputs` gets it.")


def _offer(block: Downloads, key: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        st.html(tag("span", block.title), width=90)
        for file in block.files:
            suffix = file.name.rpartition(".")[2]
            st.download_button(
                f".{suffix}",
                file.make,
                file.name,
                file.media_type,
                key=f"{key}-{suffix}",
                icon=":material/download:",
                on_click="ignore",
            )
