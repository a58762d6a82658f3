"""The system's side of the conversation with the harness: requests in, replies out."""

import platform
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from ..errors import HarnessError, InputError
from ..memory import collector_paused
from ..protocol import Course
from ..registry import get_task
from .seeds import seed_generators
from .system import Job, Pair, System

Message = dict[str, Any]


class Server:
    """Every request is answered last by `done`, or by `fault` where the system cannot go on."""

    def __init__(self, find_target: Callable[[Message], object]) -> None:
        self._find_target = find_target
        self._course: Course | None = None

    def handle(self, request: Message) -> Iterator[Message]:
        try:
            if "predict" in request:
                yield from self._predict(request["predict"])
                yield {"done": {}}
            elif "fit" in request:
                yield {"done": self._fit(request)}
            elif "set_up" in request:
                yield {"done": self._set_up(request["set_up"])}
            else:
                yield {"done": self._start(request["start"])}
        except HarnessError as error:
            yield {"fault": str(error), "bad_input": isinstance(error, InputError)}
        except (Exception, SystemExit) as error:
            yield {"fault": _described(error), "bad_input": False}

    def _start(self, start: Message) -> Message:
        self._task = get_task(start["task"])
        self._items = TypeAdapter(self._task.item_type)
        checked = self._task.check_options(start["protocol"], "protocol")
        self._protocol = self._task.with_defaults(checked, "protocol")
        seed_generators(start["seed"])
        target = self._find_target(start)
        self._device, torch = start["device"], sys.modules.get("torch")
        if self._device != "cpu" and torch and not torch.cuda.is_available():
            if start["device_was_asked_for"]:
                raise InputError("A GPU was asked for, but the installed torch cannot use one.")
            self._device = "cpu"
        self._system = System(target, start["settings"], self._device)
        settings = {"all": self._system.settings, "changed": self._system.changed_settings}
        return {"learns": self._system.learns, **to_jsonable_python(settings, fallback=_named)}

    def _set_up(self, seed: int) -> Message:
        self._system.set_up(seed)
        return {
            "batches": self._system.batches,
            "batch_size": self._system.batch_size,
            "device": self._device,
            "details": to_jsonable_python(self._system.details, fallback=_named),
            "versions": _library_versions(),
        }

    @collector_paused()
    def _pairs(self, examples: Sequence[Message]) -> dict[str, list[Pair]]:
        parts: dict[str, list[Pair]] = {"train": [], "validation": []}
        for example in examples:
            item = self._items.validate_python(example)
            parts[example["split"]].append(Pair(item, example["reference"]))
        return parts

    def _fit(self, request: Message) -> Message:
        parts = self._pairs(request.pop("fit"))
        system, seed, reply = self._system, request["seed"], {}
        if self._course is None:
            system.checkpoints = Path(request["checkpoints"])
        if request["budget"] is None:
            system.fit(parts["train"], parts["validation"], seed)
        else:
            if self._course is None:
                system.enrol()
                self._course = self._task.course(system, parts["train"], self._protocol, seed)
            progress = self._course.advance(request["budget"])
            reply["progress"] = {"spent": progress.spent, **progress.details}
        resumed, system.resumed_seconds = system.resumed_seconds, 0.0
        fields = {**reply, "details": system.details, "resumed_seconds": resumed}
        return dict(to_jsonable_python(fields, fallback=_named))

    def _predict(self, lines: Sequence[Message]) -> Iterator[Message]:
        jobs = [Job(self._items.validate_python(line), line["run"], line["seed"]) for line in lines]
        numbers = {job: number for number, job in enumerate(jobs)}
        for batch in self._batches(jobs):
            waiting, failure = dict.fromkeys(batch), "The system gave no output for it."
            try:
                for job, value in self._system.outputs(batch):
                    output = self._task.dump_output(self._task.parse_output(value))
                    del waiting[job]
                    yield {"job": numbers[job], "prediction": output}
            except (Exception, SystemExit) as error:
                failure = _described(error)
            for job in waiting:
                yield {"job": numbers[job], "error": failure}

    def _batches(self, jobs: Sequence[Job]) -> list[list[Job]]:
        """`batch_size` counts items. All runs of an item stay together, to share work."""
        if not self._system.batches:
            return [[job] for job in jobs]
        items = [list(runs) for _, runs in groupby(jobs, key=lambda job: job.item.id)]
        size = self._system.batch_size
        return [
            [job for runs in items[start : start + size] for job in runs]
            for start in range(0, len(items), size)
        ]


def _library_versions() -> dict[str, str]:
    """Of Python, and of the imported packages that state one."""
    versions = {
        name: version
        for name, module in sorted(sys.modules.copy().items())
        if "." not in name and name not in sys.stdlib_module_names and not name.startswith("_")
        if isinstance(version := getattr(module, "__dict__", {}).get("__version__"), str)
    }
    return {"python": platform.python_version(), **versions}


def _named(value: object) -> str:
    return getattr(value, "__name__", type(value).__name__)


def _described(error: BaseException) -> str:
    """The traceback from the system's first frame on."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__name__", "").startswith(
        (f"{__package__}.", "importlib.", "_frozen_importlib")
    ):
        frames = frames.tb_next
    text = "".join(traceback.format_exception(type(error), error, frames, limit=-20))
    return text.encode(errors="replace").decode().rstrip()
