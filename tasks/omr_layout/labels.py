"""Label images: one number, or one colour, for each pixel's layer."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from harness.errors import InputError, name_some

from .bitmaps import Bits, blank, complement, pack, pixels, unpack
from .legend import LEGEND_FILE, Legend
from .masks import is_grey, refuse_lossy, visible
from .pictures import strips


def layers_in(image: Image.Image, legend: Legend, origin: str) -> dict[str, Bits]:
    """Each of the legend's layers. Transparent pixels are in none."""
    refuse_lossy(image, origin)
    by_colour = not is_grey(image)
    codes = {number: number for number in legend.names}
    if by_colour:
        if not legend.colours:
            raise InputError(
                f"{origin} is in colours, so it is not a label image of numbers. Give each layer's "
                f"colour in {LEGEND_FILE}, as in `staff #ff0000`, or one mask for each layer."
            )
        codes = {number: int.from_bytes(rgb) for number, rgb in legend.colours.items()}
        if 0 not in codes:  # a background without a colour is the canvas, white or black
            codes[0] = next((c for c in _commonest(image) if c not in codes.values()), -1)
    parts: dict[int, list[Bits]] = {number: [] for number in codes}
    for strip in strips(image):
        values = _values(strip, by_colour)
        for number, code in codes.items():
            parts[number].append(pack(values == code))
    if (shown := visible(image)) is None:
        shown = complement(blank(image.size), image.width)
    found = {legend.names[number]: np.concatenate(rows) & shown for number, rows in parts.items()}
    if pixels(strays := shown & ~np.bitwise_or.reduce(list(found.values()))):
        raise _unknown_values(image, strays, by_colour, legend, origin)
    return found


def _values(strip: NDArray[Any], by_colour: bool) -> NDArray[Any]:
    if by_colour:
        red, green, blue = (strip[..., channel].astype(np.int32) for channel in range(3))
        return np.asarray(red << 16 | green << 8 | blue)
    return strip[..., 0] if strip.ndim == 3 else strip


def _commonest(image: Image.Image) -> list[int]:
    """White and black, the one that fills more of the image first."""
    share = {
        code: sum(int((_values(strip, True) == code).sum()) for strip in strips(image))
        for code in (0xFFFFFF, 0)
    }
    return sorted(share, key=share.__getitem__, reverse=True)


def _unknown_values(
    image: Image.Image, strays: Bits, by_colour: bool, legend: Legend, origin: str
) -> InputError:
    top = int(strays.any(axis=1).argmax())
    row = _values(np.asarray(image.crop((0, top, image.width, top + 1))), by_colour)
    values = np.unique(row[unpack(strays[top : top + 1], image.width)])
    listed = [f"#{value:06x}" if by_colour else value for value in values]
    return InputError(
        f"{origin}, row {top}: the label {name_some(listed)} stands for no layer "
        f"({legend}). Name it in {LEGEND_FILE}, as in `255 text`. The mask of a single layer "
        "belongs in a folder named after that layer."
    )
