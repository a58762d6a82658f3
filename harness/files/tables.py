"""Rows with named columns, from JSON Lines, a JSON array, CSV or TSV."""

import csv
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from pydantic_core import from_json

from ..errors import InputError, name_some
from .entries import FileEntry
from .limits import MAX_CSV_LINE, MAX_JSON_LINE, MAX_JSON_VALUES, MAX_ROWS, over_limit
from .text import entry_text

TABLE_SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv")

_SEPARATORS = "\t,;|"
_LINES_ABOVE_HEADER = 30
_JSON_START = re.compile(r"\s*(?:(\[)\s*[{\]]|\{)")
_FAILED_FORMULAS = frozenset({"#NAME?", "#NOM?", "#NOME?", "#NAAM?", "#¿NOMBRE?", "#ERROR!"})
_Columns = Sequence[str | tuple[str, ...]]


class Row(NamedTuple):
    """Cells by lower-case column name, and where they stand, for messages."""

    cells: dict[str, Any]
    where: str

    def label(self, column: str) -> str | None:
        """A cell that names something, such as an id. None where it is absent or blank."""
        value = self.cells.get(column)
        if value is None:
            return None
        if type(value) is str and value.isascii():  # the usual case, at a third of the cost
            return value.strip() or None
        if isinstance(value, bool) or not isinstance(value, str | int | float):
            raise InputError(f'{self.where}: "{column}" must be text or a number.')
        return normal_label(value) or None

    def group(self, column: str) -> str | None:
        """A label that rows share. Data frames write page 7 as `7.0`, and none as NaN."""
        label = self.label(column)
        if label is None or label.lower() == "nan":
            return None
        return label[:-2] if label.endswith(".0") and label[:-2].isdigit() else label

    @property
    def id(self) -> str:
        if (label := self.label("id")) is None:
            raise InputError(f"{self.where}: the id is empty. Give every row an id.")
        return label


def normal_label(value: object) -> str:
    """One spelling for an id, whether it came as a number, with spaces around it, or in NFD."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return unicodedata.normalize("NFC", str(value).strip())


def read_rows(entry: FileEntry, columns: _Columns, text: str | None = None) -> list[Row]:
    """Read a table that has `columns`. A tuple there lists one column's names, ours first."""
    return list(iter_rows(entry, columns, text))


def iter_rows(entry: FileEntry, columns: _Columns, text: str | None = None) -> Iterator[Row]:
    text = entry_text(entry) if text is None else text
    names = tuple((column,) if isinstance(column, str) else column for column in columns)
    if not text or text.isspace():
        raise InputError(f"{entry.origin} is empty. It needs one row for each item.")
    start = _JSON_START.match(text)
    if start and start[1] and entry.suffix not in (".csv", ".tsv"):
        numbered = enumerate(parse_json(text, entry.origin), 1)
        rows = json_rows(((f"{entry.origin}, row {n}", value) for n, value in numbered), names)
    elif start or entry.suffix in (".jsonl", ".ndjson", ".json"):
        rows = json_rows(_json_lines(text, entry.origin), names)
    else:
        rows = _delimited_rows(text, entry.origin, names)
    if (first := next(rows, None)) is None:
        raise InputError(f"{entry.origin} is empty: it has no rows. It needs one for each item.")
    yield first
    yield from islice(rows, MAX_ROWS - 1)
    if next(rows, None):
        raise over_limit(entry.origin, f"{MAX_ROWS:,} rows for a table")


def looks_like_table(text: str, columns: Sequence[str]) -> bool:
    """Whether a file whose extension says nothing holds JSON rows, or a header with `columns`."""
    names = tuple((column,) for column in columns)
    if _JSON_START.match(text):
        return f'"{columns[0]}"' in text[:100_000].lower()
    return _find_header(text, names) is not None


def parse_json(text: str, origin: str) -> Any:
    _check_values(text, origin)
    try:
        return from_json(text)
    except ValueError as error:
        raise InputError(f"{origin} is not valid JSON, or is cut short: {error}.") from None
    except BaseException as error:
        if type(error).__name__ == "PanicException":  # Rust's, which cannot be imported
            raise MemoryError from None
        raise


def _check_values(text: str, origin: str) -> None:
    """A value of two characters can take a hundred bytes, and the parser aborts without memory."""
    if len(text) > MAX_JSON_VALUES and sum(map(text.count, ",[{")) > MAX_JSON_VALUES:
        limit = f"{MAX_JSON_VALUES:,} values for one piece of JSON"
        raise over_limit(origin, limit, "Write JSON Lines, with one item on each line.")


def _lines(text: str) -> Iterator[str]:
    """A megabyte at a time: splitting a whole table would hold it twice."""

    def blocks() -> Iterator[list[str]]:
        start = 0
        while (end := text.find("\n", start + (1 << 20))) >= 0:
            yield text[start:end].split("\n")
            start = end + 1
        yield text[start:].split("\n")

    return chain.from_iterable(blocks())


def json_lines(rows: Iterable[Mapping[str, Any]]) -> bytes:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    return "".join(f"{encode(row)}\n" for row in rows).encode()


def json_rows(
    values: Iterable[tuple[str, Any]], names: tuple[tuple[str, ...], ...]
) -> Iterator[Row]:
    """Check parsed JSON objects, each given after its place."""
    last_header: tuple[str, ...] = ()
    keys = None
    for where, value in values:
        header = tuple(value) if isinstance(value, dict) else ()
        if header != last_header:
            last_header, keys = header, _column_keys(header, names)
        if keys is None:
            found = f" It has {name_some(value)}." if isinstance(value, dict) and value else ""
            raise InputError(f"{where}: expected an object with {_spelled(names)}.{found}")
        cells = value if keys == header else dict(zip(keys, value.values(), strict=True))
        yield Row(cells, where)


def _json_lines(text: str, origin: str) -> Iterator[tuple[str, Any]]:
    for number, line in enumerate(_lines(text), 1):
        if not line or line.isspace():
            continue
        where = f"{origin}, line {number}"
        if len(line) > MAX_JSON_LINE:
            raise over_limit(where, f"{MAX_JSON_LINE:,} characters for a line")
        _check_values(line, where)
        try:
            # Joined files keep their BOMs.
            yield where, from_json(line.lstrip("\ufeff"), cache_strings="keys")
        except ValueError as error:
            reason = str(error).replace(" line 1 column", " column")
            cause = "is cut short" if reason.startswith("EOF") else "is not valid JSON"
            raise InputError(
                f"{where}: the line {cause} ({reason}). Write one whole JSON object on each line."
            ) from None


def _column_keys(
    header: tuple[str, ...], names: tuple[tuple[str, ...], ...]
) -> tuple[str, ...] | None:
    """Our name for each column of a header. None unless each needed column is there once."""
    keys = [cell.strip().lower() for cell in header]
    for spellings in names:
        found = next((name for name in spellings if name in keys), None)
        if found is None or keys.count(found) > 1:
            return None
        keys[keys.index(found)] = spellings[0]
    return tuple(keys)


def _find_header(
    text: str, names: tuple[tuple[str, ...], ...]
) -> tuple[int, str, tuple[str, ...]] | None:
    """The header's line index, separator and keys. Whatever stands above it is a title."""
    for index, line in enumerate(text[:100_000].split("\n")[:_LINES_ABOVE_HEADER]):
        for separator in _SEPARATORS:
            header = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            if keys := _column_keys(tuple(header), names):
                return index, separator, keys
    return None


def _delimited_rows(text: str, origin: str, names: tuple[tuple[str, ...], ...]) -> Iterator[Row]:
    header = _find_header(text, names)
    if header is None:
        raise InputError(f"{origin} needs a header row that names {_spelled(names)}, once each.")
    skipped, separator, keys = header
    if repeated := [key for key, uses in Counter(keys).items() if key and uses > 1]:
        raise InputError(f"{origin} has the column {name_some(repeated)} twice. Rename one.")

    def ended(line: str) -> str:
        if len(line) > MAX_CSV_LINE:
            raise over_limit(origin, f"{MAX_CSV_LINE:,} characters for a line of CSV or TSV")
        return f"{line}\n"

    csv.field_size_limit(MAX_CSV_LINE)
    lines = map(ended, islice(_lines(text), skipped, None))
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True)
    needed = max(keys.index(spellings[0]) for spellings in names) + 1
    line = skipped + 1  # where the next row starts
    try:
        titles = next(reader)
        again = titles, [f"\ufeff{titles[0]}", *titles[1:]]  # where files were joined
        line += reader.line_num
        for cells in reader:
            if cells and any(map(str.strip, cells)) and cells not in again:
                where = f"{origin}, line {line}"
                if len(cells) < needed or any(map(str.strip, cells[len(keys) :])):
                    raise csv.Error(f"it has {len(cells)} cells and the header has {len(keys)}")
                if not _FAILED_FORMULAS.isdisjoint(cells):
                    raise InputError(
                        f"{where}: a spreadsheet took a cell for a formula, and saved an error in "
                        "its place. Use the original file, or import the column as text."
                    )
                yield Row(dict(zip(keys, cells, strict=False)), where)
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{origin}, line {line}: the row is cut short or wrongly quoted ({error}). Put double "
            "quotes around a cell that holds the separator, a line break or a quote, and double "
            "its own quotes."
        ) from None


def _spelled(names: tuple[tuple[str, ...], ...]) -> str:
    return " and ".join(f'"{spellings[0]}"' for spellings in names)
