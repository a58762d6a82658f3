import json
import lzma
import re
from collections import Counter, defaultdict
from fractions import Fraction

import pytest
from music21.common.pathTools import getCorpusFilePath

from harness.tasks.omr_encoding.engraver import tunes
from harness.tasks.omr_encoding.engraver.events import Key, Note, Piece
from harness.tasks.omr_encoding.engraver.repeats import SeenTunes
from harness.tasks.omr_encoding.engraver.transposing import moved
from harness.tasks.omr_encoding.notation.pitch import TREBLE, Clef, step_of


@pytest.fixture(scope="module")
def rows():
    with lzma.open(tunes.CORPUS_FILE, "rt") as file:
        return [json.loads(line) for line in file]


def test_size(rows):
    assert tunes.CORPUS_FILE.stat().st_size < 1_000_000
    assert len(rows) >= 10_000
    assert 20 <= sum(len(row["agnostic"].split()) for row in rows) / len(rows) <= 30


def test_staves_are_in_order(rows):
    ids = [row["id"] for row in rows]
    assert ids == sorted(set(ids))
    indices = defaultdict(list)
    for row in rows:
        indices[row["piece"]].append(row["index"])
    assert all(found == list(range(len(found))) for found in indices.values())


def test_clefs_and_keys(rows):
    clefs = Counter(row["kern"].split()[0][5:] for row in rows)
    assert all(clefs[clef] >= 400 for clef in ("G1", "G2", "F3", "F4", "C1", "C2", "C3", "C4"))
    keys = Counter(key for row in rows for key in re.findall(r"\*k\[\S+", row["kern"]))
    assert len(keys) == 14
    assert min(keys.values()) >= 50


@pytest.mark.parametrize("symbol", ["dot:", "slur.start", "digit.3:S-1", "digit.3:S6", "gracenote"])
def test_features(rows, symbol):
    assert sum(symbol in row["agnostic"] for row in rows) >= 400


def test_no_full_staff_is_in_two_pieces(rows):
    pieces = defaultdict(set)
    for row in rows:
        if len(row["kern"].split()) >= 18:
            pieces[row["kern"]].add(row["piece"])
    assert [names for names in pieces.values() if len(names) > 1] == []


@pytest.mark.parametrize(
    ("subset", "file"),
    [
        ("mozart", "mozart/k80/movement3.mxl"),
        ("northumbrian", "miscFolk/northumbrianminstrelsyopus.abc"),
        ("oneill", "oneills1850/0001-0050.abc"),
    ],
)
def test_a_sample_equals_a_rebuild(rows, subset, file):
    pieces = tunes.usable_pieces(subset, getCorpusFilePath() / file)
    shipped = [row for row in rows if row["piece"] in pieces]
    names = dict.fromkeys(row["piece"] for row in shipped)
    assert len(shipped) > 20
    assert shipped == [row for n in names for row in tunes.corpus_rows(subset, n, pieces[n])]


@pytest.mark.parametrize(
    "file",
    [
        "josquin/milleRegrets.abc",
        "essenFolksong/license.txt",
        "oneills1850/0201-0300.abc",
        "bach/bwv10.7.mxl",
        "bach/bwv277.krn",
    ],
)
def test_restrictions_are_noticed(file):
    assert tunes.states_restriction(getCorpusFilePath() / file)


def test_every_piece_is_from_a_file_without_a_restriction(rows):
    allowed = {
        (subset, re.sub(r"[^\w-]+", "_", path.stem))
        for subset in ("aird", "oneill", "ryan")
        for path in tunes.source_files(subset)
    }
    assert ("oneill", "0201-0300") not in allowed
    prefixes = tuple(f"{subset}-{stem}" for subset, stem in allowed)
    pieces = {row["piece"] for row in rows if row["subset"] in ("aird", "oneill", "ryan")}
    assert [piece for piece in pieces if not piece.startswith(prefixes)] == []


def quarter(letter, octave, alteration=0):
    return Note(Fraction(1, 4), step_of(letter, octave), alteration)


def test_moving_from_d_major_to_e_flat_in_the_bass():
    line = [TREBLE, Key(2), quarter("d", 5), quarter("f", 4, 1), quarter("c", 5), quarter("b", 4)]
    assert moved(line, Clef("F", 4), -5) == [
        Clef("F", 4),
        Key(-3),
        quarter("e", 3, -1),
        quarter("g", 2),
        quarter("d", 3, -1),
        quarter("c", 3),
    ]


def test_a_tune_is_known_by_its_title_or_its_intervals():
    def tune(title, letters, octave=4):
        return Piece("", [[quarter(letter, octave) for letter in letters]], (title,))

    seen = SeenTunes()
    assert seen.admit(tune("The Mill Wheel", "cegfdbagcedc"))
    assert not seen.admit(tune("Mill-Wheel -- Reel", "cdcdcdcdcdcd"))
    assert not seen.admit(tune("Another name", "cceggfdbagcedcg", octave=5))
    assert seen.admit(tune("Another name", "cdcdcdcdcdcd"))
