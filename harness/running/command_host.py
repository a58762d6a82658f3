"""The host for any program that reads and writes JSON Lines."""

import time
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from ..files.tables import normal_label
from ..registry import get_task
from .devices import Device
from .events import Answer, Event, Fact, Failure
from .jobs import JobLine, Lesson
from .process import Process
from .recipe import Recipe
from .workspace import Workspace


class CommandHost:
    """Each attempt is one process. Its input is closed at once, so it may read all of it first."""

    stays_loaded = False
    batch_size = 1

    def __init__(self, recipe: Recipe, device: Device, log: Path) -> None:
        self._recipe, self._device = recipe, device
        self._task = get_task(recipe.task)
        self._workspace = Workspace(recipe.folder, device, log)

    def close(self, patience: float) -> None:
        self._workspace.close(patience)

    def attempt(self, lesson: Lesson | None, jobs: Sequence[JobLine]) -> Iterator[list[Event]]:
        process, limits = self._start(lesson, jobs), self._recipe.limits
        yield [Fact({"hardware": self._device.hardware(self._device.name)})]
        waiting: dict[str, dict[int, JobLine]] = {}
        for job in jobs:
            waiting.setdefault(job.id, {})[job.run] = job
        limit = limits.item + limits.start + (limits.fit if lesson else 0)
        since = time.perf_counter()
        while waiting and (lines := process.receive()) is not None:
            replies = [found for line in lines if (found := _reply(line, waiting, process))]
            elapsed = time.perf_counter() - since
            if replies:
                since, limit = time.perf_counter(), limits.item
            elif elapsed > limit:
                cause = f"It timed out, after its time limit of {limit:g} s."
                break
            yield self._workspace.memory_news(lesson) + [
                self._event(job, reply, elapsed / len(replies)) for job, reply in replies
            ]
        else:
            cause = f"{process.how_it_ended()} It gave no answer for this item." if waiting else ""
        log = f"{process.log_since_mark()}\n{cause}".strip()
        self.close(0 if waiting else 5)
        if waiting:
            in_hand = next(iter(next(iter(waiting.values())).values()))
            yield [Failure(in_hand.key, log, True)]

    def _start(self, lesson: Lesson | None, jobs: Sequence[JobLine]) -> Process:
        environment = {"PYTHONDONTWRITEBYTECODE": "1"}
        if lesson:
            self._workspace.make_private()
            environment["HARNESS_SEED"] = str(lesson.seed)
        process = self._workspace.start(self._recipe.command, environment)
        lines = chain(lesson.lines() if lesson else (), (job.line for job in jobs))
        process.send(line + b"\n" for line in lines)
        process.close_input()
        return process

    def _event(self, job: JobLine, reply: dict[str, Any], seconds: float) -> Event:
        if reply.get("error") or "prediction" not in reply:
            return Failure(job.key, str(reply["error"]), False)
        try:
            output = self._task.parse_output(reply["prediction"])
        except ValueError as error:
            return Failure(job.key, f"Its answer was refused: {error}.", False)
        return Answer(job.key, self._task.dump_output(output), seconds)


def _reply(
    line: bytes, waiting: dict[str, dict[int, JobLine]], process: Process
) -> tuple[JobLine, dict[str, Any]] | None:
    """Take the job that a line answers off the list. Any other line is the program's own talk."""
    try:
        reply = from_json(line[line.index(b"{") :])  # after any progress text without a line end
        id_ = normal_label(reply["id"])
        if {"prediction", "error"}.isdisjoint(reply):
            raise KeyError(id_)
        runs = waiting[id_]
        job = runs.pop(reply.get("run", next(iter(runs))))
    except (ValueError, KeyError, TypeError):
        process.add_to_log(line)
        return None
    if not runs:
        del waiting[id_]
    return job, reply
