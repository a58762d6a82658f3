import gzip
import io
import json
import zipfile
from pathlib import Path

import pytest

import harness
from harness.errors import InputError
from harness.leaderboard import uploads
from harness.leaderboard.uploads import Upload, score_uploads


@pytest.fixture
def corpus(staves):
    return harness.load_dataset("omr-encoding", "corpus.jsonl")


def table(outputs):
    return "\n".join(json.dumps({"id": i, "prediction": p}) for i, p in outputs.items()).encode()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return Upload("outputs.zip", buffer.getvalue())


def test_every_form_scores_as_the_command_line_does(corpus, staves):
    outputs = staves | {"s03": "4c"}
    expected = harness.score("omr-encoding", outputs, corpus).metrics
    files = {f"{id_}.krn": text.encode() for id_, text in outputs.items()}
    for given in (
        [Upload("out.jsonl", table(outputs))],
        [Upload("out.jsonl.gz", gzip.compress(table(outputs)))],
        [Upload(*file) for file in files.items()],
        [zipped(files)],
    ):
        assert score_uploads(given, corpus)[0].result.metrics == expected


def test_files_of_one_name_can_be_runs(corpus, staves):
    given = [Upload("out.jsonl", table(staves))] * 2
    assert score_uploads(given, corpus, one_run_each=True)[0].result.runs == 2
    with pytest.raises(InputError, match="twice"):
        score_uploads(given, corpus)


def test_warnings_reach_the_visitor(corpus, staves):
    _, warnings = score_uploads([Upload("a.jsonl", table(dict.fromkeys(staves, "la")))], corpus)
    assert "occur in no reference" in warnings[0]


def test_messages_name_the_upload_and_no_folder_of_the_server(corpus):
    with pytest.raises(InputError, match=r"^upload.out\.jsonl, line 1"):
        score_uploads([Upload("out.jsonl", b"{")], corpus)


@pytest.mark.parametrize(
    "name", ["../a.jsonl", "/a.jsonl", "..\\a", "C:a", "..", "", "a\0", "a" * 300]
)
def test_a_file_name_cannot_leave_its_folder(name, corpus, staves):
    with pytest.raises(InputError, match="cannot name"):
        score_uploads([Upload(name, table(staves))], corpus)


def test_zip_members_are_neither_unpacked_nor_run(corpus, staves):
    members = {
        "../escaped.krn": "",
        "system.py": "open('ran', 'w')",
        "out.jsonl": table(staves),
    }
    before = set(Path().iterdir())
    assert score_uploads([zipped(members)], corpus)[0].result.metrics["ser"] == 0
    assert set(Path().iterdir()) == before


@pytest.mark.parametrize(
    ("given", "refusal"),
    [
        ([Upload(f"{n}.krn", b"") for n in range(201)], "too many files"),
        ([Upload("a.txt", bytes(600_000)), Upload("b.txt", bytes(600_000))], "is too large\\."),
        ([zipped({f"{n}.krn": "" for n in range(11)})], "too many files in zips"),
        ([zipped({"a.jsonl": bytes(3 << 20)})], "once unpacked"),
        ([zipped({f"{n}.txt.gz": gzip.compress(bytes(1 << 20)) for n in "abc"})], "once unpacked"),
        ([zipped({"a.jsonl": ""}, zipfile.ZIP_BZIP2)], "unusual compression"),
        ([Upload("a.zip", b"text")], "no zip"),
        ([Upload("a.tar.gz", b"")], "Upload a zip"),
        ([zipped({}), Upload("a.txt", b"")], "one zip alone"),
    ],
)
def test_uploads_beyond_the_limits_are_refused(given, refusal, corpus, monkeypatch):
    for name, limit in {"UPLOAD_MB": 1, "UNPACKED_MB": 2, "ZIP_MEMBERS": 10}.items():
        monkeypatch.setattr(uploads, f"MOST_{name}", limit)
    with pytest.raises(InputError, match=refusal):
        score_uploads(given, corpus)
