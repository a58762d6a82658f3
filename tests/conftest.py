import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import pytest
from hypothesis import settings

from harness.cli import main
from harness.running.devices import visible_gpus

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _isolated(tmp_path_factory, monkeypatch):
    """No test touches the user's cache or the checkout's store."""
    monkeypatch.setenv("HARNESS_CACHE", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.chdir(tmp_path_factory.mktemp("cwd"))


_REFERENCE_DATA = os.environ.get("HARNESS_REFERENCE_DATA")
_REFERENCE_PATH = Path(_REFERENCE_DATA).resolve() if _REFERENCE_DATA else None


@pytest.fixture(scope="session")
def reference_data():
    """Third-party data that the project may not ship."""
    if _REFERENCE_PATH is None:
        pytest.skip("set HARNESS_REFERENCE_DATA to the folder of third-party reference data")
    return _REFERENCE_PATH


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not visible_gpus():
        pytest.skip("needs a CUDA device")


class Finished(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Run a `harness` command in this process."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Finished(stopped.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def write():
    """Write text, bytes, or a list of rows as JSON Lines, and return the path."""

    def write_file(name, content):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, list):
            content = "".join(json.dumps(row) + "\n" for row in content)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file


@pytest.fixture
def snapshot():
    """Every file under a folder with its content, to show that a command changed nothing."""
    return lambda root="submissions": {
        path: path.read_bytes() for path in Path(root).rglob("*") if path.is_file()
    }


@pytest.fixture
def staves(write):
    """corpus.jsonl: 40 staves of 4 symbols, 2 to a page. Returns the references by id."""
    rows = [
        {
            "id": f"s{number:02}",
            "page": f"p{number // 2}",
            "agnostic": f"clef.G:L2 note.quarter_up:L{number} note.half_up:S1 verticalLine:L1",
            "kern": f"*clefG2 {number + 1}c 2f =",
        }
        for number in range(40)
    ]
    write("corpus.jsonl", rows)
    return {row["id"]: row["kern"] for row in rows}


@pytest.fixture
def server():
    """A web server on 127.0.0.1. It serves `files`, by path, and lists its `requests`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path = unquote(self.path)
            host.requests.append(path)
            body = host.files.get(path)
            self.send_response(404 if body is None else 200)
            self.send_header("Content-Length", str(len(body or b"") + host.bytes_withheld))
            self.end_headers()
            self.wfile.write(body or b"")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as host:
        host.files, host.requests, host.bytes_withheld = {}, [], 0
        host.url = f"http://127.0.0.1:{host.server_port}"
        threading.Thread(target=host.serve_forever, args=[0.01], daemon=True).start()
        yield host
        host.shutdown()
