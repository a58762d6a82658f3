"""Inference tile by tile, with the result of one pass over the whole page."""

from collections.abc import Callable, Iterator

from torch import Tensor
from torch.nn import functional

from ...item import Page
from ...patches import Box
from .networks import REACH, STRIDE
from .scans import View

TILE = 768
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
            rows, columns = _from(seen.left * view.reduction, seen.top * view.reduction, part)
            yield _from(box.left, box.top, part), logits[0, :, rows, columns]


def _surroundings(part: Box, reduction: int) -> Box:
    """In the view's pixels, on the page's own grid of strides: so no seam shows."""
    cell = STRIDE * reduction
    left, top = (edge // cell * STRIDE - REACH for edge in part[:2])
    right, bottom = (-(-edge // cell) * STRIDE + REACH for edge in part[2:])
    return Box(left, top, right, bottom)


def _from(left: int, top: int, box: Box) -> tuple[slice, slice]:
    return Box(box.left - left, box.top - top, box.right - left, box.bottom - top).slices
