"""Phrase-based statistical translation, with the clef and the key written into each note."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ...item import Staff, contextual_staff
from ...notation.contextual import plain_symbols
from . import plain
from .text import Respelling

_KEY = re.compile(r"@\d+[#b]")


@dataclass(eq=False)
class System(plain.System):
    """With `backoff`, what training never had is looked up without its key, then without its clef.

    Without it, an unseen symbol is copied to the output, as in the paper.
    """

    backoff: bool = True

    def symbols(self, staff: Staff) -> list[str]:
        return contextual_staff(staff)

    def backoffs(self) -> Sequence[Respelling]:
        return (_without_key, _without_context) if self.backoff else ()


def _without_key(symbol: str) -> str:
    return _KEY.sub("", symbol)


def _without_context(symbol: str) -> str:
    return plain_symbols([symbol])[0]
