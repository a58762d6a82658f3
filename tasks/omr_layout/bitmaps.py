"""Masks at one bit a pixel: packed to count with, compressed to keep."""

import base64
import zlib
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, PlainSerializer

from harness.errors import InputError

Mask = NDArray[np.bool_]
Bits = NDArray[np.uint8]
"""Eight pixels a byte, the leftmost in the highest bit. Each row is filled up with zeros."""
Size = tuple[int, int]
"""Width and height."""


def _from_base64(value: Any) -> Any:
    try:
        return base64.b64decode(value, validate=True) if isinstance(value, str) else value
    except ValueError:
        raise ValueError("a layer is not in base64") from None


Bitmap = Annotated[
    bytes,
    BeforeValidator(_from_base64),
    PlainSerializer(lambda data: base64.b64encode(data).decode(), when_used="json"),
]
"""Bits in zlib's format, and in JSON that in base64."""


def pack(mask: Mask) -> Bits:
    return np.packbits(mask, axis=1)


def unpack(bits: Bits, width: int) -> Mask:
    return np.unpackbits(bits, axis=1, count=width).view(np.bool_)


def blank(size: Size) -> Bits:
    return np.zeros((size[1], -(-size[0] // 8)), np.uint8)


def full(size: Size) -> Bits:
    return complement(blank(size), size[0])


def complement(bits: Bits, width: int) -> Bits:
    return ~bits & pack(np.ones((1, width), np.bool_))


def pixels(bits: Bits) -> int:
    return int(np.bitwise_count(bits).sum(dtype=np.int64))


def compress(bits: Bits, level: int = 1) -> bytes:
    return zlib.compress(bits.tobytes(), level)


def expand(bitmap: bytes, size: Size) -> Bits:
    width, height = size
    expected = height * -(-width // 8)
    try:
        data = zlib.decompressobj().decompress(bitmap, expected + 1)
    except zlib.error:
        raise ValueError("a layer is not in zlib's format") from None
    if len(data) != expected:
        raise ValueError(f"a layer does not hold the bits of {dimensions(size)}")
    return np.frombuffer(data, np.uint8).reshape(height, -1) & pack(np.ones((1, width), np.bool_))


def dimensions(size: Size) -> str:
    return f"{size[0]}×{size[1]} pixels"


def require_size(origin: str, size: Size, other: str, expected: Size) -> None:
    if size != expected:
        remedy = "Turn it to match" if size == expected[::-1] else "Save them at one size"
        raise InputError(
            f"{origin} has {dimensions(size)}, but {other} has {dimensions(expected)}. {remedy}."
        )
