"""Inference tile by tile, with the result of one pass over the whole page."""

from collections.abc import Callable, Iterator, Sequence

from torch import Tensor
from torch.nn import functional

from ...item import Page
from ...patches import Box
from .networks import REACH, STRIDE
from .scans import View

TILE = 1024
"""In the view's pixels, without the surroundings that the network needs."""


def tiled_logits(
    network: Callable[[Tensor], Tensor], view: View, page: Page, box: Box, tile: int = TILE
) -> Iterator[tuple[tuple[slice, slice], Tensor]]:
    """Each tile's place in an array of the box's shape, with its logits (layer, height, width)."""
    side = tile * view.reduction
    for top in range(box.top, box.bottom, side):
        for left in range(box.left, box.right, side):
            part = Box(left, top, min(left + side, box.right), min(top + side, box.bottom))
            seen = _surroundings(part, view.reduction)
            logits = network(view.crop(page, seen)[None])
            if view.reduction > 1:
                logits = functional.interpolate(logits, None, view.reduction, "bilinear")
            rows, columns = place_from(seen.left * view.reduction, seen.top * view.reduction, part)
            yield place_from(box.left, box.top, part), logits[0, :, rows, columns]


def neighbourhoods(boxes: Sequence[Box]) -> Iterator[tuple[Box, list[int]]]:
    """Bounds around boxes that lie close, with their indices: one pass serves them all."""
    groups: dict[tuple[int, int], list[int]] = {}
    for index, box in enumerate(boxes):
        groups.setdefault((box.left // TILE, box.top // TILE), []).append(index)
    for indices in groups.values():
        lefts, tops, rights, bottoms = zip(*(boxes[index] for index in indices), strict=True)
        yield Box(min(lefts), min(tops), max(rights), max(bottoms)), indices


def _surroundings(part: Box, reduction: int) -> Box:
    """In the view's pixels, on the page's own grid of strides: so no seam shows."""
    cell = STRIDE * reduction
    left, top = (edge // cell * STRIDE - REACH for edge in part[:2])
    right, bottom = (-(-edge // cell) * STRIDE + REACH for edge in part[2:])
    return Box(left, top, right, bottom)


def place_from(left: int, top: int, box: Box) -> tuple[slice, slice]:
    """Where a box lies in an array that starts at this corner."""
    return Box(box.left - left, box.top - top, box.right - left, box.bottom - top).slices
