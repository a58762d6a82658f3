"""What a translator is given."""

from dataclasses import dataclass

from harness.dataset import Example

from .notation.contextual import contextual_symbols
from .notation.kern import Notation


@dataclass(frozen=True, slots=True)
class Staff:
    """One staff to translate."""

    id: str
    agnostic: str
    """Its symbols in the corpus's own dialect, separated by single spaces."""
    notation: Notation = "kern"
    """The encoding to write. The paper's dialect uses the same glyphs for both."""
    page: str | None = None
    piece: str | None = None
    index: int | None = None
    """Its place in its piece."""
    context: tuple[str, ...] = ()
    """The inputs of its piece's earlier staves, oldest first. A long piece's are thinned out."""


StaffExample = Example[Staff, str]


@dataclass(frozen=True, slots=True)
class UnkeyedExample(Example[Staff, str]):
    """A staff that has lost its clef and key. Only the metrics learn what the key was."""

    hidden_key: str = "*k[]"


def contextual_staff(staff: Staff) -> list[str]:
    """Its symbols in the contextual encoding, with the clef and key of its context if need be."""
    return contextual_symbols(staff.agnostic.split(), staff.context)
