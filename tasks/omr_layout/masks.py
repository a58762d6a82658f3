"""Which pixels of a mask image are in its layer."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from harness.errors import InputError
from harness.files.entries import FileEntry

from .bitmaps import Bitmap, Bits, Mask, Size, compress, pack, pixels
from .names import BACKGROUND
from .pictures import eight_bit, is_deep, opened, strips

CUT_OFF = 128
_MOSTLY = 0.75
"""No ink layer covers this much of a real page."""


@dataclass(frozen=True)
class Reading:
    """A mask, and what it would be if the layer were drawn on white, where that is possible."""

    origin: str
    size: Size
    plain: Bitmap
    on_white: Bitmap | None = None
    white: float = 0.0
    """The share of the pixels that are white."""
    coloured: bool = False
    soft: bool = False
    """Whether shades of grey had to be cut off."""

    @property
    def mostly_white(self) -> bool:
        return self.white >= _MOSTLY


def read_mask(file: FileEntry) -> Reading:
    with opened(BytesIO(file.read()), file.origin) as image:
        return mask_in(image, file.origin)


def mask_in(image: Image.Image, origin: str) -> Reading:
    refuse_lossy(image, origin)
    if image.has_transparency_data and (alpha := _alpha(image)).getextrema() != (255, 255):
        return Reading(origin, image.size, compress(where(alpha, lambda a: a > CUT_OFF)))
    if image.mode == "P":
        return _indexed(image, origin)
    if is_deep(image):
        return _grey(Image.fromarray(eight_bit(image)), origin)
    if image.mode not in ("1", "L", "LA", "RGB", "RGBA"):
        image = image.convert("RGB")
    if is_grey(image):
        return _grey(image.convert("L"), origin)
    not_black = where(image, lambda rgb: (rgb[..., 0] | rgb[..., 1] | rgb[..., 2]) > 0)
    not_white = where(image, lambda rgb: (rgb[..., 0] & rgb[..., 1] & rgb[..., 2]) < 255)
    return _either(origin, image.size, not_black, not_white, coloured=True)


def drawn_on_white(page: Mapping[str, Reading]) -> bool | None:
    """Whether a page's opaque masks are dark on white. None where they are all blank white.

    Layers of ink cannot all fill most of one page, so there the white must be the paper.
    """
    opaque = [mask for name, mask in page.items() if name != BACKGROUND and mask.on_white]
    if not opaque or not all(mask.mostly_white for mask in opaque):
        return False
    return True if any(mask.white < 1 for mask in opaque) else None


def bitmap_of(mask: Reading, on_white: bool) -> bytes:
    """A layer in colours is on white by its own evidence, a grey one by that of its page."""
    flipped = on_white or (mask.coloured and mask.mostly_white)
    return mask.on_white if flipped and mask.on_white else mask.plain


def refuse_lossy(image: Image.Image, origin: str) -> None:
    if image.format in ("JPEG", "MPO"):
        raise InputError(f"{origin} is a JPEG, which blurs a mask's edges. Export it as PNG.")


def is_grey(image: Image.Image) -> bool:
    return not image.mode.startswith("RGB") or all(
        np.array_equal(rgb[..., 0], rgb[..., 1]) and np.array_equal(rgb[..., 0], rgb[..., 2])
        for rgb in strips(image)
    )


def where(image: Image.Image, test: Callable[[NDArray[Any]], Mask]) -> Bits:
    return np.concatenate([pack(test(strip)) for strip in strips(image)])


def _alpha(image: Image.Image) -> Image.Image:
    return (image if "A" in image.getbands() else image.convert("RGBA")).getchannel("A")


def _grey(image: Image.Image, origin: str) -> Reading:
    soft = sum(map(bool, image.histogram()[1:])) > 1
    plain = where(image, lambda grey: grey > (CUT_OFF if soft else 0))
    return _either(origin, image.size, plain, where(image, lambda grey: grey < 255), soft=soft)


def _indexed(image: Image.Image, origin: str) -> Reading:
    """Index 0 is outside the layer, whatever its colour. Any other may be the white of paper."""
    used, palette = image.histogram(), image.getpalette() or []
    whites = [i for i in range(len(palette) // 3) if palette[3 * i : 3 * i + 3] == [255] * 3]
    plain = where(image, lambda index: index > 0)
    if not whites:
        return Reading(origin, image.size, compress(plain))
    white = max(whites, key=used.__getitem__)
    return _either(origin, image.size, plain, where(image, lambda index: index != white))


def _either(origin: str, size: Size, plain: Bits, not_white: Bits, **kind: bool) -> Reading:
    white = 1 - pixels(not_white) / (size[0] * size[1])
    return Reading(origin, size, compress(plain), compress(not_white), white, **kind)
