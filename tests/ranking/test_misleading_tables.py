"""Entries that could make a table say something untrue."""

import shutil

import pytest

import harness


@pytest.fixture
def submit(staves):
    def submit_runs(name, *runs, **keywords):
        return harness.submit("omr-encoding", list(runs), "corpus.jsonl", name=name, **keywords)

    return submit_runs


def test_two_bad_runs_that_differ_do_not_share_first_place(submit, staves):
    def wrong(first_few):
        return {id_: "= = 2f" if n < first_few else "2f =" for n, id_ in enumerate(staves)}

    submit("good", {**staves, "s00": "="})
    submit("fair", {id_: text.replace("2f", "2g") for id_, text in staves.items()})
    submit("bad", wrong(0), wrong(12))
    assert "| 1 | good" in (table := harness.export("omr-encoding"))
    assert "| 1 | bad" not in table
    difference = harness.compare("bad", "good").metrics["ser"].difference
    assert difference.p < 0.05 / 3
    assert difference.interval[0] > 0


def test_missing_outputs_get_a_column(submit, staves):
    submit("few", {"s00": staves["s00"]}, missing="empty")
    head, _, row, *_ = harness.export("omr-encoding").splitlines()
    assert (head.split(" | ")[2], row.split(" | ")[2]) == ("Empty", "39")


def test_a_copy_is_told_apart_and_needs_its_predictions(submit, staves):
    entry = submit("mine", staves).entry
    copy = shutil.copytree(entry, entry.with_name("copy"))
    assert "mine (copy)" in harness.export("omr-encoding", format="latex")
    (copy / "predictions.jsonl").unlink()
    assert "copy" not in harness.export("omr-encoding", format="csv")


def test_an_export_never_replaces_an_entrys_file(submit, staves, snapshot):
    entry = submit("mine", staves).entry
    before = snapshot()
    with pytest.raises(harness.InputError, match="in an entry"):
        harness.export("omr-encoding", out=entry / "predictions.jsonl")
    assert snapshot() == before
