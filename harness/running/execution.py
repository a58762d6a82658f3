"""One system on one dataset: from its recipe to its outputs and their provenance."""

import contextlib
import os
import platform
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple, Self

from ..cache import cache_path
from ..dataset import Dataset, Example, content_digest
from ..errors import InputError, counted, missing_extra
from ..folds import in_folds
from ..memory import collector_paused
from ..messages import log, progress_bar
from ..predictions import Outputs
from ..protocol import BudgetLike
from ..result import Provenance
from ..submission import SystemSpec
from ..task import AnyTask, Options
from .checkpoints import discard_checkpoints, generation
from .devices import Device, DevicesLike, choose_devices, workers_in_memory
from .events import Fact, Host
from .hosts import local_host
from .jobs import Stage, plan, plan_lessons
from .journal import Journal
from .provenance import DISTRIBUTION, provenance_of
from .python_host import InMemoryHost, Traits, WorkerHost
from .recipe import Limits, Recipe, builtin_system
from .scheduler import Scheduler
from .surroundings import Surroundings
from .system import learns, packed


@dataclass(frozen=True)
class Resources:
    """Where and how a run is carried out. None of it changes the predictions."""

    limits: Limits
    devices: DevicesLike = None
    cluster: object = None
    """A Dask scheduler's address, or a cluster object."""
    fresh: bool = False


class Failed(NamedTuple):
    id: str
    run: int
    log: str


@dataclass(frozen=True)
class Outcome:
    outputs: Outputs
    failures: Sequence[Failed]
    provenance: Provenance
    own_modules: Sequence[Path]


class Execution:
    """Entering it imports the system and checks its settings. Leaving it ends its processes."""

    def __init__(self, task: AnyTask, recipe: Recipe, resources: Resources, target: object) -> None:
        # An object in memory has no files by which to know it again, so nothing of it is cached.
        self._surroundings = Surroundings(recipe) if target is None else None
        if learns(target):  # a copy would share its class's and module's memory across folds
            recipe, target = replace(recipe, packed=packed(target)), None
        self._task, self._recipe, self._resources = task, recipe, resources
        self._in_memory = target is not None
        self._logs = cache_path("logs", f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}")
        if resources.cluster is not None and find_spec("distributed") is None:
            raise missing_extra("--cluster", "cluster")
        devices = (
            [Device()]
            if resources.cluster
            else choose_devices(resources.devices, recipe.single_threaded)
        )
        self._devices = devices
        self._hosts: list[Host]
        if not self._in_memory:
            self._hosts = [
                local_host(recipe, device, self._logs / f"worker-{number}.log")
                for number, device in enumerate(devices, 1)
            ]
        elif resources.cluster or len(devices) > 1:
            raise InputError(
                "A system in memory runs on one device. Put it in a file to spread it."
            )
        else:
            self._hosts = [InMemoryHost(recipe, devices[0], target)]

    def __enter__(self) -> Self:
        first, recipe = self._hosts[0], self._recipe
        try:
            self.traits = (
                first.inspect()
                if isinstance(first, WorkerHost | InMemoryHost)
                else Traits(recipe.learns, dict(recipe.settings), dict(recipe.settings))
            )
        except BaseException:
            first.close(0)
            raise
        self._cache_key = self._identity(self._surroundings) if self._surroundings else None
        return self

    def __exit__(self, *_: object) -> None:
        self._hosts[0].close(0)
        for path in self._logs.glob("*.log"):
            if not path.read_bytes()[:64].strip():
                path.unlink()
        if any(self._logs.glob("*")):
            log.info("What the system printed or wrote is in %s", self._logs)
        elif self._logs.exists():
            self._logs.rmdir()

    def budgets(self, given: BudgetLike) -> Sequence[int | None]:
        """The points of the system's curve. None is all the training data, or no training."""
        budgeting = self._task.budgeting
        if not self.traits.learns:
            if self._recipe.protocol:
                option = next(iter(self._recipe.protocol)).replace("_", "-")
                raise InputError(f"--{option} is for a system that learns, and this one does not.")
            return [None] if given is None else budgeting.points(given)
        if budgeting.active and self._recipe.command:
            raise InputError(
                f"{self._task.name} teaches a system round by round, which needs a Python class. "
                "Train the command yourself, and give its outputs to `harness submit --budget`."
            )
        return budgeting.points(given) or [None]

    def run(
        self, dataset: Dataset[Any, Any], spec: SystemSpec, budgets: Sequence[int | None]
    ) -> list[Outcome]:
        """An outcome for each budget."""
        task = self._task
        if len(budgets) > 1:
            log.info("Budgets: %s %s.", " / ".join(map(str, budgets)), task.budgeting.nouns[1])
        splits = task.splits(dataset) if self.traits.learns else None
        examples = task.runnable(in_folds(dataset.examples, splits or (), spec.folds))[: spec.limit]
        dataset.fetch_inputs([*dataset.examples, *dataset.training] if splits else examples)
        stages = (
            plan_lessons(examples, splits, spec.runs, spec.seed, task.budgeting, budgets)
            if splits
            else plan(examples, spec.runs, spec.seed)
        )
        around, key, fresh = self._surroundings, self._cache_key, self._resources.fresh
        journal = Journal(cache_path("runs", key) if key else None, fresh=fresh)
        if around:
            files = around.at_start()
            journal.add([Fact(files | {"blind": bool(self._recipe.command)})])
            if splits:  # `fit` may import any code nearby, after it has been offered a checkpoint
                self._recipe.generation = generation((key, dataset.digest, files), fresh=fresh)
        if spec.builtin and (forecast := builtin_system(task, spec.builtin).forecast):
            self._say_how_long(forecast, examples, stages, journal)
        if self._resources.devices is None and self._recipe.single_threaded:
            self._keep_hosts_that_fit(stages)
        failures = self._work(stages, journal)
        if around:
            journal.add([Fact(around.at_end(journal.sitting.is_blind))])
        for course in {stage.lesson.course for stage in stages if stage.lesson}:
            discard_checkpoints(self._recipe.generation, course)
        if not splits:  # it keeps within any budget
            return [self._outcome(examples, stages, journal, failures, spec)] * len(budgets)
        return [
            self._outcome(examples, [s for s in stages if s.budget == b], journal, failures, spec)
            for b in budgets
        ]

    def _keep_hosts_that_fit(self, stages: Sequence[Stage]) -> None:
        lesson_bytes = max((stage.lesson.size for stage in stages if stage.lesson), default=0)
        if (room := workers_in_memory(lesson_bytes)) < min(len(self._hosts), len(stages)):
            log.info("Memory has room for %s. --devices sets others.", counted(room, "worker"))
            del self._hosts[room:]

    def _say_how_long(
        self,
        forecast: Callable[[Options, float], float],
        examples: Sequence[Example[Any, Any]],
        stages: Sequence[Stage],
        journal: Journal,
    ) -> None:
        if self._resources.cluster or any(device.gpu for device in self._devices):
            return
        lengths = {e.item.id: self._task.input_seconds(e.item) or 0 for e in examples}
        left = (job for stage in stages for job in stage.jobs if job.key not in journal.outputs)
        minutes = forecast(self.traits.settings, sum(lengths[job.id] for job in left)) / 60
        if minutes >= 1:
            log.info(
                "On this CPU, expect roughly %s. Ctrl-C stops it, and the same command goes on.",
                counted(round(minutes), "minute")
                if minutes < 120
                else f"{minutes / 60:,.0f} hours",
            )

    def _identity(self, surroundings: Surroundings) -> str:
        recipe = self._recipe
        identity = (
            (version(DISTRIBUTION), platform.python_version(), recipe.task, self._task.version),
            (recipe.module, recipe.file, recipe.command, recipe.learns, recipe.folder),
            (self.traits.settings, recipe.protocol, recipe.seed, surroundings.identity()),
        )
        return content_digest(identity)[:32]

    def _work(self, stages: Sequence[Stage], journal: Journal) -> dict[str, str]:
        with progress_bar("Running") as report:
            scheduler = Scheduler(stages, journal, report)
            if kept := scheduler.total - scheduler.left:
                log.info("Reusing %s from the cache.", counted(kept, "finished output"))
            if self._in_memory:
                scheduler.run_here(self._hosts[0])
            elif self._resources.cluster and scheduler.left:
                from .cluster import Cluster

                self._hosts[0].close(0)
                address, devices = self._resources.cluster, self._resources.devices
                cluster = Cluster(address, self._recipe, devices, self._logs)
                with contextlib.closing(cluster):
                    scheduler.run(cluster.arrivals)
            else:
                unused = iter(self._hosts)
                scheduler.run(lambda at_work: list(unused))
        return scheduler.failures

    @collector_paused()
    def _outcome(
        self,
        examples: Sequence[Example[Any, Any]],
        stages: Sequence[Stage],
        journal: Journal,
        failures: dict[str, str],
        spec: SystemSpec,
    ) -> Outcome:
        task, jobs = self._task, [job for stage in stages for job in stage.jobs]
        kept = {(job.run, job.id): journal.outputs.get(job.key) for job in jobs}
        ids, empty = [example.item.id for example in examples], task.empty_output()
        runs = [
            [
                task.parse_output(found.prediction) if (found := kept[run, id_]) else empty
                for id_ in ids
            ]
            for run in range(spec.runs)
        ]
        failed = sorted(Failed(j.id, j.run, failures[j.key]) for j in jobs if j.key in failures)
        used = list(filter(None, kept.values()))
        lengths = [task.input_seconds(example.item) for example in examples]
        audio_seconds = spec.runs * sum(filter(None, lengths)) if all(lengths) else None
        sittings = dict.fromkeys(output.sitting for output in used)
        return Outcome(
            Outputs(ids, runs, failed=len(failed)),
            failed,
            provenance_of(self.traits, self._recipe.seed, stages, used, audio_seconds),
            sorted({Path(path) for sitting in sittings for path in sitting.own_modules}),
        )
