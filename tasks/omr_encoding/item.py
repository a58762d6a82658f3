"""What a translator is given."""

from dataclasses import dataclass

from harness.dataset import Example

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


StaffExample = Example[Staff, str]
