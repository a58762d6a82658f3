"""Which pixels of a mask image are in its layer."""

import hashlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydantic import TypeAdapter, ValidationError

from harness.cache import cache_path
from harness.errors import InputError
from harness.files.atomic import write_atomically
from harness.files.entries import FileEntry

from ..bitmaps import Bitmap, Bits, Mask, Size, compress, pack, pixels
from ..names import BACKGROUND
from .pictures import eight_bit, is_deep, opened, strips

CUT_OFF = 128
MOSTLY = 0.75
"""No ink layer covers this much of a real page."""
_CACHE = "masks-2"
"""Raise its number whenever a file could be read differently."""
_WORTH_KEEPING = 500_000  # pixels


@dataclass(frozen=True)
class Reading:
    """A mask, and for an opaque one what it would be if its layer were drawn on white."""

    size: Size
    plain: Bitmap
    on_white: Bitmap | None = None
    mostly_white: bool = False
    all_white: bool = False
    coloured: bool = False
    soft: bool = False
    """Whether shades of grey had to be cut off."""


_READING = TypeAdapter(Reading)


def read_mask(file: FileEntry) -> Reading:
    return _decoded(file.read(), file.origin)


def read_mask_once(file: FileEntry) -> Reading:
    """For ground truth, which every command loads: a large file is decoded only the first time."""
    data = file.read()
    record = cache_path("omr-layout", _CACHE, hashlib.sha256(data).hexdigest())
    with suppress(OSError, ValidationError):
        return _READING.validate_json(record.read_bytes())
    mask = _decoded(data, file.origin)
    if mask.size[0] * mask.size[1] >= _WORTH_KEEPING:
        with suppress(OSError):  # scoring works with a read-only home folder too
            write_atomically(record, _READING.dump_json(mask))
    return mask


def _decoded(data: bytes, origin: str) -> Reading:
    with opened(BytesIO(data), origin) as image:
        return mask_in(image, origin)


def mask_in(image: Image.Image, origin: str) -> Reading:
    refuse_lossy(image, origin)
    if (shown := visible(image)) is not None:
        return Reading(image.size, compress(shown))
    if image.mode == "P":
        return _indexed(image)
    if is_deep(image):
        return _grey(Image.fromarray(eight_bit(image)))
    if image.mode not in ("1", "L", "LA", "RGB", "RGBA"):
        image = image.convert("RGB")
    if is_grey(image):
        return _grey(image.convert("L"))
    not_black = where(image, lambda rgb: (rgb[..., 0] | rgb[..., 1] | rgb[..., 2]) > 0)
    not_white = where(image, lambda rgb: (rgb[..., 0] & rgb[..., 1] & rgb[..., 2]) < 255)
    return _either(image.size, not_black, not_white, coloured=True)


def drawn_on_white(page: Mapping[str, Reading]) -> bool | None:
    """Whether a page's opaque masks are dark on white. None where they are all blank white.

    Layers of ink cannot all fill most of one page, so there the white must be the paper.
    """
    opaque = [mask for name, mask in page.items() if name != BACKGROUND and mask.on_white]
    if not opaque or not all(mask.mostly_white for mask in opaque):
        return False
    return None if all(mask.all_white for mask in opaque) else True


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


def visible(image: Image.Image) -> Bits | None:
    """The pixels whose alpha is over the cut-off. None where the whole image is opaque."""
    if not image.has_transparency_data:
        return None
    alpha = (image if "A" in image.getbands() else image.convert("RGBA")).getchannel("A")
    return None if alpha.getextrema() == (255, 255) else where(alpha, lambda a: a > CUT_OFF)


def _grey(image: Image.Image) -> Reading:
    soft = sum(map(bool, image.histogram()[1:])) > 1
    plain = where(image, lambda grey: grey > (CUT_OFF if soft else 0))
    return _either(image.size, plain, where(image, lambda grey: grey < 255), soft=soft)


def _indexed(image: Image.Image) -> Reading:
    """Index 0 is outside the layer, whatever its colour. Any other may be the white of paper."""
    used, palette = image.histogram(), image.getpalette() or []
    whites = [i for i in range(len(palette) // 3) if palette[3 * i : 3 * i + 3] == [255] * 3]
    plain = where(image, lambda index: index > 0)
    if not whites or used[0] == sum(used):
        return Reading(image.size, compress(plain))
    white = max(whites, key=used.__getitem__)
    share = used[white] / sum(used)
    not_white = compress(where(image, lambda index: index != white))
    return Reading(image.size, compress(plain), not_white, share >= MOSTLY, share == 1)


def _either(size: Size, plain: Bits, not_white: Bits, **kind: bool) -> Reading:
    area = size[0] * size[1]
    white, black = area - pixels(not_white), pixels(not_white & ~plain)
    mostly_white = white > 0 and white >= MOSTLY * (white + black)
    return Reading(size, compress(plain), compress(not_white), mostly_white, white == area, **kind)
