"""A deterministic translator that follows the rules of notation and learns nothing."""

from ..item import Staff
from ..notation.agnostic import agnostic_symbols, parse_symbol
from ..notation.keys import has_mensural_name
from .events import read_events
from .mensural import write_mens
from .modern import write_kern
from .seils import write_seils


def predict(item: Staff) -> str:
    """Translate one staff of any agnostic dialect. Symbols that mean nothing are passed over."""
    events = read_events([*map(parse_symbol, agnostic_symbols(item.agnostic))])
    if item.notation == "kern" and not has_mensural_name(item.agnostic):
        return " ".join(write_kern(events))
    # Of the two mensural dialects, only the paper's has a colon before the position.
    return " ".join(write_mens(events) if ":" in item.agnostic else write_seils(events))
