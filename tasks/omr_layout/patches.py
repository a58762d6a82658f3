"""Rectangles of a page, and what was annotated in them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Box(NamedTuple):
    """In pixels from the top left corner, with `right` and `bottom` excluded, as in Pillow."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def shape(self) -> tuple[int, int]:
        """(height, width), the shape of an array that covers the box."""
        return self.bottom - self.top, self.right - self.left

    @property
    def slices(self) -> tuple[slice, slice]:
        """`image[box.slices]` is the part of a page inside the box."""
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def overlaps(self, other: Box) -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.top < other.bottom and other.top < self.bottom


@dataclass(frozen=True, eq=False)
class Patch:
    """An annotated box. Both mappings hold only the layers that it was annotated for."""

    box: Box
    masks: Mapping[str, NDArray[np.bool_]]
    """The pixels of each layer, in arrays of the box's shape."""
    annotated: Mapping[str, NDArray[np.bool_]]
    """Where each mask is known. Other pixels must stay out of losses and scores."""
