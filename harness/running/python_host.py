"""Hosts for a Python system: in a worker process, or in this one for an object in memory."""

import random
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy.random
from pydantic_core import from_json, to_json

from ..dataset import content_digest
from ..errors import HarnessError, InputError
from .checkpoints import checkpoint_folder
from .devices import Device
from .events import Answer, Event, Fact, Failure
from .jobs import JobLine, Lesson
from .recipe import Recipe
from .seeds import derive_seed
from .server import Message, Server
from .workspace import Workspace


@dataclass(frozen=True)
class Traits:
    learns: bool
    settings: dict[str, Any]
    changed_settings: dict[str, Any]


class _BrokenError(Exception):
    """The process died, or passed a time limit."""


class _PythonHost(ABC):
    stays_loaded = True
    batch_size = 1

    def __init__(self, recipe: Recipe, device: Device) -> None:
        self._recipe, self._device = recipe, device
        self._started = False
        self._ready_for: str | None = None
        self._unreported: list[Event] = []
        self._lesson: Lesson | None = None
        self._training_seconds = 0.0
        self._code: dict[str, str | None] = {}

    @abstractmethod
    def _exchange(self, request: Iterable[bytes], limit: float) -> Iterator[list[Message]]:
        """Send a request, and yield replies up to its last. `limit` is for each silence."""

    @abstractmethod
    def _printed(self) -> str:
        """What the system has printed since the request."""

    def _private_folder(self) -> tuple[Path, Path] | None:
        """Make one for the fold in hand, and return its root and its working folder."""
        return None

    def _memory_news(self) -> list[Event]:
        return []

    def close(self, patience: float) -> None:
        self._started, self._ready_for, self._lesson, self._code = False, None, None, {}

    def inspect(self) -> Traits:
        """Import the system and check its settings, without setting it up."""
        self._unreported = [event for events in self._start() for event in events]
        return self._traits

    def attempt(self, lesson: Lesson | None, jobs: Sequence[JobLine]) -> Iterator[list[Event]]:
        if self._ready_for != (key := lesson.key if lesson else ""):
            if not self._goes_on_to(lesson):
                yield from self._prepare(lesson)
            if lesson:
                yield from self._teach(lesson)
            self._ready_for = key
        request = _request(
            "predict", [job.line for job in jobs], [p for j in jobs for p in j.inputs]
        )
        # A batch system works on every run of `batch_size` items at once.
        runs = len({job.run for job in jobs})
        in_hand = runs * self.batch_size if self._takes_batches else 1
        limit = self._recipe.limits.item * min(in_hand, len(jobs))
        waiting, since = dict(enumerate(jobs)), time.perf_counter()
        try:
            for replies in self._exchange(request, limit):
                for fault in (reply for reply in replies if "fault" in reply):
                    raise self._error("go on", fault)
                answered = [reply for reply in replies if "job" in reply]
                seconds = (time.perf_counter() - since) / max(1, len(answered))
                since = time.perf_counter() if answered else since
                yield self._facts(replies) + [
                    self._event(waiting.pop(reply["job"]), reply, seconds) for reply in answered
                ]
        except _BrokenError as error:
            log = f"{self._printed()}\n{error}".strip()
            self.close(0)
            yield [Failure(job.key, log, True) for job in list(waiting.values())[:in_hand]]

    def _facts(self, replies: Sequence[Message]) -> list[Event]:
        read = [reply for reply in replies if "files" in reply]
        for reply in read:
            self._code.update(reply["files"])
        return [*map(Fact, read), *self._memory_news()]

    def _goes_on_to(self, lesson: Lesson | None) -> bool:
        """Whether it is a later step of the course that the process is taking."""
        if lesson is None or self._lesson is None or lesson.course != self._lesson.course:
            return False
        return (lesson.active_budget or 0) > (self._lesson.active_budget or 0)

    def _event(self, job: JobLine, reply: Message, seconds: float) -> Event:
        if "error" in reply:
            return Failure(job.key, f"{self._printed()}\n{reply['error']}".strip(), False)
        return Answer(job.key, reply["prediction"], seconds)

    def _start(self) -> Iterator[list[Event]]:
        recipe, began = self._recipe, time.perf_counter()
        start = {
            "task": recipe.task,
            "module": recipe.module,
            "file": recipe.file,
            "code_folders": recipe.code_folders,
            "packed": recipe.packed,
            "settings": recipe.settings,
            "protocol": recipe.protocol,
            "seed": derive_seed(recipe.seed, "start"),
            "device": self._device.name,
            "device_was_asked_for": self._device.was_asked_for,
        }
        request = [to_json({"start": start})]
        reply = yield from self._require("start", request, recipe.limits.start)
        self._traits = Traits(reply["learns"], reply["all"], reply["changed"])
        self._started, self._start_seconds = True, time.perf_counter() - began

    def _prepare(self, lesson: Lesson | None) -> Iterator[list[Event]]:
        """A system that has learnt one fold is never reused: that data is another fold's test."""
        if self._ready_for is not None:
            self.close(2)
        yield self._unreported
        self._unreported = []
        if not self._started:
            yield from self._start()
        limits, began = self._recipe.limits, time.perf_counter()
        seed = lesson.seed if lesson else derive_seed(self._recipe.seed, "set up")
        folder = lesson and self._private_folder()
        set_up = {"set_up": seed, "private_folder": folder, "run_began": self._recipe.began}
        reply = yield from self._require("start", [to_json(set_up)], limits.start)
        self.batch_size, self._takes_batches = reply["batch_size"], reply["batches"]
        seconds = self._start_seconds + time.perf_counter() - began
        hardware = self._device.hardware(reply["device"])
        described = {key: reply[key] for key in ("versions", "details")}
        yield [Fact({"hardware": hardware, "setup": seconds, **described})]
        self._training_seconds = 0.0

    def _teach(self, lesson: Lesson) -> Iterator[list[Event]]:
        # A checkpoint is of no use once the code that wrote it has changed.
        code = content_digest(sorted(read for read in self._code.items() if read[1]))[:16]
        request = _request(
            "fit",
            lesson.lines(),
            lesson.inputs,
            seed=lesson.seed,
            budget=lesson.active_budget,
            checkpoints=checkpoint_folder(self._recipe.generation, lesson.course, code),
        )
        began, self._lesson = time.perf_counter(), lesson
        reply = yield from self._require("learn", request, self._recipe.limits.fit)
        self._training_seconds += time.perf_counter() - began + reply.pop("resumed_seconds")
        yield [Fact({"lesson": lesson.key, "training": self._training_seconds, **reply})]

    def _require(
        self, doing: str, request: Iterable[bytes], limit: float
    ) -> Generator[list[Event], None, Message]:
        """A step without which no item can be answered."""
        last: Message = {}
        try:
            for replies in self._exchange(request, limit):
                last = replies[-1] if replies else last
                yield self._facts(replies)
        except _BrokenError as error:
            last = {"fault": str(error), "bad_input": False}
        if "fault" in last:
            raise self._error(doing, last)
        return dict(last["done"])

    def _error(self, doing: str, fault: Message) -> HarnessError:
        if fault["bad_input"]:
            return InputError(fault["fault"])
        log = f"{self._printed()}\n{fault['fault']}".strip()
        return HarnessError(f"The system could not {doing}:\n{log}")


class WorkerHost(_PythonHost):
    def __init__(self, recipe: Recipe, device: Device, log: Path) -> None:
        super().__init__(recipe, device)
        self._workspace = Workspace(recipe.folder, device, log)

    def close(self, patience: float) -> None:
        super().close(patience)
        self._workspace.close(patience)

    def _private_folder(self) -> tuple[Path, Path]:
        folder = self._workspace.make_private()
        return folder.root, folder.path

    def _memory_news(self) -> list[Event]:
        return self._workspace.memory_news(self._lesson)

    def _printed(self) -> str:
        return process.log_since_mark() if (process := self._workspace.process) else ""

    def _exchange(self, request: Iterable[bytes], limit: float) -> Iterator[list[Message]]:
        if (process := self._workspace.process) is None:
            arguments = [sys.executable, "-P", "-X", "faulthandler", "-m", f"{__package__}.worker"]
            process = self._workspace.start(arguments, {"PYTHONHASHSEED": "0"})
        process.mark_log()
        process.send(chain(request, [b"\n"]))
        deadline = time.monotonic() + limit
        while (lines := process.receive()) is not None:
            replies = list(_parsed(lines))
            if not replies and time.monotonic() > deadline:
                raise _BrokenError(f"It timed out, after its time limit of {limit:g} s.")
            yield replies
            if replies:
                if "done" in replies[-1] or "fault" in replies[-1]:
                    return
                deadline = time.monotonic() + limit
        raise _BrokenError(process.how_it_ended())


class InMemoryHost(_PythonHost):
    """For an object that does not learn. It has no time limits and no protection from crashes."""

    def __init__(self, recipe: Recipe, device: Device, target: object) -> None:
        super().__init__(recipe, device)
        self._server = Server(lambda start: target)
        self._random_states = random.getstate(), numpy.random.get_state()

    def close(self, patience: float) -> None:
        super().close(patience)
        random.setstate(self._random_states[0])
        numpy.random.set_state(self._random_states[1])

    def _printed(self) -> str:
        return ""

    def _exchange(self, request: Iterable[bytes], limit: float) -> Iterator[list[Message]]:
        return ([reply] for reply in self._server.handle(from_json(b"".join(request))))


def _request(
    kind: str, lines: Iterable[bytes], inputs: Sequence[str], **more: object
) -> Iterator[bytes]:
    """One JSON object, in pieces: a whole lesson would be another copy of the corpus."""
    yield b'%b,"%b":[' % (to_json({"inputs": inputs, **more})[:-1], kind.encode())
    for number, line in enumerate(lines):
        yield b"," + line if number else line
    yield b"]}"


def _parsed(lines: Sequence[bytes]) -> Iterator[Message]:
    for line in lines:
        try:
            yield from_json(line)
        except ValueError:  # cut short by a crash, or printed while Python was starting
            continue
