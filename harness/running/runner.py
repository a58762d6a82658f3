"""Running a system, scoring it and storing it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic_core import PydanticSerializationError, to_jsonable_python

from ..catalog import DatasetLike
from ..dataset import Dataset, natural_order
from ..errors import InputError, counted, name_some
from ..evaluation import open_task, score_with_remarks, split_disclosures
from ..files.tables import json_lines
from ..memory import collector_paused
from ..messages import log
from ..names import entry_folder_name
from ..protocol import BudgetLike
from ..publishing import publish, refuse_clash
from ..registry import get_task
from ..result import Result
from ..scoring import Scored, signature
from ..store import DEFAULT_STORE, FAILURES, Store, StoreLike
from ..submission import Submission, SystemSpec, validated
from ..task import AnyTask, BuiltinSystem, Options
from .devices import DevicesLike
from .execution import Execution, Outcome, Resources
from .naming import default_name
from .recipe import Limits, Recipe, builtin_system, make_recipe, names_a_file
from .sharing import code_files, shareable_log, shareable_spec

_ANY_SYSTEM = BuiltinSystem("", "", "")


def run(
    task: str,
    system: object = None,
    dataset: DatasetLike = None,
    *,
    command: str | None = None,
    learns: bool = False,
    settings: Mapping[str, Any] | None = None,
    depends: Sequence[str | PathLike[str]] = (),
    runs: int | None = None,
    seed: int = 0,
    limit: int | None = None,
    folds: str | int | Iterable[str | int] = (),
    budget: BudgetLike = None,
    devices: DevicesLike = None,
    cluster: object = None,
    timeout: float | None = None,
    start_timeout: float | None = None,
    fit_timeout: float | None = None,
    fresh: bool = False,
    name: str | None = None,
    store: bool = True,
    submissions: StoreLike = DEFAULT_STORE,
    overwrite: bool = False,
    **options: Any,
) -> Result:
    """Run a built-in system, a .py file, a command, or a function, class or object in memory.

    A system in memory is stored only under a `name`. Further keywords are disclosures and task
    options. Over several budgets, the result is that of the largest, and its `curve` has them all.
    """
    disclosures, options = split_disclosures(options)
    kind = _system_kind(get_task(task), system, command)
    usual = builtin_system(get_task(task), kind["builtin"]) if "builtin" in kind else _ANY_SYSTEM
    protocol = {
        key: options.pop(key)
        for key in get_task(task).with_defaults({}, "protocol")
        if key in options
    }
    options = {**usual.options, **options}
    fields: dict[str, Any] = {"learns": learns, "seed": seed, "limit": limit}
    fields["runs"] = usual.runs if runs is None else runs
    fields |= {"settings": _plain(settings or {}), "depends": list(map(str, depends))}
    fields |= {"folds": _fold_names(folds), "protocol": _plain(protocol)}
    spec = validated(SystemSpec, kind | fields, "run")
    resources = Resources(Limits.of(timeout, start_timeout, fit_timeout), devices, cluster, fresh)
    recipe = make_recipe(get_task(task), spec, Path.cwd(), resources.limits)
    entries = Store(submissions)
    if name is not None:
        entry_folder_name(name)
    definition, loaded, output_options = open_task(task, dataset, options)
    with Execution(definition, recipe, resources, system if spec.in_memory else None) as execution:
        budgets = execution.budgets(budget)
        points = [loaded.at_budget(size) for size in budgets]
        shared = shareable_spec(spec, recipe, execution.traits.changed_settings)
        stores = store and not (spec.in_memory and name is None)
        name = name or default_name(shared, recipe, definition, usual, output_options)
        submission = Submission(
            name=name,
            disclosures=disclosures,
            options={**loaded.options, **output_options},
            system=shared,
        )
        for point in points if stores else ():
            entry = entries.entry(task, point.name, name)
            if not overwrite:
                refuse_clash(entry, submission, signature(definition, point), code_files(recipe))
        outcomes = execution.run(loaded, spec, budgets)
    curve = []
    say_if_runs_agree(outcomes[-1])
    for point, outcome in zip(points, outcomes, strict=True):
        scored = score_outcome(definition, point, outcome, output_options)
        result = scored.result
        if stores:
            result = publish(
                entries,
                entries.entry(task, point.name, name),
                scored,
                submission,
                overwrite=overwrite,
                code=code_files(recipe, outcome.own_modules),
                logs=failure_log(outcome, recipe),
            )
        curve.append(result.model_copy(update={"name": name}))
    return curve[-1].model_copy(update={"curve": curve if result.budget else []})


@collector_paused()
def score_outcome(
    task: AnyTask, dataset: Dataset[Any, Any], outcome: Outcome, options: Options
) -> Scored:
    if failures := outcome.failures:
        log.warning(
            "%s failed twice, and will count as empty: %s. The first:\n%s",
            counted(len(failures), "output"),
            name_some(dict.fromkeys(failure.id for failure in failures)),
            failures[0].log,
        )
    scored = score_with_remarks(task, dataset, outcome.outputs, options)
    return replace(
        scored, result=scored.result.model_copy(update={"provenance": outcome.provenance})
    )


def say_if_runs_agree(outcome: Outcome) -> None:
    first, *others = outcome.outputs.runs
    if others and all(run == first for run in others):
        log.info("All runs gave the same outputs: nothing random changed them while predicting.")


def failure_log(outcome: Outcome, recipe: Recipe) -> dict[str, bytes]:
    rows = [
        {"id": failure.id, "run": failure.run, "log": shareable_log(failure.log, recipe)}
        for failure in outcome.failures
    ]
    return {FAILURES: json_lines(rows)} if rows else {}


def _fold_names(folds: str | int | Iterable[str | int]) -> list[str]:
    names = str(folds).split(",") if isinstance(folds, str | int) else map(str, folds)
    return natural_order({name.strip() for name in names})


def _plain(settings: Mapping[str, Any]) -> Any:
    try:
        return to_jsonable_python(settings)
    except PydanticSerializationError as error:
        raise InputError(f"Settings must be plain values such as JSON holds: {error}.") from None


def _system_kind(task: AnyTask, system: object, command: str | None) -> dict[str, Any]:
    if command is not None:
        if system is not None:
            raise InputError("Give either --system or --command, not both.")
        return {"command": command}
    if system is None:
        if not task.systems:
            raise InputError(f"{task.name} has no built-in system. Give --system or --command.")
        return {"builtin": task.systems[0].name}
    if isinstance(system, str | PathLike):
        return {"file" if names_a_file(str(system)) else "builtin": str(system)}
    return {"in_memory": getattr(system, "__name__", type(system).__name__)}
