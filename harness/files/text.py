"""Bytes to text."""

from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from pathlib import Path

from bs4.dammit import UnicodeDammit

from ..errors import InputError
from .entries import FileEntry, entry_at

_EMPTY_FILES = (b"", BOM_UTF8, BOM_UTF16_LE, BOM_UTF16_BE)


def entry_text(entry: FileEntry) -> str:
    """Read UTF-8, UTF-16 or Windows-1252, and make every line end a newline."""
    data = entry.read()
    if data in _EMPTY_FILES:
        return ""
    # A fixed order, not a statistical guess: those take a transcript of "♪" for Windows-1252.
    text = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup
    if text is None or "\0" in text:
        raise InputError(f"{entry.origin} is not a text file. Save it as UTF-8 text.")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_text(path: Path) -> str:
    return entry_text(entry_at(path))
