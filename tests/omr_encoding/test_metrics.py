import json
import statistics
from pathlib import Path

import jiwer
import pytest
from hypothesis import given
from hypothesis import strategies as st

import harness
from harness.tasks.omr_encoding import metrics as counting
from harness.tasks.omr_encoding.notation.agnostic import agnostic_symbols

SYMBOLS = ["*clefG2", "*k[b-]", "=", "4c", "8.b-", "[2d", "2d]", "8e/", "4r", "rr2"]


def score(pairs):
    rows = [{"id": n, "agnostic": "x", "kern": reference} for n, (reference, _) in enumerate(pairs)]
    Path("pairs.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return harness.score("omr-encoding", dict(enumerate(o for _, o in pairs)), "pairs.jsonl")


def staff(least):
    return st.lists(st.sampled_from(SYMBOLS), min_size=least, max_size=12).map(" ".join)


@given(st.lists(st.tuples(staff(1), staff(0) | st.just("zz 4c yy")), min_size=1, max_size=8))
def test_rates_equal_those_from_jiwers_alignment(pairs):
    references, outputs = map(list, zip(*pairs, strict=True))
    expected, found = jiwer.process_words(references, outputs), score(pairs).metrics
    assert found["ser"] == pytest.approx(100 * expected.wer)
    rates = [100 * jiwer.wer(*pair) for pair in pairs]
    assert found["ser_staff_mean"] == pytest.approx(statistics.mean(rates))
    assert found["staff_error_rate"] == pytest.approx(100 * statistics.mean(map(bool, rates)))

    notes = set(SYMBOLS[3:8])
    missed = [
        symbol
        for symbols, chunks in zip(expected.references, expected.alignments, strict=True)
        for chunk in chunks
        if chunk.type != "equal"
        for symbol in symbols[chunk.ref_start_idx : chunk.ref_end_idx]
    ]
    total = sum(symbol in notes for symbols in expected.references for symbol in symbols)
    wrong = sum(symbol in notes for symbol in missed)
    assert found["ser_pitch"] == (pytest.approx(100 * wrong / total) if total else None)


@pytest.mark.parametrize(
    ("reference", "pitch", "dotted", "key", "ties"),
    [
        ("*clefG2 *M3/4 *met(C) 4r 4.r rr10 =", 0, 0, 0, 0),
        ("4.c 8..d# 8e/ 4ccr", 3, 2, 0, 0),
        ("*k[b-e-] 4b- 4BB- 4b 4b-- 4a- 8ee-/", 6, 0, 3, 0),
        ("4f# *k[f#] 4f# *k[b-] 4f# 4b- *k[] 4b-", 5, 0, 2, 0),
        ("4d [4c = 4c_ 4c] 4d", 5, 0, 0, 3),
        ("(4c 4r [4d 4d] 4e) 4f", 5, 0, 0, 4),
        ("4c] 4d (4e 4f", 4, 0, 0, 3),
        ("*k[b-] Lib- sp:c [sid Mie] Mir M.c spr", 5, 2, 0, 0),
    ],
)
def test_category_sizes(reference, pitch, dotted, key, ties):
    sizes = score([(reference, "")]).sizes
    found = [sizes[f"ser_{name}"] for name in ("pitch", "dotted", "key", "ties")]
    assert found == [pitch, dotted, key, ties]


def test_keys_and_slurs_end_with_their_staff():
    sizes = score([("*k[b-] (4b-", ""), ("", ""), ("4b- 4c", "")]).sizes
    assert (sizes["ser_key"], sizes["ser_ties"]) == (1, 1)


def test_insertions_belong_to_no_category_and_an_empty_one_is_undefined():
    metrics = score([("*k[f#] 4.f# 4g 4a 4b", "*k[f#] 4.f 4g 4a 4c 4c 4b")]).metrics
    assert metrics["ser"] == 60
    assert (metrics["ser_pitch"], metrics["ser_dotted"], metrics["ser_key"]) == (25, 100, 100)
    assert metrics["ser_ties"] is None


def test_ordinary_kern_is_read_as_kern_star_on_both_sides():
    plain = "*clefG2 *k[b-] = 8c 8d# 4b 16e/ ="
    humdrum = "!!!OTL: A 4c title\n**kern\n*clefG2\n*k[b-]\n=12\n8cnL\n8d#XJ\n"
    humdrum += "! so\n4bny\n16e/Kk\n==:|!\n*-"
    assert score([(plain, humdrum), (humdrum, f"<sos> {plain} <eos>")]).metrics["ser"] == 0
    assert score([("8e/", "8e")]).metrics["ser"] == 100


def test_mens_keeps_its_longas():
    assert score([("Lia Mib =||", "ia Mib =||")]).metrics["ser"] == pytest.approx(100 / 3)


@pytest.mark.parametrize("separator", [" ", "\t", "\n", ", ", " / ", "/"])
def test_agnostic_separators(separator):
    symbols = ["metersign.C/-L3", "note.longa/-S2", "note.quarter-S-1", "note.half_up@clef.C:L1:L1"]
    assert agnostic_symbols(separator.join(symbols)) == symbols


def test_many_foreign_symbols_are_named(cli, write, staves):
    rows = [{"id": id_, "prediction": text.replace("=", "barline")} for id_, text in staves.items()]
    scored = cli(
        "score", "--task", "omr-encoding", "--dataset", "corpus.jsonl", write("o.jsonl", rows)
    )
    assert "25% of the predicted symbols occur in no reference" in scored.err
    assert "'barline'" in scored.err


def test_counts_do_not_depend_on_the_blocks(monkeypatch):
    examples = harness.load_dataset("omr-encoding", "tunes").examples[::100]
    outputs = [example.reference for example in examples[1:] + examples[:1]]
    whole = counting.count_staves(examples, outputs)
    monkeypatch.setattr(counting, "_BLOCK", 7)
    assert (counting.count_staves(examples, outputs) == whole).all()
