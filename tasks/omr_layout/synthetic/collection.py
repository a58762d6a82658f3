"""Writes the pages and their layers in the folder layout that the task reads."""

from pathlib import Path

import numpy as np
from PIL import Image

from .ageing import age
from .engraving import choose_style, engrave, ink, masks, rasterise_layers
from .songs import Song, read_songs

_JPEG_QUALITY = 70


def write_collection(folder: Path, seed: int) -> None:
    rng = np.random.default_rng(seed)
    for split, songs in read_songs().items():
        write_pages(folder / split, songs, rng)


def write_pages(folder: Path, songs: dict[str, Song], rng: np.random.Generator) -> None:
    """One page a song. What shows through it is the next one, so no music leaves its split."""
    pages = [rasterise_layers(engrave(song, choose_style(rng))) for song in songs.values()]
    for name, layers, verso in zip(songs, pages, pages[1:] + pages[:1], strict=True):
        image = Image.fromarray(age(layers, ink(verso), rng))
        image.save(_made(folder / "images") / f"{name}.jpg", quality=_JPEG_QUALITY, optimize=True)
        for layer, mask in masks(layers).items():
            path = _made(folder / "layers" / layer) / f"{name}.png"
            Image.fromarray(mask).save(path, optimize=True)


def _made(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    return folder
