import json
import shutil
from pathlib import Path

import pytest

import harness
from harness.registry import get_task


@pytest.fixture
def submit(staves):
    def submit_with(name="mine", wrong="s00", **keywords):
        outputs = {**staves, wrong: "4c"}
        return harness.submit("omr-encoding", outputs, "corpus.jsonl", name=name, **keywords)

    return submit_with


def statuses(**keywords):
    return [check.status for check in harness.verify(**keywords)]


def test_an_entry_holds_its_record_and_no_local_path(submit, snapshot):
    entry = submit("My System", authors="A lab", training="untrained").entry
    assert entry.parts[:2] == ("submissions", "omr-encoding")
    assert entry.name == "my-system"
    names = sorted(path.name for path in entry.iterdir())
    assert names == ["counts.npz", "predictions.jsonl", "results.json", "submission.toml"]
    assert not any(bytes(Path.cwd()) in content for content in snapshot().values())


def test_show_gives_disclosures_and_trust(cli, submit):
    submit("[bold]mine", authors="A lab", training="other-data")
    shown = cli("show", "[bold]mine").out
    for phrase in ("[bold]mine", "A lab", "taken on trust", "trained on other data", "not stated"):
        assert phrase in shown


def test_repeating_is_harmless_and_files_are_reproducible(submit, snapshot):
    submit(authors="A lab")
    before = snapshot()
    submit(authors="A lab")
    submit()
    assert snapshot() == before
    shutil.rmtree("submissions")
    submit(authors="A lab")
    assert snapshot() == before


@pytest.mark.parametrize("change", [{"wrong": "s01"}, {"authors": "Others"}, {"name": "MINE"}])
def test_another_entry_is_replaced_only_when_asked(submit, snapshot, change):
    submit(authors="A lab")
    before = snapshot()
    with pytest.raises(harness.InputError, match="--overwrite"):
        submit(**change)
    assert snapshot() == before
    submit(**change, overwrite=True)
    assert snapshot() != before
    assert statuses() == ["verified"]


@pytest.mark.parametrize("name", ["", "..", "../up", "a/b", "a\\b", ".hidden", "a\nb", "x" * 101])
def test_a_name_cannot_leave_its_folder(submit, name):
    with pytest.raises(harness.InputError, match="name"):
        submit(name)
    assert not Path("submissions").exists()


def edit_score(entry):
    fields = json.loads((entry / "results.json").read_text())
    fields["metrics"]["ser"] -= 0.001
    (entry / "results.json").write_text(json.dumps(fields))


def edit_prediction(entry):
    path = entry / "predictions.jsonl"
    path.write_text(path.read_text().replace("*clefG2 9c", "*clefG2 9d"))


def break_counts(entry):
    (entry / "counts.npz").write_bytes(b"PK")


@pytest.mark.parametrize("tamper", [edit_score, edit_prediction, break_counts])
def test_verify_finds_drift_and_rescore_mends_it(cli, submit, tamper):
    entry = submit().entry
    (entry / "NOTES.md").write_text("mine")
    assert cli("verify").status == 0
    tamper(entry)
    assert (cli("verify").status, statuses()) == (1, ["drifted"])
    assert cli("rescore").status == 0
    assert statuses() == ["verified"]
    assert (entry / "NOTES.md").read_text() == "mine"


@pytest.mark.parametrize("name", ["results.json", "predictions.jsonl", "submission.toml"])
def test_a_damaged_entry_is_not_verified_and_others_are(submit, name):
    (submit("a").entry / name).unlink()
    submit("b")
    assert statuses() == ["not verified", "verified"]


def test_a_newer_format_is_refused_by_name(submit):
    (submit().entry / "submission.toml").write_text("format = 2\n")
    assert "Upgrade" in harness.verify()[0].detail


def test_verify_needs_the_very_dataset(cli, submit, write):
    submit()
    Path("corpus.jsonl").rename("moved.jsonl")
    lost = cli("verify")
    assert lost.status == 1
    assert "--dataset" in lost.out
    write("corpus.jsonl", Path("moved.jsonl").read_text().replace("2f", "2g"))
    assert statuses() == ["not verified"]
    assert statuses(dataset="moved.jsonl") == ["verified"]
    assert statuses() == ["verified"]


def test_rescore_after_the_tasks_version_rises(submit, monkeypatch):
    old = submit()
    task = get_task("omr-encoding")
    monkeypatch.setattr(task, "version", 2)
    monkeypatch.setattr(task, "content", lambda example: example.reference)
    assert statuses() == ["drifted"]
    assert [check.status for check in harness.rescore()] == ["rescored"]
    assert statuses() == ["verified"]
    assert "|v2|" in json.loads((old.entry / "results.json").read_text())["signature"]


def test_partial_entries_and_several_runs_verify(staves):
    some = dict(list(staves.items())[:7])
    harness.submit("omr-encoding", [some, some], "corpus.jsonl", name="a", missing="skip")
    harness.submit("omr-encoding", some, "corpus.jsonl", name="b", missing="empty")
    assert statuses() == ["verified", "verified"]


def test_remove_takes_one_entry_and_keeps_a_copy(cli, submit, snapshot):
    content = (submit("a").entry / "predictions.jsonl").read_bytes()
    submit("b")
    assert (harness.remove("a") / "predictions.jsonl").read_bytes() == content
    before = snapshot()
    for name in ("a", ".", "..", "submissions", "omr-encoding"):
        assert cli("remove", name).status == 2
    assert snapshot() == before
    assert statuses() == ["verified"]


def test_a_full_disk_leaves_the_old_entry(submit, snapshot, monkeypatch):
    submit()
    before = snapshot()

    def full(descriptor):
        raise OSError("No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match="No space"):
        submit(wrong="s01", overwrite=True)
    assert snapshot() == before


def test_a_kill_between_the_two_renames_is_undone(submit, snapshot):
    entry = submit().entry
    before = snapshot()
    shutil.copytree(entry, entry.with_name(".0123.partial"))
    entry.rename(entry.with_name(".mine.previous"))
    assert statuses() == ["verified"]
    assert snapshot() == before
