"""Running the system that an entry names, as the host of a leaderboard does."""

import shlex
from pathlib import Path

from ..catalog import DatasetLike
from ..errors import InputError
from ..messages import log
from ..protocol import name_at_budget
from ..publishing import output_files, prediction_files
from ..receipts import record_run, was_run_here
from ..registry import get_task
from ..result import Result
from ..store import DEFAULT_STORE, SUBMISSION, Entry, Store, StoreLike, is_output_file
from ..submission import SystemSpec
from ..upkeep import DatasetFinder
from .devices import DevicesLike
from .execution import Execution, Resources
from .recipe import Limits, make_recipe
from .runner import failure_log, say_if_runs_agree, score_outcome


def run_entry(
    entry: StoreLike,
    *,
    dataset: DatasetLike = None,
    devices: DevicesLike = None,
    cluster: object = None,
    timeout: float | None = None,
    start_timeout: float | None = None,
    fit_timeout: float | None = None,
    fresh: bool = False,
    submissions: StoreLike = DEFAULT_STORE,
) -> Result:
    """Run an entry's system in the entry's folder, and store its outputs there."""
    store = Store(submissions)
    found = store.find(entry)
    task, spec, stored = get_task(found.task), _runnable_system(found), found.result()
    options = task.check_options(found.submission().options, "dataset", "output")
    resources = Resources(Limits.of(timeout, start_timeout, fit_timeout), devices, cluster, fresh)
    recipe = make_recipe(task, spec, found.path.resolve(), resources.limits)
    loaded = DatasetFinder(dataset).find(found, stored)
    with Execution(task, recipe, resources, None) as execution:
        if loaded.budget is None and task.budgeting.active and execution.traits.learns:
            raise InputError(
                f"{found} learns, so it needs a budget. Move it to a folder such as "
                f"{name_at_budget(found.dataset, task.budgeting.usual[-1])}."
            )
        budgets = execution.budgets(None if loaded.budget is None else [loaded.budget])
        (outcome,) = execution.run(loaded, spec, budgets)
    options = {name: value for name, value in options.items() if name not in loaded.options}
    say_if_runs_agree(outcome)
    scored = score_outcome(task, loaded, outcome, options)
    if (
        stored is not None
        and was_run_here(found)
        and not fresh
        and (stored.signature, stored.options) == (scored.result.signature, options)
        and (stored.runs, stored.failed) == (scored.result.runs, scored.result.failed)
        and found.holds(prediction_files(scored))
    ):
        log.info("The system gave the stored predictions again. Nothing was changed.")
        return stored
    result = scored.result
    if stored is not None and not found.holds(prediction_files(scored)):
        metric = task.metrics[0]
        scores = stored.metrics.get(metric.name), result.metrics[metric.name]
        log.warning(
            "Other predictions replace the stored ones: %s was %s, is %s.", metric.label, *scores
        )
    result.dataset.name = found.dataset  # the same content may lie under another file name
    with store.locked():
        store.write(found, failure_log(outcome, recipe) | output_files(scored), keep_own=True)
        record_run(found)
    return result.model_copy(update={"entry": found.path})


def pending_entries(store: Store, task: str | None) -> list[Entry]:
    """Those that name a system which this host has not run, whatever their files claim."""
    pending = []
    for entry in store.entries():
        try:
            system = entry.submission().system if task in (None, entry.task) else None
            if system and system.in_memory is None and not was_run_here(entry):
                pending.append(entry)
        except InputError as error:
            log.warning("Passing over %s: %s", entry, error)
    return pending


def describe_code(entry: Entry) -> str:
    """What running an entry would execute, for someone to read before they agree."""
    spec = entry.submission().system or SystemSpec(builtin="")
    what = spec.command or spec.file or f"the built-in system {spec.builtin}"
    settings = shlex.join(
        f"{key}={value}" for key, value in (spec.settings | spec.protocol).items()
    )
    files = [
        f"  {path.relative_to(entry.path).as_posix()!r} ({path.stat().st_size:,} bytes)"
        for path in sorted(entry.path.rglob("*"))
        if path.is_file() and path.name != SUBMISSION and not is_output_file(path.name)
    ]
    return "\n".join([f"{entry} runs {what!r} {settings!r}".removesuffix(" ''"), *files])


def _runnable_system(entry: Entry) -> SystemSpec:
    spec = entry.submission().system
    if spec is None or spec.in_memory is not None:
        raise InputError(
            f"{entry.path / SUBMISSION} names no system that can be run. Give it a [system] "
            "with a file, a command or a builtin."
        )
    folder = entry.path.resolve()
    for name in (spec.file or "", *map(str, spec.protocol.values())):
        if not (folder / Path(name).expanduser()).resolve().is_relative_to(folder):
            raise InputError(f"{entry.path / SUBMISSION}: the system's file must be in the entry.")
    return spec
