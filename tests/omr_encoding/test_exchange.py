import json
from pathlib import Path

import pytest

WHERE = ("--task", "omr-encoding", "--dataset", "corpus.jsonl")


def lines(path):
    return Path(path).read_text().splitlines()


@pytest.fixture
def folds(cli, staves):
    """The export in out/, and for each fold its outputs by id, with one error in all."""
    assert cli("data", "inputs", *WHERE, "--out", "out").status == 0
    outputs = {**staves, "s07": "*clefG2 8c 2f"}
    return [{id_: outputs[id_] for id_ in lines(f"out/fold-{n}/test.ids")} for n in range(10)]


def text(outputs):
    return "".join(f"{output}\n" for output in outputs.values())


def test_a_fold_holds_no_reference_of_its_test_staves(staves, folds):
    for number, fold in enumerate(folds):
        folder = Path(f"out/fold-{number}")
        everything = "\n".join(path.read_text() for path in folder.iterdir())
        assert not any(staves[id_] in everything for id_ in fold)
        for part in ("train", "valid"):
            assert lines(folder / f"{part}.kern") == [
                staves[i] for i in lines(folder / f"{part}.ids")
            ]
    assert sorted(id_ for fold in folds for id_ in fold) == sorted(staves)


def fairseq_log(outputs):
    numbered = reversed(list(enumerate(outputs.values())))
    return "".join(f"S-{n}\tx\nH-{n}\t-0.1\t{output}\nP-{n}\t-1\n" for n, output in numbered)


RETURNS = {
    "beside the export": lambda n, fold: {f"out/fold-{n}/test.out": text(fold)},
    "named test.kern": lambda n, fold: {f"out/fold-{n}/test.kern": text(fold)[:-1]},
    "with a log": lambda n, fold: {f"out/fold-{n}/hyp": text(fold), f"out/fold-{n}/a.log": "x"},
    "with a config": lambda n, fold: {f"out/fold-{n}.txt": text(fold), "out/run.json": '{"a": 1}'},
    "named by fold": lambda n, fold: {f"out/Fold_0{n}.txt": text(fold).replace("\n", "\r\n")},
    "from fairseq": lambda n, fold: {f"out/fold-{n}/generate-test.txt": fairseq_log(fold)},
    "a file a staff": lambda n, fold: {f"out/fold-{n}/{i}.krn": o for i, o in fold.items()},
    "by id": lambda n, fold: {
        f"out/fold-{n}/p.jsonl": [{"id": i, "prediction": o} for i, o in fold.items()]
    },
}


@pytest.mark.parametrize("form", RETURNS)
def test_the_folds_come_back_as_one_run(cli, write, folds, form):
    for number, fold in enumerate(folds):
        for name, content in RETURNS[form](number, fold).items():
            write(name, content)
    result = cli("score", *WHERE, "out", "--json").json
    assert (result["metrics"]["ser"], result["runs"], result["items"]) == (100 / 160, 1, 40)


def test_one_file_in_export_order_needs_the_right_line_count(cli, write, folds):
    joined = "".join(map(text, folds))
    assert cli("score", *WHERE, write("all.txt", joined), "--json").json["metrics"]["ser"] == 0.625
    for content, count in ((joined + "\n", 41), (joined.partition("\n")[2], 39)):
        refused = cli("score", *WHERE, write("all.txt", content), "--missing", "empty")
        assert refused.status == 2
        assert f"has {count} lines, but the export has 40" in refused.err


def test_an_empty_line_is_an_output_and_moses_escapes_are_undone(cli, write):
    write("corpus.jsonl", [{"id": n, "agnostic": "x", "kern": "[4c 4c]"} for n in range(2)])
    outputs = write("o.txt", "\n&#91;4c 4c&#93;\n")
    assert cli("score", *WHERE, outputs, "--json").json["metrics"]["ser"] == 50


def test_two_candidates_in_a_fold_are_not_guessed_between(cli, write, folds):
    for name in ("a.txt", "b.txt"):
        write(f"out/fold-0/{name}", text(folds[0]))
    assert "several files" in cli("score", *WHERE, "out", "--missing", "skip").err


def test_exporting_again_changes_nothing_and_overwrites_nothing(cli, write, snapshot, folds):
    write("out/fold-0/test.out", "mine")
    before = snapshot("out")
    assert cli("data", "inputs", *WHERE, "--out", "out").status == 0
    assert cli("data", "inputs", *WHERE, "--out", "out", "--contextual").status == 2
    assert snapshot("out") == before
    assert cli("data", "inputs", *WHERE, "--out", "context", "--contextual").status == 0
    assert "note.half_up@clef.G:L2:S1" in lines("context/fold-0/test.agnostic")[0]


def test_a_submitted_entry_states_its_training(cli, write, folds):
    outputs = write("all.txt", "".join(map(text, folds)))
    stored = cli("submit", *WHERE, outputs, "--name", "moses", "--training", "cross-validated")
    assert "taken on trust" in stored.out
    shown = json.loads(cli("show", "moses", "--json").out)
    assert shown["submission"]["disclosures"]["training"] == "cross-validated"
