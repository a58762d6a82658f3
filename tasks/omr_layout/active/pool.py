"""All that a strategy may see."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.errors import InputError

from ..item import Page, read_image
from ..patches import Patch
from .candidates import Candidate

Annotation = tuple[Page, Patch]
Probabilities = Mapping[str, NDArray[np.float32]]
_BOXES_AT_ONCE = 32


@dataclass(frozen=True)
class Pool:
    candidates: Sequence[Candidate]
    """Those within the ink limits and not yet chosen: page by page, in reading order."""
    chosen: Sequence[Candidate]
    """Those chosen so far, whether or not their annotation has come back."""
    annotated: Sequence[Annotation]
    layer: str | None
    """The layer that this patch is for. None: all of them."""
    random: np.random.Generator
    model: Any = field(repr=False)
    """The system as trained so far. None before the first round."""

    def image(self, candidate: Candidate) -> NDArray[np.uint8]:
        """Its pixels in RGB. Asking page by page reads each page once."""
        return self._read(candidate.page)[candidate.box.slices].copy()

    @cached_property
    def _read(self) -> Callable[[Page], NDArray[np.uint8]]:
        return lru_cache(maxsize=1)(read_image)

    def probabilities(self, candidates: Iterable[Candidate]) -> Iterator[Probabilities]:
        """The model's probability of each layer, for one candidate after another."""
        if self.model is None:
            raise InputError("No model is trained yet. Choose otherwise while pool.model is None.")
        if not hasattr(self.model, "probabilities"):
            raise InputError(
                "This strategy needs the system's method `probabilities(page, boxes)`, which it "
                "lacks. Add that, or choose another --strategy."
            )
        for page, group in groupby(candidates, lambda candidate: candidate.page):
            boxes = [candidate.box for candidate in group]
            for start in range(0, len(boxes), _BOXES_AT_ONCE):
                yield from self.model.probabilities(page, boxes[start : start + _BOXES_AT_ONCE])


Strategy = Callable[[Pool], Candidate | None]
