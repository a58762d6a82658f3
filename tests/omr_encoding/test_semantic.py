import json
import re

import pytest

from harness.tasks.omr_encoding.corpora.semantic import semantic_to_kern

A, GRACE = "note-A4_half", "gracenote-B4_eighth"


@pytest.mark.parametrize(
    ("semantic", "kern"),
    [
        ("", ""),
        ("clef-F3 timeSignature-12/16 multirest-105 barline", "*clefF3 *M12/16 rr105 ="),
        ("timeSignature-C timeSignature-C/", "*met(C) *met(C)"),
        ("keySignature-CM keySignature-FM keySignature-DM", "*k[] *k[b-] *k[f#c#]"),
        ("keySignature-GbM keySignature-C#M", "*k[b-e-a-d-g-c-] *k[f#c#g#d#a#e#b#]"),
        ("note-C4_whole note-B3_half. note-Bb1_eighth..", "1c 2.B 8..BBB-"),
        ("note-Cb5_thirty_second note-B#4_hundred_twenty_eighth", "32cc- 128b#"),
        ("note-D6_double_whole._fermata rest-quadruple_whole", "0.ddd 00r"),
        ("rest-quarter.._fermata gracenote-F#5_sixteenth.", "4..r 16.ff#/"),
        (f"{A} tie {A} {A}", "[2a 2a] 2a"),
        (f"{A} tie barline {A} tie {A} tie {A}", "[2a = 2a_ 2a_ 2a]"),
        (f"{A} barline tie {A}", "[2a = 2a]"),
        (f"{A} tie tie {A}", "[2a 2a]"),
        (f"{A} tie barline", "[2a ="),
        (f"tie {A}", "2a]"),
        (f"{A} tie rest-half {A}", "[2a 2r 2a"),
        (f"{A} tie {GRACE} {A}", "[2a 8b/ 2a]"),
        (f"{GRACE} tie note-B4_half", "[8b/ 2b]"),
    ],
)
def test_conversion(semantic, kern):
    assert semantic_to_kern(semantic.split()) == kern.split()


@pytest.mark.parametrize(
    "token", ["", "note-H4_half", "note-A4_third", "keySignature-G#M", "clef-X2", "barline-L1"]
)
def test_an_unknown_token_is_named(token):
    with pytest.raises(ValueError, match=re.escape(repr(token))):
        semantic_to_kern([A, token])


def test_the_vocabulary_converts_and_keeps_its_distinctions(reference_data):
    tokens = set((reference_data / "staves/primus/vocabulary_semantic.txt").read_text().split())
    tokens -= {"tie", "timeSignature-C/"}
    distinct = {token.removesuffix("_fermata") for token in tokens}
    assert len(set(semantic_to_kern(sorted(tokens)))) == len(distinct)


def test_samples_equal_the_authors_kern(reference_data):
    staves = reference_data / "staves"
    records = map(json.loads, (staves / "contextual.jsonl").read_text().splitlines())
    authors = {record["id"]: record["kern"] for record in records}
    paths = [path for path in staves.glob("primus/*/*/*.semantic") if path.stem in authors]
    assert len(paths) == 2
    for path in paths:
        assert semantic_to_kern(path.read_text().split()) == authors[path.stem].split()
