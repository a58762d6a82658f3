"""The clef and key in force where a staff begins, which earlier staves may have set."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from .agnostic import Symbol, parse_symbol
from .keys import key_signatures
from .pitch import TREBLE, Clef


@dataclass(frozen=True, slots=True)
class Opening:
    clef_symbol: str = ""
    """As the corpus spells it. Empty where no staff has shown one."""
    fifths: int = 0

    @property
    def clef(self) -> Clef:
        return parse_symbol(self.clef_symbol).clef or TREBLE


NO_OPENING = Opening()


def shows_clef(symbols: Sequence[Symbol]) -> bool:
    """Whether a clef stands before every note and rest."""
    for symbol in symbols:
        if symbol.kind in ("clef", "rest", "multirest") or symbol.is_note:
            return symbol.kind == "clef"
    return False


def inherited_opening(symbols: Sequence[Symbol], context: Sequence[str]) -> Opening:
    """What a staff takes from its piece's earlier staves: nothing, if it shows its own clef."""
    return NO_OPENING if not context or shows_clef(symbols) else in_force_after(context)


def in_force_after(staves: Sequence[str]) -> Opening:
    opening = NO_OPENING
    for staff in staves:
        opening = opening_after(staff, opening)
    return opening


@lru_cache(maxsize=1 << 15)
def opening_after(staff: str, before: Opening) -> Opening:
    tokens = staff.split()
    symbols = [*map(parse_symbol, tokens)]
    if shows_clef(symbols):
        before = NO_OPENING
    clefs = [token for token, symbol in zip(tokens, symbols, strict=True) if symbol.clef]
    keys = key_signatures(symbols, before.clef, before.fifths)
    return Opening(
        clefs[-1] if clefs else before.clef_symbol, keys[-1].fifths if keys else before.fifths
    )
