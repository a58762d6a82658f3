"""Scoring outputs, and submitting them."""

from collections.abc import Sequence
from typing import Any

from .catalog import DatasetLike, load_dataset
from .dataset import Dataset
from .memory import collector_paused
from .messages import log
from .names import entry_folder_name
from .predictions import Missing, Outputs, RunLike, match_predictions
from .publishing import publish
from .registry import get_task
from .result import Result
from .scoring import Scored, score_outputs
from .store import DEFAULT_STORE, Store, StoreLike
from .submission import Disclosures, Submission, validated
from .task import AnyTask, Options

Predictions = RunLike | Sequence[RunLike]


def score(
    task: str,
    predictions: Predictions,
    dataset: DatasetLike = None,
    *,
    missing: Missing = "error",
    **options: Any,
) -> Result:
    """Score a path or a mapping from id to output, or a list of them as several runs."""
    return score_predictions(task, predictions, dataset, missing, options).result


def submit(
    task: str,
    predictions: Predictions,
    dataset: DatasetLike = None,
    *,
    name: str,
    missing: Missing = "error",
    budget: int | None = None,
    submissions: StoreLike = DEFAULT_STORE,
    overwrite: bool = False,
    **options: Any,
) -> Result:
    """Score predictions and store them. Further keywords are disclosures and task options.

    `budget` states how much training data the system had. It then ranks among those with as much.
    """
    store = Store(submissions)
    entry_folder_name(name)
    disclosures, options = split_disclosures(options)
    scored = score_predictions(task, predictions, dataset, missing, options, budget)
    submission = Submission(
        name=name,
        disclosures=disclosures,
        options={**scored.dataset.options, **scored.result.options},
    )
    entry = store.entry(task, scored.dataset.name, name)
    return publish(store, entry, scored, submission, overwrite=overwrite)


@collector_paused()
def score_predictions(
    task: str,
    predictions: Predictions,
    dataset: DatasetLike,
    missing: Missing,
    options: Options,
    budget: int | None = None,
) -> Scored:
    definition, loaded, output_options = open_task(task, dataset, options)
    if budget is not None:
        loaded = loaded.at_budget(definition.budgeting.checked(budget))
    outputs = match_predictions(definition, loaded, predictions, missing)
    return score_with_remarks(definition, loaded, outputs, output_options)


def score_with_remarks(
    task: AnyTask, dataset: Dataset[Any, Any], outputs: Outputs, options: Options
) -> Scored:
    scored = score_outputs(task, dataset, outputs, options)
    for remark in task.remarks(dataset, [output for run in scored.adjusted for output in run]):
        log.warning("%s", remark)
    return scored


def open_task(
    task: str, dataset: DatasetLike, options: Options
) -> tuple[AnyTask, Dataset[Any, Any], Options]:
    """The task, the dataset with its options applied, and the output options that are left."""
    definition = get_task(task)
    checked = definition.check_options(options, "dataset", "output")
    for_dataset = definition.with_defaults(checked, "dataset")
    for_outputs = {name: value for name, value in checked.items() if name not in for_dataset}
    return definition, load_dataset(task, dataset, **for_dataset), for_outputs


def split_disclosures(keywords: Options) -> tuple[Disclosures, dict[str, Any]]:
    stated = {key: value for key, value in keywords.items() if key in Disclosures.model_fields}
    rest = {key: value for key, value in keywords.items() if key not in stated}
    return validated(Disclosures, stated, "Disclosures"), rest
