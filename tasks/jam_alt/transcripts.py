"""The files that transcribers write, as text with one line for each segment."""

import csv
import html
import re
from collections.abc import Callable, Iterable
from numbers import Real
from typing import Any

from harness.errors import InputError, name_some
from harness.files.entries import FileEntry
from harness.files.tables import parse_json
from harness.files.text import entry_text
from harness.messages import log

from .tokens import MAX_CHARACTERS, check_size

_CUE_TIMES = re.compile(r"^[ \t]*[\d:.,]+[ \t]*-->.*$", re.MULTILINE)
_BROKEN_TIMES = re.compile(r"^[ \t]*(?:\d+:)?\d\d:\d\d[.,]\d.*", re.MULTILINE)
_CUE_MARKUP = re.compile(
    r"</?(?:[biuvc]|font|lang|ruby|rt)\b[^<>\n]{0,200}>|<[\d:.]+>|\{\\[^{}\n]{0,200}\}"
)
_LRC_TIME = re.compile(r"\s*\[(\d{1,9}):(\d{1,9})(?:[.:](\d+))?\]")
_LRC_WORD_TIME = re.compile(r"[<\[]\d+:\d+(?:[.:]\d+)?[>\]]")
_LRC_TAG = re.compile(r"\[[A-Za-z#]+:.*\]")
_QUOTED_CELL = re.compile(r'"[^",]*+(?:(?:,|"")[^",]*+)++"')
_SEGMENT_NUMBERS = ("start", "end", "temperature")


class Transcript(str):
    """Text that came with segments, which are stored with it."""

    segments: list[dict[str, Any]]


def with_segments(text: str, value: Any) -> str:
    """Keep each segment's text, times and temperature, where `value` has segments."""
    segments = value.get("segments") if isinstance(value, dict) else None
    if not isinstance(segments, list) or not all(isinstance(part, dict) for part in segments):
        return text
    transcript = Transcript(text)
    transcript.segments = [
        {
            key: round(float(part[key]), 3)
            for key in _SEGMENT_NUMBERS
            if isinstance(part.get(key), Real) and abs(part[key]) < 1e15
        }
        | {"text": part["text"]}
        for part in segments
    ]
    return transcript


def read_transcript(file: FileEntry) -> str:
    text = entry_text(file)
    document = parse_json(text, file.origin) if file.suffix == ".json" and text.strip() else None
    try:
        if text.strip() and file.suffix == ".json":
            text = segments_text(document)
        elif text.strip() and file.suffix != ".txt":
            text = _one_line_each(_SEGMENT_READERS[file.suffix](text))
        check_size(text)
    except (ValueError, csv.Error) as error:
        raise InputError(f"{file.origin}: {str(error).rstrip('.')}.") from None
    return text


def segments_text(value: Any) -> str:
    """From Whisper's result, its like from whisper.cpp or transformers, or a list of segments."""
    if isinstance(value, dict):
        keys = ("segments", "chunks", "transcription", "text")
        value = next((value[key] for key in keys if value.get(key) is not None), None)
    if isinstance(value, str):
        return value
    if isinstance(value, list | tuple):
        texts = [part.get("text") if isinstance(part, dict) else part for part in value]
        if all(isinstance(text, str) for text in texts):
            return _one_line_each(map(str, texts))
    raise ValueError('expected text, or "segments" that each have a "text". Write "" for no output')


def _one_line_each(segments: Iterable[str]) -> str:
    """An empty segment stays an empty line, as in Whisper's own text files."""
    return "\n".join(segment.strip().replace("\n", " ") for segment in segments)


def _tsv_segments(text: str) -> list[str]:
    """Whisper quotes nothing, so a quote is text, unless another tool has quoted the header."""
    is_quoted = re.search(r'(^|\t)"text"(\t|$)', text[:200].lower(), re.MULTILINE)
    lines = filter(str.strip, text.split("\n"))
    rows = list(
        csv.reader(
            lines, delimiter="\t", quoting=csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE
        )
    )
    for number, header in enumerate(rows):
        if "text" in (names := [name.strip().lower() for name in header]):
            column = names.index("text")
            if any(len(row) < column for row in rows[number + 1 :]):
                raise ValueError("a row is cut short, or is not separated by tabs")
            end = None if column == len(header) - 1 else column + 1
            cells = [" ".join(row[column:end]).strip() for row in rows[number + 1 :]]
            return cells if is_quoted else _without_spreadsheet_quotes(cells)
    raise ValueError("expected Whisper's header of start, end and text, separated by tabs")


def _without_spreadsheet_quotes(cells: list[str]) -> list[str]:
    """pandas quotes just the cells that hold a quote, and Excel those with a comma too."""
    marked = {cell for cell in cells if '"' in cell}
    if not any('""' in cell for cell in marked):
        marked |= {cell for cell in cells if "," in cell}
    if not marked or not all(map(_QUOTED_CELL.fullmatch, marked)):
        return cells
    log.warning("Taking the outer quotes of %s for a spreadsheet's.", name_some(sorted(marked), 1))
    return [cell[1:-1].replace('""', '"') if cell in marked else cell for cell in cells]


def _cue_bodies(text: str) -> list[str]:
    head, *bodies = _CUE_TIMES.split(text)
    if not bodies and not head.lstrip().startswith("WEBVTT"):
        raise ValueError("it has no cue with times such as 00:00:01,000 --> 00:00:02,000")
    if broken := next(filter(None, map(_BROKEN_TIMES.search, [head, *bodies])), None):
        raise ValueError(f"the times {name_some([broken[0]])} lack their arrow, -->")
    return [_CUE_MARKUP.sub("", body) for body in bodies]


def _srt_segments(text: str) -> list[str]:
    bodies = _cue_bodies(text)
    # A cue's number stands at the end of the body before it.
    numberless = [re.sub(r"\n[ \t]*\d+\s*\Z", "", body) for body in bodies[:-1]]
    if bodies and re.search(r"\n\n\d+(\n[\d:, -]*)?\Z", bodies[-1]):
        raise ValueError("it is cut short in its last cue")
    return numberless + bodies[-1:]


def _vtt_segments(text: str) -> list[str]:
    """After a cue's first empty line come notes and the next cue's name."""
    segments = []
    for body in _cue_bodies(text):
        cue, *blocks = re.split(r"\n[ \t]*\n", body)
        others = [block.strip() for block in blocks if not block.lstrip().startswith("NOTE")]
        if not cue.strip() and any(others[:-1]):
            raise ValueError("an empty line parts a cue's text from its times. Remove it")
        segments.append(html.unescape(cue))
    return segments


def _lrc_segments(text: str) -> list[str]:
    """A line with several times is sung at each of them."""
    timed, length = [], 0
    for number, line in enumerate(text.split("\n"), 1):
        times, start = [], 0
        while time := _LRC_TIME.match(line, start):
            times.append(60 * int(time[1]) + float(f"{time[2]}.{time[3] or 0}"))
            start = time.end()
        if not times and line.strip() and not _LRC_TAG.fullmatch(line.strip()):
            raise ValueError(f"line {number} has no time such as [01:02.30]. Time it or remove it")
        words = _LRC_WORD_TIME.sub("", line[start:]).strip()
        if (length := length + len(times) * len(words)) > MAX_CHARACTERS:
            raise ValueError(f"it is over the limit of {MAX_CHARACTERS:,} characters for one song")
        timed += [(seconds, words) for seconds in times]
    return [words for _, words in sorted(timed, key=lambda pair: pair[0])]


_SEGMENT_READERS: dict[str, Callable[[str], list[str]]] = {
    ".tsv": _tsv_segments,
    ".srt": _srt_segments,
    ".vtt": _vtt_segments,
    ".lrc": _lrc_segments,
}
TRANSCRIPT_SUFFIXES = (".txt", ".json", *_SEGMENT_READERS)
