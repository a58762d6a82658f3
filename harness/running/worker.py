"""The process in which a Python system runs."""

import os
import sys
import time
from collections.abc import Container, Sequence
from importlib import import_module
from pathlib import Path
from typing import BinaryIO

from pydantic_core import from_json, to_json

from .server import Message, Server
from .system import import_file, system_in, unpacked
from .watch import Watch

_MODULE_ENDS = (".py", "/__init__.py")
_CLOCK_TICK = 0.02  # files' times lag the clock
_LEAK = (
    "One fold read {}, which was written during an earlier one, whose training data is its test "
    "data. Delete the file. Save checkpoints in the working folder, which is each fold's own."
)


def _private_streams() -> tuple[BinaryIO, BinaryIO]:
    """Move the conversation off descriptors 0 and 1, so that the system cannot disturb it."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return requests, replies


def _find_target(start: Message) -> object:
    if start["packed"]:
        return unpacked(start["packed"])
    file = start["file"]
    return system_in(import_file(Path(file)) if file else import_module(start["module"]))


def _own_modules(files: Container[str], folders: Sequence[str]) -> list[str]:
    """Those of the files that were imported from the folders of the user's code."""
    names = [name.replace(".", "/") + end for name in sys.modules.copy() for end in _MODULE_ENDS]
    return [path for folder in folders for name in names if (path := f"{folder}/{name}") in files]


def main() -> None:
    requests, replies = _private_streams()
    # Compiled files go by whole seconds, so a quick edit could run as the old code.
    sys.dont_write_bytecode = True
    watch, server = Watch(), Server(_find_target)
    was_blind, folders = False, []
    for request in map(from_json, requests):
        if start := request.get("start"):
            folders = start["code_folders"]
        watch.ignore(request.get("inputs", ()))
        if private := request.get("private_folder"):
            watch.private_root, os.environ["PWD"] = private
            watch.earlier_folds = request["run_began"], time.time() - _CLOCK_TICK
            os.chdir(private[1])
        for reply in server.handle(request):
            if (files := watch.news()) or watch.is_blind != was_blind:
                was_blind = watch.is_blind
                own = _own_modules(files, folders)
                read = {"files": files, "blind": was_blind, "own_modules": own}
                replies.write(to_json(read) + b"\n")
            if watch.leak:
                reply = {"fault": _LEAK.format(watch.leak), "bad_input": True}
            replies.write(to_json(reply) + b"\n")
            replies.flush()


if __name__ == "__main__":
    main()
