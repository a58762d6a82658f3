import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.tasks.omr_encoding.notation.agnostic import parse_symbol
from harness.tasks.omr_encoding.notation.contextual import contextual_symbols


@pytest.mark.parametrize(
    ("before", "note", "expected"),
    [
        ("clef.C:L1", "note.half_up:L1", "note.half_up@clef.C:L1:L1"),
        ("clef.G:L2 accidental.sharp:L5", "note.whole:S-1", "note.whole@clef.G:L2@1#:S-1"),
        ("clef.G:L2 accidental.sharp:S1", "note.whole:S1", "note.whole@clef.G:L2:S1"),
        ("clef.G:L2 accidental.flat:L3 clef.F:L4", "note.whole:L1", "note.whole@clef.F:L4@1b:L1"),
        ("clef.F-L4", "note.beamedLeft1-S-1", "note.beamedLeft1@clef.F-L4-S-1"),
        (
            "clef.C-L2 accidental.flat-L5 accidental.flat-S1",
            "note.longa/-S2",
            "note.longa/@clef.C-L2@1b-S2",
        ),
        ("clef.C-L3", "ligature.start-L2", "ligature.start@clef.C-L3-L2"),
        ("accidental.flat:L3", "note.whole:L1", "note.whole@1b:L1"),
        ("", "note.whole:L1", "note.whole:L1"),
        ("clef.G:L2", "gracenote.eighth_up:L1", "gracenote.eighth_up:L1"),
        ("clef.G:L2", "rest.half:L3", "rest.half:L3"),
        ("clef.G:L2", "note.whole", "note.whole"),
        ("clef.G:L2", "note.whole@clef.F:L4:L1", "note.whole@clef.F:L4:L1"),
    ],
)
def test_a_note_names_its_clef_and_key(before, note, expected):
    assert contextual_symbols([*before.split(), note]) == [*before.split(), expected]


def test_a_key_change_counts_from_where_it_stands():
    note, bar = "note.whole:L1", "verticalLine:L1"
    staff = ["clef.G:L2", "accidental.sharp:L5", note, bar, "accidental.natural:L5", note]
    contextual = contextual_symbols(staff)
    assert contextual[2] == "note.whole@clef.G:L2@1#:L1"
    assert contextual[5] == "note.whole@clef.G:L2:L1"


GLYPHS = ["clef.G", "clef.C", "accidental.flat", "note.beamedLeft1_up", "note.longa/", "barline"]
TOKENS = st.tuples(
    st.sampled_from(GLYPHS), st.sampled_from(":-"), st.sampled_from(["L2", "L3", "S4", "S-1"])
).map("".join)


@given(st.lists(TOKENS))
def test_context_hides_nothing_and_is_added_once(symbols):
    contextual = contextual_symbols(symbols)
    assert [*map(parse_symbol, contextual)] == [*map(parse_symbol, symbols)]
    assert contextual_symbols(contextual) == contextual


def test_the_authors_staves_are_reproduced(reference_data):
    lines = (reference_data / "staves/contextual.jsonl").read_text().splitlines()
    assert len(lines) == 69
    for record in map(json.loads, lines):
        assert contextual_symbols(record["agnostic"].split()) == record["contextual"].split()
