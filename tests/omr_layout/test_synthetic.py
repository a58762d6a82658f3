import dataclasses
import io
import os
import re
import subprocess
import sys
from importlib.resources import files
from itertools import product
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import vl_convert
from PIL import Image
from scipy.ndimage import binary_dilation

from harness.tasks.omr_layout.synthetic.collection import write_pages
from harness.tasks.omr_layout.synthetic.engraving import (
    LAYERS,
    Style,
    choose_style,
    engrave,
    masks,
    rasterise_layers,
)
from harness.tasks.omr_layout.synthetic.songs import Song, read_songs

SHIPPED = Path(str(files("harness.tasks.omr_layout"))) / "data" / "synthetic"
SVG = "{http://www.w3.org/2000/svg}"
SMALL = Style(size=(512, 576))
# Ledger lines, a beam, a slur, dots, a sharp, a rest, hyphens and a held syllable.
SONG = Song(
    title="Essai",
    source="Anonyme",
    meter="3/4",
    key="F",
    tune="C4 (de) | ^c3 a G2 | A,2 B2 z2 | F6",
    verses=["Prê-te _ moi ta plu-me, Pier-rot"],
)


def small_style(seed):
    return dataclasses.replace(choose_style(np.random.default_rng(seed)), size=SMALL.size)


def read_page(folder, name):
    grey = np.asarray(Image.open(folder / "images" / f"{name}.jpg").convert("L"))
    return grey, {
        layer: np.asarray(Image.open(folder / "layers" / layer / f"{name}.png")) for layer in LAYERS
    }


def shipped_pages(split):
    return [read_page(SHIPPED / split, name) for name in read_songs()[split]]


def darkest_shift(grey, mask):
    rows, columns = mask.nonzero()
    shifts = product(range(-2, 3), repeat=2)
    return min(shifts, key=lambda shift: grey[rows + shift[0], columns + shift[1]].mean())


@pytest.mark.parametrize("seed", range(4))
def test_the_layers_divide_the_ink_of_the_whole_drawing(seed):
    svg = engrave(SONG, small_style(seed))
    alpha = np.asarray(Image.open(io.BytesIO(vl_convert.svg_to_png(svg))))[..., 3].astype(int)
    layers = masks(rasterise_layers(svg))
    clear = abs(alpha - 127.5) > 2  # the rasteriser rounds to 8 bits after each shape
    assert np.array_equal(sum(layers.values())[clear], (alpha > 127)[clear])
    assert all(mask.sum() > 1000 for mask in layers.values())


@pytest.mark.parametrize("skew", [0, 1.5, -4])
def test_staff_lines_lie_at_verovios_coordinates(skew):
    svg = engrave(SONG, dataclasses.replace(SMALL, skew=skew))
    root = ElementTree.fromstring(svg)
    margin = root.find(".//*[@class='page-margin']").get("transform")
    origin = complex(*map(float, re.findall(r"\d+", margin)))
    centre = complex(*SMALL.size) / 2
    lines = root.findall(f".//*[@class='staff']/{SVG}path")
    on_a_line = np.zeros(SMALL.size[::-1], bool)
    for line in lines:
        x1, y1, x2, y2 = map(float, re.findall(r"\d+", line.get("d")))
        points = (np.linspace(complex(x1 + 10, y1), complex(x2 - 10, y2), 2000) + origin) / 10
        points = centre + (points - centre) * np.exp(1j * np.radians(skew))
        on_a_line[points.imag.astype(int), points.real.astype(int)] = True

    layers = masks(rasterise_layers(svg))
    assert len(lines) == 4 * 5
    assert (layers["staff"] | layers["notes"])[on_a_line].all()
    assert layers["staff"][on_a_line].mean() > 0.8
    assert binary_dilation(on_a_line, np.ones((3, 3)), iterations=2)[layers["staff"]].all()


def test_lyrics_and_their_hyphens_are_text_and_nothing_else_is():
    def below_the_staff(verse):
        song = dataclasses.replace(SONG, tune="B4 B4", meter="4/4", verses=[verse])
        layers = masks(rasterise_layers(engrave(song, SMALL)))
        bottom = layers["staff"].any(axis=1).nonzero()[0].max()
        assert not layers["text"][bottom - 48 : bottom].any()
        return {layer: mask[bottom + 8 :, 100:].sum() for layer, mask in layers.items()}

    words, syllables = below_the_staff("la la"), below_the_staff("la-la")
    assert syllables["text"] > words["text"] + 8 > 100
    assert syllables["notes"] == words["notes"]
    assert syllables["staff"] == 0


@pytest.mark.parametrize("italic", [False, True])
def test_text_is_drawn_where_no_font_is_installed(tmp_path, italic):
    (tmp_path / "fonts.conf").write_text(f"<fontconfig><dir>{tmp_path}</dir></fontconfig>")
    svg = engrave(SONG, dataclasses.replace(SMALL, italic=italic))
    draw = "import sys, vl_convert as v; sys.stdout.buffer.write(v.svg_to_png(sys.stdin.read()))"
    png = subprocess.check_output(
        [sys.executable, "-X", "utf8", "-c", draw],
        input=svg.encode(),
        env=os.environ | {"FONTCONFIG_FILE": str(tmp_path / "fonts.conf")},
    )
    drawn = np.asarray(Image.open(io.BytesIO(png)))[..., 3] > 127
    assert drawn[masks(rasterise_layers(svg))["text"]].mean() > 0.9


def test_fresh_pages_repeat_with_their_seed_and_match_their_masks(tmp_path):
    for folder, seed in [("first", 3), ("again", 3), ("other", 4)]:
        write_pages(tmp_path / folder, {"page": SONG}, np.random.default_rng(seed))
    first, again, other = (read_page(tmp_path / f, "page") for f in ("first", "again", "other"))
    assert np.array_equal(first[0], again[0])
    assert not np.array_equal(first[0], other[0])
    for grey, layers in (first, other):
        assert darkest_shift(grey, layers["notes"]) == darkest_shift(grey, layers["text"]) == (0, 0)
        assert darkest_shift(grey, layers["staff"])[0] == 0  # a line looks the same along itself


def test_the_command_leaves_a_used_folder_alone(tmp_path):
    (tmp_path / "mine.txt").write_text("kept")
    command = [sys.executable, "-m", "harness.tasks.omr_layout.synthetic", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert "empty" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]


def test_every_note_has_its_syllable_and_no_tune_is_in_both_splits():
    runs = {"training": set(), "test": set()}
    for split, songs in read_songs().items():
        for song in songs.values():
            steps = ["abcdefg".index(note) for note in re.findall("[a-g]", song.tune.lower())]
            assert {len(re.findall(r"[^\s-]+", verse)) for verse in song.verses} == {len(steps)}
            intervals = tuple(np.diff(steps) % 7)
            runs[split] |= {intervals[i : i + 10] for i in range(len(intervals) - 9)}
    assert not runs["training"] & runs["test"]


@pytest.mark.parametrize(("split", "count"), [("training", 6), ("test", 10)])
def test_shipped_pages_are_well_formed(split, count):
    pages = shipped_pages(split)
    assert len(pages) == count
    assert len([path for path in (SHIPPED / split).rglob("*") if path.is_file()]) == 4 * count
    for grey, layers in pages:
        assert {(mask.shape, mask.dtype.name) for mask in layers.values()} == {(grey.shape, "bool")}
        assert all(0.005 < mask.mean() < 0.1 for mask in layers.values())
        ink = sum(layers.values())
        assert ink.max() == 1
        assert ink[4:-4, 4:-4].sum() == ink.sum()  # nothing is cut off by the edge
        assert darkest_shift(grey, ink) == (0, 0)
        assert (ink[:1024, :768].reshape(4, 256, 3, 256).mean(axis=(1, 3)) > 0.02).all()


def test_shipped_pages_are_small():
    assert sum(path.stat().st_size for path in SHIPPED.rglob("*.*")) < 2_500_000


def test_no_grey_level_separates_ink_from_paper():
    ink, everything = np.zeros(256), np.zeros(256)
    for grey, layers in shipped_pages("test"):
        ink += np.bincount(grey[sum(layers.values()) > 0], minlength=256)
        everything += np.bincount(grey.ravel(), minlength=256)
    f1_by_threshold = 2 * ink.cumsum() / (everything.cumsum() + ink.sum())
    assert 0.4 < f1_by_threshold.max() < 0.75
