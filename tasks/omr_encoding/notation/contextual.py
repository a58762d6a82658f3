"""The paper's contextual agnostic encoding: every note names the clef and the key in force."""

from collections.abc import Sequence
from functools import lru_cache

from .agnostic import parse_symbol, split_position
from .keys import key_signatures
from .opening import inherited_opening
from .pitch import position_name


def contextual_symbols(symbols: Sequence[str], context: Sequence[str] = ()) -> list[str]:
    """`note.half_up:L1` becomes `note.half_up@clef.C:L1@3b:L1` in that clef with three flats.

    A staff without a clef takes clef and key from `context`, its piece's earlier staves. One that
    is still unknown is left out. Grace notes get neither, as in the paper.
    """
    parsed = [*map(parse_symbol, symbols)]
    opening = inherited_opening(parsed, context)
    keys = {k.span.start: k.fifths for k in key_signatures(parsed, opening.clef, opening.fifths)}
    clef, key = opening.clef_symbol and f"@{opening.clef_symbol}", _key_context(opening.fifths)
    contextual = []
    for index, token in enumerate(symbols):
        if parsed[index].kind == "clef":
            clef = f"@{token}"
        elif index in keys:
            key = _key_context(keys[index])
        contextual.append(_with_context(token, clef, key))
    return contextual


def plain_symbols(symbols: Sequence[str]) -> list[str]:
    """The reverse of `contextual_symbols`."""
    return [*map(_without_context, symbols)]


def _without_context(token: str) -> str:
    glyph, separator, position = split_position(token)
    return token if position is None else glyph + separator + position_name(position)


def _key_context(fifths: int) -> str:
    return f"@{abs(fifths)}{'#' if fifths > 0 else 'b'}" if fifths else ""


@lru_cache(maxsize=1 << 16)
def _with_context(token: str, clef: str, key: str) -> str:
    symbol = parse_symbol(token)
    if not symbol.is_note or symbol.kind == "gracenote" or symbol.position is None or "@" in token:
        return token
    separator = max(token.rfind("L"), token.rfind("S")) - 1
    return token[:separator] + clef + key + token[separator:]
