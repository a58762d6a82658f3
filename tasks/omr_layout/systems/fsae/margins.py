"""What a photograph shows besides its page: desk, binding, colour chart, the facing page.

A few patches cannot teach a network these, and the facing page looks like the page itself.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ...bitmaps import Mask

_STEP = 1.3  # in brightness, within three cells: an edge, not uneven light
_COLUMNS = 200
_WIDEST_STRIP = 0.25  # of the image


def sheet(picture: NDArray[np.float32], paper: NDArray[np.float32]) -> Mask:
    """The cells of a grey thumbnail that show the page: its large, even, light areas.

    `paper` is that thumbnail without its ink.
    """
    is_even = ndimage.maximum_filter(paper, 3) < _STEP * ndimage.minimum_filter(paper, 3)
    areas, _ = ndimage.label(is_even & ~_dark_surroundings(picture, paper))
    sizes = np.bincount(areas.ravel())
    sizes[0] = 0
    found = ndimage.binary_fill_holes(sizes[areas] > sizes.max() / 4)
    found = ndimage.binary_erosion(found, border_value=1)
    if found.mean() < 0.25:  # too little to be the subject of the picture
        return np.ones_like(found)
    return found


def _dark_surroundings(picture: NDArray[np.float32], paper: NDArray[np.float32]) -> Mask:
    """Long, solid, dark areas that reach the border, even those narrow enough to pass for ink."""
    solid = ndimage.grey_closing(np.pad(picture, 1, "edge"), (3, 3))[1:-1, 1:-1]
    areas, _ = ndimage.label(solid < np.maximum(0.6 * paper, 0.25 * np.percentile(paper, 90)))
    outer = [
        number
        for number, spans in enumerate(ndimage.find_objects(areas), 1)
        if any(
            span.start == 0 or span.stop == side
            for span, side in zip(spans, areas.shape, strict=True)
        )
        and max(span.stop - span.start for span in spans) > max(areas.shape) / 4
    ]
    return ndimage.binary_dilation(np.isin(areas, outer))


def own_columns(background: Mask, on_sheet: slice) -> slice:
    """The columns that remain without a strip of the facing page at either side."""
    ink = 1 - background[:, on_sheet].mean(0)
    ink = ndimage.uniform_filter1d(ink, max(1, len(ink) // _COLUMNS))
    return slice(on_sheet.start + _strip(ink), on_sheet.start + len(ink) - _strip(ink[::-1]))


def _strip(ink: NDArray[np.float64]) -> int:
    """The width of writing that is cut by the first column and parted from far wider writing."""
    is_written = ink > 0.2 * np.percentile(ink, 75)
    narrow = max(1, len(ink) // 100)
    if not is_written[: 2 * narrow].any():
        return 0
    runs, _ = ndimage.label(ndimage.maximum_filter1d(is_written, narrow))
    strip, *others = (found[0] for found in ndimage.find_objects(runs))
    wider = [run for run in others if run.stop - run.start > 2 * strip.stop]
    if strip.stop > _WIDEST_STRIP * len(ink) or not wider:
        return 0
    return int(strip.stop + min((wider[0].start - strip.stop) // 2, 2 * narrow))
