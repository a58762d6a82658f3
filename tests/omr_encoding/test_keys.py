import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.tasks.omr_encoding.notation.agnostic import parse_symbol
from harness.tasks.omr_encoding.notation.kern import spell_key
from harness.tasks.omr_encoding.notation.keys import has_ambiguous_key, key_signatures, written_key

GLYPHS = {
    "#": "accidental.sharp",
    "b": "accidental.flat",
    "n": "accidental.natural",
    "o": "note.whole",
    "m": "note.minima",
    "r": "rest.whole",
    "t": "trill",
    "c": "metersign.Ct",
    "|": "verticalLine",
    "G": "clef.G",
    "F": "clef.F",
    "C": "clef.C",
}


def staff(shorthand):
    """`GL2 #L5 oS1` is a treble clef, a sharp and a whole note."""
    return [f"{GLYPHS[word[0]]}:{word[1:] or 'L1'}" for word in shorthand.split()]


@pytest.mark.parametrize(
    ("shorthand", "fifths", "ambiguous"),
    [
        pytest.param("", 0, False, id="empty"),
        pytest.param("GL2 oL2", 0, False, id="no key"),
        pytest.param("GL2 #L5 #S3", 2, False, id="no notes"),
        pytest.param("GL2 #L5 #S3 #S5 #L4 #S2 #S4 #L3 oL1", 7, False, id="seven sharps"),
        pytest.param("FL4 bL2 bS3 bS1 bL3 bL1 bS2 bS0 oL5", -7, False, id="seven flats"),
        pytest.param("GL2 #L5 oL5", 1, True, id="only sign"),
        pytest.param("GL2 bL3 bS4 oS4", -2, True, id="last sign"),
        pytest.param("CL4 #L2 #L4 oL4", 2, True, id="tenor clef"),
        pytest.param("GL2 bL3 tS6 oL3", -1, True, id="trill between"),
        pytest.param("GL2 #L5 #S3 oS3 | #S3 oS3", 1, True, id="sign needed again"),
        pytest.param("GL2 #L5 #S3 oS3 nS3 oS3 #S3 oS3", 2, True, id="sign restored"),
        pytest.param("GL2 #L5 cL3 oL5", 1, False, id="meter between"),
        pytest.param("GL2 #L5 rL4 oL5", 1, False, id="rest between"),
        pytest.param("GL2 cL3 #L5 oL5", 0, False, id="after the meter"),
        pytest.param("GL2 bL3 #S3 oS3", -1, False, id="other type"),
        pytest.param("GL2 #L5 #S5 oS5", 1, False, id="out of order"),
        pytest.param("GL2 #S1 oS1", 0, False, id="not the key's octave"),
        pytest.param("GL2 #L5 oS1", 1, False, id="not the note's octave"),
        pytest.param("GL2 bL3 nL3 oL3", -1, False, id="natural"),
        pytest.param("GL2 bL3 bL3 oL3", -1, False, id="reminder"),
        pytest.param("#L5 oL5", 0, False, id="no clef"),
        pytest.param("#L5 #S3 oL1", 2, False, id="key without a clef"),
        pytest.param("GL2 oL1 | #L5 #S3 oL1", 0, False, id="later key"),
        pytest.param("CL2 bL5 bS1 mS1", -1, False, id="flat repeated at the octave"),
        pytest.param("CL1 #S2 mS2", 0, False, id="mensural sharp"),
        pytest.param("GL2 bL3 bS4 mS4", -1, True, id="second mensural flat"),
    ],
)
def test_opening_key(shorthand, fifths, ambiguous):
    assert written_key(staff(shorthand)) == fifths
    assert has_ambiguous_key(staff(shorthand)) is ambiguous


@pytest.mark.parametrize(
    ("shorthand", "expected"),
    [
        pytest.param("GL2 oL1 | bL3 bS4 oL1", [(-2, 3, 5)], id="change"),
        pytest.param("GL2 oL1 | bL3 oL3", [], id="own accidental"),
        pytest.param("GL2 oL1 | bL3 bL3 oL3", [], id="double flat"),
        pytest.param("GL2 oL1 #L5 oL1", [], id="inside a bar"),
        pytest.param("GL2 oL1 | bL3 #S1 oS1", [(-1, 3, 4)], id="change, then accidental"),
        pytest.param("GL2 #L5 oL1 FL4 #L4 oL1", [(1, 1, 2), (1, 4, 5)], id="after a clef"),
        pytest.param("GL2 #L5 oL1 | nL5 oL1", [(1, 1, 2), (0, 4, 5)], id="cancelled"),
        pytest.param("GL2 #L5 oL1 | nL5 oL5", [(1, 1, 2)], id="own natural"),
        pytest.param("GL2 #L5 oL1 | nL3 oL1", [(1, 1, 2)], id="nothing to cancel"),
        pytest.param("GL2 #L5 oL1 | nL5 bL3 oL1", [(1, 1, 2), (-1, 4, 6)], id="replaced"),
        pytest.param("GL2 #L5 #S3 oL1 | nL5 nS3 oS3", [(2, 1, 3), (0, 5, 7)], id="both cancelled"),
        pytest.param("GL2 #L5 #S3 oL1 | #L5 nS3 oL1", [(2, 1, 3), (1, 5, 7)], id="one cancelled"),
    ],
)
def test_key_changes(shorthand, expected):
    found = key_signatures([parse_symbol(token) for token in staff(shorthand)])
    assert [(key.fifths, key.span.start, key.span.stop) for key in found] == expected


@given(
    st.lists(st.tuples(st.sampled_from([*GLYPHS]), st.sampled_from(["L3", "S3", "S4", "L5", "x"])))
)
def test_signatures_hold_only_accidentals(words):
    symbols = [parse_symbol(token) for token in staff(" ".join(map("".join, words)))]
    for key in key_signatures(symbols):
        assert {symbols[index].kind for index in key.span} == {"accidental"}
        assert abs(key.fifths) <= len(key.span)


def test_rism_keys_are_the_authors(reference_data):
    with gzip.open(reference_data / "staves/rism.jsonl.gz", "rt") as lines:
        for record in map(json.loads, lines):
            symbols, after_clef = record["agnostic"].split(), record["kern"].split()[1]
            expected = after_clef if after_clef.startswith("*k") else "*k[]"
            assert spell_key(written_key(symbols)) == expected, record["id"]
            assert not has_ambiguous_key(symbols), record["id"]
