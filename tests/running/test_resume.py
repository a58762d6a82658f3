import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path

import pytest

import harness

RUN = "-m harness run --task omr-encoding --dataset corpus.jsonl --system system.py"


def start(arguments):
    return subprocess.Popen([sys.executable, *arguments.split()], stdout=subprocess.DEVNULL)


def test_workers_and_limits_do_not_change_predictions_but_seeds_do(
    run, random_system, stored, calls
):
    one = stored(run(runs=2), raw=True)
    assert one[0] != one[1]
    Path("calls.log").unlink()
    two = run(runs=2, devices="cpu,cpu", fresh=True, settings={"pause": 0.03})
    assert stored(two, raw=True) == one
    assert len({pid for _, pid in calls()}) == 2
    assert len(set(map(tuple, calls()))) == 40  # both runs of an item went to one worker
    assert one[0].startswith(stored(run(limit=5, fresh=True), raw=True)[0])
    assert stored(run(seed=1), raw=True)[0] not in one


def test_twenty_kills_change_nothing(run, random_system, stored, calls, eventually):
    expected = stored(run(runs=5, name="whole"), raw=True)
    Path("calls.log").unlink()
    arguments, moments = f"{RUN} --runs 5 --set pause=0.01 --name killed", random.Random(0)
    for _ in range(20):
        with start(arguments) as running:
            target = len(calls()) + moments.randrange(8)
            eventually(lambda: len(calls()) >= target or running.poll() is not None)  # noqa: B023
            time.sleep(moments.uniform(0, 0.02))
            running.kill()
    assert 20 < len(calls()) < 200
    assert stored(run(runs=5, settings={"pause": 0.01}, name="killed"), raw=True) == expected
    assert len(calls()) < 300


def test_a_cached_run_keeps_the_time_that_the_work_took(run, random_system, calls, snapshot):
    first = run(settings={"pause": 0.01})
    before = snapshot()
    run(settings={"pause": 0.01})
    assert snapshot() == before
    assert run(settings={"pause": 0.01}, name="again").provenance == first.provenance
    assert first.provenance.predicting_seconds >= 0.4
    assert len(calls()) == 40


def test_only_changed_inputs_are_run_again(run, random_system, write, calls):
    run()
    write("corpus.jsonl", Path("corpus.jsonl").read_text().replace(":L7 ", ":L70 "))
    run()
    assert [id_ for id_, _ in calls()[40:]] == ["s07"]


def test_changed_training_data_is_learnt_again(run, write, stored):
    source = "def fit(train): global N; N = sum('2g' in r for _, r in train)\n"
    source += "def predict(item): return str(N)"
    assert set(stored(run(source, fold_count=3)).values()) == {"0"}
    write("corpus.jsonl", Path("corpus.jsonl").read_text().replace(" 7c 2f", " 7c 2g"))
    assert set(stored(run(fold_count=3)).values()) == {"0", "1"}


READERS = {
    "mapped.dat": "T = open('mapped.dat', 'r+').read()\ndef predict(item): return T[5:7]",
    "child.json": "import os\nT = os.popen('cat chi*').read()\ndef predict(item): return T[5:7]",
    "helper.py": "import subprocess, sys\nC = 'import helper; print(helper.A, end=str())'\n"
    "T = subprocess.check_output([sys.executable, '-Bc', C], text=True)\n"
    "def predict(item): return T",
    "lib/notes.py": "import sys; sys.path.append('lib')\n"
    "def predict(item): import notes; return notes.A",
    "table.dat": "def predict(item): return open('table.dat').read()[5:7]",
    "tool.cfg": "import subprocess\nT = subprocess.check_output(['cat', 'tool.cfg'], text=True)\n"
    "def predict(item): return T[5:7]",
    "model.safetensors": "import os\nT = os.popen('cat model.*').read()\n"
    "def predict(item): return T[5:7]",
}


@pytest.mark.parametrize("name", READERS)
def test_an_edited_dependency_never_gets_old_outputs(run, write, stored, name):
    for note in ("4c", "4d"):
        os.utime(write(name, f"A = '{note}'"), (1e9, 1e9))
        assert set(stored(run(READERS[name], overwrite=True)).values()) == {note}


def test_a_new_checkpoint_never_gets_old_outputs(run, write, stored):
    source = "import glob\ndef predict(item): return max(glob.glob('ckpt/*.pt'))"
    for name in ("ckpt/1.pt", "ckpt/2.pt"):
        write(name, "")
        assert set(stored(run(source, overwrite=True)).values()) == {name}


def test_a_command_is_run_again_when_a_file_near_it_changes(run, write, stored, calls):
    write("s.sh", 'echo >> calls.log; sed "s/}$/,\\"prediction\\":\\"$(cat data/note.dat)\\"}/"')
    for note, starts in (("4c", 1), ("4c", 1), ("4d", 2)):
        os.utime(write("data/note.dat", note), (1e9, 1e9))
        assert set(stored(run(command="sh s.sh", overwrite=True)).values()) == {note}
        assert len(calls()) == starts


def test_a_torn_last_line_in_the_cache_costs_one_item(run, random_system, stored, calls):
    expected = stored(run(), raw=True)
    (journal,) = Path(os.environ["HARNESS_CACHE"]).glob("runs/*/*.jsonl")
    journal.write_bytes(journal.read_bytes().rpartition(b'e",')[0])
    assert stored(run(name="again"), raw=True) == expected
    assert len(calls()) == 41


def test_two_runs_and_a_submit_at_once_all_land(write, random_system, staves):
    write("out.jsonl", [{"id": id_, "prediction": text} for id_, text in staves.items()])
    submit = "-m harness submit --task omr-encoding --dataset corpus.jsonl out.jsonl --name c"
    commands = [start(arguments) for arguments in (f"{RUN} --name a", f"{RUN} --name b", submit)]
    assert [command.wait() for command in commands] == [0, 0, 0]
    assert [check.status for check in harness.verify()] == ["verified"] * 3
    a, b = (
        json.loads(path.read_text()) for path in Path().glob("submissions/*/*/[ab]/results.json")
    )
    assert a["metrics"] == b["metrics"]
