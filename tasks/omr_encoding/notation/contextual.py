"""The paper's contextual agnostic encoding: every note names the clef and the key in force."""

from collections.abc import Sequence
from functools import lru_cache

from .agnostic import parse_symbol
from .keys import key_signatures


def contextual_symbols(symbols: Sequence[str]) -> list[str]:
    """`note.half_up:L1` becomes `note.half_up@clef.C:L1@3b:L1` in that clef with three flats.

    A clef or key that the staff lacks is left out. Grace notes get no context, as in the paper.
    """
    parsed = [*map(parse_symbol, symbols)]
    keys = {signature.span.start: signature.fifths for signature in key_signatures(parsed)}
    contextual, clef, key = [], "", ""
    for index, token in enumerate(symbols):
        if parsed[index].kind == "clef":
            clef = f"@{token}"
        elif index in keys:
            key = _key_context(keys[index])
        contextual.append(_with_context(token, clef, key))
    return contextual


def _key_context(fifths: int) -> str:
    return f"@{abs(fifths)}{'#' if fifths > 0 else 'b'}" if fifths else ""


@lru_cache(maxsize=1 << 16)
def _with_context(token: str, clef: str, key: str) -> str:
    symbol = parse_symbol(token)
    if not symbol.is_note or symbol.kind == "gracenote" or symbol.position is None or "@" in token:
        return token
    separator = max(token.rfind("L"), token.rfind("S")) - 1
    return token[:separator] + clef + key + token[separator:]
