"""Drawing blocks on a terminal. Users' text is never read as markup."""

import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic_core import to_json
from rich import box
from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from ..blocks import Alignment, Block, Image, Pair, Table, TextBlock
from ..errors import InputError
from ..files.atomic import write_atomically
from ..messages import printable

_NUMERIC = re.compile(r"[\d.,±%–\s()-]*")
_WIDTH_IN_A_PIPE = 120


def print_json(value: object) -> None:
    sys.stdout.write(to_json(value, ensure_ascii=True).decode() + "\n")


def print_blocks(blocks: Sequence[Block], as_json: bool = False) -> None:
    texts = [block for block in blocks if isinstance(block, TextBlock)]
    if as_json:
        print_json(texts)
        return
    console = Console(highlight=False, width=None if sys.stdout.isatty() else _WIDTH_IN_A_PIPE)
    for number, block in enumerate(texts):
        if number:
            console.print()
        if isinstance(block, Table):
            _print_table(console, block)
        else:
            _print_alignment(console, block)


def save_images(blocks: Sequence[Block], folder: Path) -> list[Path]:
    """Write the pictures, which a terminal cannot draw. No other file is ever replaced."""
    made = {folder / b.file.name: b.file.make() for b in blocks if isinstance(b, Image)}
    for path, content in made.items():
        if folder.is_file() or (path.exists() and path.read_bytes() != content):
            raise InputError(f"Something else is already at {path}. Choose another --out.")
    for path, content in made.items():
        write_atomically(path, content)
    return list(made)


def _print_table(console: Console, table: Table) -> None:
    cells = [[f"{c:,}" if isinstance(c, int) else printable(c) for c in row] for row in table.rows]
    drawn = RichTable(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, show_header=any(table.columns)
    )
    for index, column in enumerate(table.columns):
        is_numeric = index > 0 and all(_NUMERIC.fullmatch(row[index]) for row in cells)
        drawn.add_column(
            Text(printable(column)), justify="right" if is_numeric else "left", overflow="fold"
        )
    for row in cells:
        drawn.add_row(*map(Text, row))
    if table.title:
        console.print(Text(printable(table.title), "bold"), soft_wrap=True)
    console.print(drawn if cells else "(none)")
    if table.note:
        console.print(Text(printable(table.note)), soft_wrap=True)


def _print_alignment(console: Console, alignment: Alignment) -> None:
    for line in alignment.lines:
        for pairs in _wrapped(line, console.width - len("ref ")):
            rows = [Text("ref ", "dim"), Text("out ", "dim"), Text("    ")]
            for pair in pairs:
                for row, cell in zip(rows, _cells(pair), strict=True):
                    row.append(f"{cell} ", "bold red not dim" if pair.mark else "not dim")
            for row in rows:
                row.rstrip()
                console.print(row, soft_wrap=True)
    console.print(Text(alignment.legend), soft_wrap=True)


def _cells(pair: Pair) -> list[str]:
    texts = [printable(text) for text in (pair.reference or "∅", pair.output or "∅", pair.mark)]
    return [set_cell_size(text, max(map(cell_len, texts))) for text in texts]


def _wrapped(line: Sequence[Pair], width: int) -> Iterator[list[Pair]]:
    pairs, used = list[Pair](), 0
    for pair in line:
        size = cell_len(_cells(pair)[0]) + 1
        if pairs and used + size > width:
            yield pairs
            pairs, used = [], 0
        pairs.append(pair)
        used += size
    yield pairs
