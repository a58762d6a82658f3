"""Bytes to text."""

from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from pathlib import Path

from bs4.dammit import UnicodeDammit

from ..errors import InputError
from .entries import FileEntry, entry_at
from .limits import ANY_FILE, FileLimit, over_limit

_EMPTY_FILES = (b"", BOM_UTF8, BOM_UTF16_LE, BOM_UTF16_BE)


def entry_text(entry: FileEntry) -> str:
    """Read UTF-8, UTF-16 or Windows-1252, and make every line end a newline."""
    data = entry.read()
    if data in _EMPTY_FILES:
        return ""
    if len(data) > (most := entry.limit.lines) and max(map(data.count, b"\r\n")) > most:
        raise over_limit(entry.origin, f"{most:,} lines for {entry.limit.kind}")
    # A fixed order, not a statistical guess: those take a transcript of "♪" for Windows-1252.
    text = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup
    del data
    if text is None:  # its last resort takes any bytes, and it swallows every exception
        raise MemoryError
    if "\0" in text:
        raise InputError(f"{entry.origin} is not a text file. Save it as UTF-8 text.")
    # A Windows program that writes CRLF in text mode doubles the CR.
    for line_end in ("\r\r\n", "\r\n", "\r") if "\r" in text else ():
        text = text.replace(line_end, "\n")
    return text


def read_text(path: Path, limit: FileLimit = ANY_FILE) -> str:
    return entry_text(entry_at(path).within(limit))
