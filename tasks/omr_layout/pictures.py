"""Opening image files, however large, deep or turned they are."""

import struct
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from harness.errors import InputError

from .bitmaps import Size

MAX_PIXELS = 250_000_000
MAX_SIDE = 100_000
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp", ".jp2", ".gif")
TOO_LARGE = (
    f"is over the limit of {MAX_PIXELS // 10**6} megapixels for a page, or {MAX_SIDE:,} pixels a "
    "side"
)

_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "WEBP", "JPEG2000", "GIF")
_STRIP_PIXELS = 1 << 20

Image.MAX_IMAGE_PIXELS = MAX_PIXELS  # Pillow's own limit is below the size of real scans


def is_too_large(size: Size) -> bool:
    return size[0] * size[1] > MAX_PIXELS or max(size) > MAX_SIDE


@contextmanager
def opened(source: Path | IO[bytes], origin: str) -> Iterator[Image.Image]:
    """An image of which only the header has been read. Damage met later is reported here too."""
    try:
        # Given a path, Pillow maps a plain TIFF into memory, and garbles it if it is turned.
        with source.open("rb") if isinstance(source, Path) else source as file:
            with warnings.catch_warnings(action="ignore"):
                image = Image.open(file, formats=_FORMATS)
            if is_too_large(image.size):
                raise Image.DecompressionBombError
            with closing(image):
                yield image
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(f"{origin} {TOO_LARGE}. Scale it down, or cut it up.") from None
    except UnidentifiedImageError:
        raise InputError(f"{origin} is not an image that can be read. Save it as PNG.") from None
    except (OSError, SyntaxError, ValueError, EOFError, struct.error) as error:
        reason = getattr(error, "strerror", None) or f"it is damaged or cut short ({error})"
        raise InputError(f"Cannot read {origin}: {reason}.") from None


def orientation(image: Image.Image) -> int:
    """The EXIF orientation: 1 is as stored, and from 5 on width and height change places."""
    # Pillow would decode a whole PNG to look for EXIF after its pixels.
    if image.format == "PNG" and "exif" not in image.info:
        return 1
    if image.format == "TIFF":  # Pillow turns it by itself
        return 1
    found = image.getexif().get(ExifTags.Base.Orientation, 1)
    return int(found) if found in range(1, 9) else 1


def upright_size(image: Image.Image) -> Size:
    return (image.height, image.width) if orientation(image) >= 5 else image.size


def as_shown(image: Image.Image, size: Size | None = None) -> Image.Image:
    """In RGB, turned as a viewer would, unless `size` shows that the masks were drawn unturned."""
    if orientation(image) > 1 and size in (None, upright_size(image)):
        ImageOps.exif_transpose(image, in_place=True)
    if is_deep(image):
        image = Image.fromarray(eight_bit(image))
    if image.has_transparency_data:
        ink = image if image.mode == "RGBA" else image.convert("RGBA")
        image = Image.new("RGB", image.size, "white")
        image.paste(ink, mask=ink)
    return image if image.mode == "RGB" else image.convert("RGB")


def is_deep(image: Image.Image) -> bool:
    return image.mode.startswith(("I", "F"))


def eight_bit(image: Image.Image) -> NDArray[np.uint8]:
    """Deep grey as 0 to 255. Small whole numbers, such as ids, stay as they are."""
    top = max(float(np.nanmax(strip)) for strip in strips(image))
    if image.mode == "F" and top <= 1:
        scale = 255.0
    else:
        scale = 1.0 if top <= 255 else 255 / (2 ** int(min(top, 2**32)).bit_length() - 1)
    parts = (np.nan_to_num(strip * np.float32(scale)).round() for strip in strips(image))
    return np.concatenate([part.clip(0, 255).astype(np.uint8) for part in parts])


def strips(image: Image.Image) -> Iterator[NDArray[Any]]:
    """A few rows at a time: a whole page as one array would take its memory twice more."""
    rows = max(1, _STRIP_PIXELS // image.width)
    for top in range(0, image.height, rows):
        yield np.asarray(image.crop((0, top, image.width, min(top + rows, image.height))))
