"""Prints a page's layers on old paper. Nothing here moves the ink, so its masks stay true."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.ndimage import gaussian_filter

from .engraving import Field

# Colours are the shares of red, green and blue light that get through.
_NEW_PAPER, _OLD_PAPER = (0.93, 0.90, 0.81), (0.84, 0.73, 0.55)
_BLACK_INK, _BROWN_INK, _RED_INK = (0.13, 0.12, 0.13), (0.30, 0.20, 0.14), (0.68, 0.26, 0.22)
_DIRT, _WATER, _RUST = (0.50, 0.44, 0.36), (0.66, 0.54, 0.38), (0.48, 0.30, 0.16)
_SHOWING_THROUGH = (0.42, 0.35, 0.30)

Shape = tuple[int, ...]


def age(layers: dict[str, Field], verso: Field, rng: np.random.Generator) -> NDArray[np.uint8]:
    """An RGB scan of the page. `verso` is the ink on its other side, as read from that side."""
    shape = verso.shape
    black = _mix(_BLACK_INK, _BROWN_INK, rng.random())
    ruling = _RED_INK if rng.random() < 0.4 else black
    coats = [
        (_DIRT, _dirt(shape, rng)),
        (_WATER, _water_stains(shape, rng)),
        (_RUST, _foxing(shape, rng)),
        (_SHOWING_THROUGH, _bleed_through(verso, rng)),
        (ruling, layers["staff"] * _unfaded(shape, rng) * rng.uniform(0.7, 0.9)),
        (black, np.maximum(layers["notes"], layers["text"]) * _unfaded(shape, rng)),
    ]
    light = np.full((*shape, 3), _mix(_NEW_PAPER, _OLD_PAPER, rng.random()), dtype=np.float32)
    for colour, amount in coats:
        light *= 1 - amount[..., None] * (1 - np.array(colour, dtype=np.float32))
    scan = gaussian_filter(light, (0.55, 0.55, 0)) * (1 + _grain(shape, rng)[..., None])
    return np.asarray(np.clip(scan * 255, 0, 255).round(), dtype=np.uint8)


def _mix(first: tuple[float, ...], second: tuple[float, ...], share: float) -> tuple[float, ...]:
    return tuple(a + (b - a) * share for a, b in zip(first, second, strict=True))


def _noise(shape: Shape, rng: np.random.Generator, *octaves: tuple[int, float]) -> Field:
    """Smooth noise about 0. Each octave is the size of its features in pixels, and its weight."""
    height, width = shape
    total = np.zeros(shape, dtype=np.float32)
    for size, weight in octaves:
        coarse = rng.standard_normal((height // size + 2, width // size + 2), dtype=np.float32)
        smooth = Image.fromarray(coarse).resize((width, height), Image.Resampling.BICUBIC)
        total += weight * np.asarray(smooth)
    return total


def _grain(shape: Shape, rng: np.random.Generator) -> Field:
    return _noise(shape, rng, (2, 0.014), (5, 0.010), (16, 0.008))


def _dirt(shape: Shape, rng: np.random.Generator) -> Field:
    """Uneven tone, darker towards the edges, where the page was handled."""
    rows, columns = (np.minimum(np.arange(n), np.arange(n)[::-1]) for n in shape)
    edges = np.exp(-np.minimum.outer(rows, columns) / rng.uniform(25, 70)) * rng.uniform(0.4, 0.8)
    return _share(edges + 0.1 + _noise(shape, rng, (300, 0.08), (60, 0.03)))


def _water_stains(shape: Shape, rng: np.random.Generator) -> Field:
    """Pools with a dark rim, where they dried."""
    depth = _noise(shape, rng, (320, 1.0), (70, 0.15), (14, 0.03))
    depth -= np.quantile(depth, rng.uniform(0.75, 0.92))
    rim = np.exp(-np.abs(depth) / np.where(depth > 0, 0.12, 0.015))
    return _share((0.45 * (depth > 0) + 0.55 * rim) * rng.uniform(0.6, 1.0))


def _foxing(shape: Shape, rng: np.random.Generator) -> Field:
    """Spots about as large as a note head, in clusters."""
    spots = _noise(shape, rng, (11, 1.0), (4, 0.2), (200, 0.4))
    return _share((spots - np.quantile(spots, rng.uniform(0.990, 0.997))) * 1.8)


def _bleed_through(verso: Field, rng: np.random.Generator) -> Field:
    seen = gaussian_filter(verso[:, ::-1], rng.uniform(0.9, 1.4))
    strength = rng.uniform(0.3, 0.5) + _noise(verso.shape, rng, (180, 0.12), (6, 0.06))
    return _share(seen * strength)


def _unfaded(shape: Shape, rng: np.random.Generator) -> Field:
    """The share of the ink that is left. Some always is, or the masks would mark bare paper."""
    wear = _noise(shape, rng, (220, 0.16), (30, 0.06), (3, 0.06))
    return _share(np.maximum(rng.uniform(0.75, 0.95) + wear, 0.45))


def _share(values: NDArray[np.floating]) -> Field:
    return np.asarray(np.clip(values, 0, 1), dtype=np.float32)
