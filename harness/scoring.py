"""From outputs to counts, and from counts to a result."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .counts import Counts, Labels, group_codes
from .dataset import Dataset, Example
from .errors import counted
from .metrics import Floats, Metric
from .predictions import Outputs
from .result import Budget, DatasetRecord, FoldScores, Result, Scores, Summary
from .statistics import FEWEST_GROUPS, group_residuals, studentised_interval
from .task import AnyTask, Options


@dataclass(frozen=True)
class Scored:
    """One system's outputs with all that follows from them."""

    task: AnyTask
    dataset: Dataset[Any, Any]
    outputs: Outputs
    """As they were given, before any output option."""
    examples: Sequence[Example[Any, Any]]
    adjusted: Sequence[Sequence[Any]]
    """Each run as it was scored."""
    counts: Counts
    result: Result


def signature(task: AnyTask, dataset: Dataset[Any, Any]) -> str:
    """What must be equal for two scores to be comparable. Variants differ in their digests."""
    budget = "" if dataset.budget is None else f"|budget:{dataset.budget}"
    return f"{task.name}|v{task.version}|data:{dataset.digest[:16]}{budget}"


def score_outputs(
    task: AnyTask, dataset: Dataset[Any, Any], outputs: Outputs, options: Options
) -> Scored:
    examples = dataset.examples
    if len(outputs.ids) < len(examples):
        scored = set(outputs.ids)
        examples = [example for example in examples if example.item.id in scored]
    settings = task.with_defaults(options, "output")
    adjusted = [[task.adjust_output(output, settings) for output in run] for run in outputs.runs]
    counts = Counts(
        names=tuple(task.counts),
        values=np.array([task.count(examples, run) for run in adjusted], dtype=np.float64),
        groups=group_codes([example.group for example in examples]),
        subsets=Labels.of([example.subset for example in examples]),
        folds=Labels.of([example.fold for example in examples]),
    )
    noun, about = dataset.group_noun, dataset.about
    result = Result(
        **dict(_summary(task.metrics, counts, slice(None), noun)),
        task=task.name,
        task_version=task.version,
        dataset=DatasetRecord(
            name=dataset.name,
            digest=dataset.digest,
            items=len(dataset),
            group_noun=noun,
            licence=about.licence,
            citation=about.citation,
            caveat=about.caveat,
        ),
        signature=signature(task, dataset),
        options=dict(options),
        runs=len(adjusted),
        per_run=[_scores(task.metrics, counts, run[None].sum(axis=1)) for run in counts.values],
        by_subset={
            name: _summary(task.metrics, counts, items, noun)
            for name, items in counts.subsets.members()
        },
        folds=_fold_scores(task.metrics, counts),
        missing=outputs.missing,
        failed=outputs.failed,
        budget=_budget(task, dataset.budget),
    )
    return Scored(task, dataset, outputs, examples, adjusted, counts, result)


def _budget(task: AnyTask, size: int | None) -> Budget | None:
    if size is None:
        return None
    each = task.budgeting.minutes_each
    return Budget(
        size=size, unit=task.budgeting.nouns[size > 1], minutes=each and round(size * each, 6)
    )


def _scores(metrics: Sequence[Metric], counts: Counts, totals: Floats) -> Scores:
    """Each metric's mean over runs, from totals indexed by run and count."""
    return {metric.name: _mean(metric.value(counts.named(totals))) for metric in metrics}


def _mean(values: Floats) -> float | None:
    defined = values[~np.isnan(values)]
    return float(defined.mean()) if len(defined) else None


def _sd(values: Floats) -> float | None:
    defined = values[~np.isnan(values)]
    return float(defined.std(ddof=1)) if len(defined) > 1 else None


def _summary(metrics: Sequence[Metric], counts: Counts, items: Any, noun: str) -> Summary:
    by_group = counts.by_group(items)
    totals = by_group.sum(axis=1)
    sums, scores = counts.named(totals), _scores(metrics, counts, totals)
    intervals = {
        metric.name: _interval(metric, counts, by_group, estimate, noun)
        for metric in metrics
        if (estimate := scores[metric.name]) is not None
    }
    return Summary(
        items=len(counts.groups[items]),
        groups=by_group.shape[1],
        metrics=scores,
        intervals={
            name: found if isinstance(found := intervals.get(name), tuple) else None
            for name in scores
        },
        no_interval={name: why for name, why in intervals.items() if isinstance(why, str)},
        run_sd={metric.name: _sd(metric.value(sums)) for metric in metrics},
        sizes={metric.name: round(metric.size(sums)[0]) for metric in metrics if metric.size},
    )


def _interval(
    metric: Metric, counts: Counts, by_group: Floats, estimate: float, noun: str
) -> tuple[float, float] | str:
    """The metric's interval, or the reason why it has none."""

    def value(sums: Floats) -> Floats:
        return metric.value(counts.named(sums))

    defined = ~np.isnan(value(by_group))
    if (groups := int(defined.any(axis=0).sum())) < FEWEST_GROUPS:
        return f"it rests on {counted(groups, noun)}, and an interval needs {FEWEST_GROUPS}"
    residuals = group_residuals(value, by_group[defined.any(axis=1)])
    if (interval := studentised_interval(estimate, residuals)) is None:
        return f"every {noun} scores the same"
    return max(interval[0], 0.0), min(interval[1], 100.0 if metric.at_most_100 else np.inf)


def _fold_scores(metrics: Sequence[Metric], counts: Counts) -> FoldScores | None:
    scores = {
        name: _scores(metrics, counts, counts.values[:, items].sum(axis=1))
        for name, items in counts.folds.members()
    }
    if not scores:
        return None
    columns = {
        metric.name: np.array([fold[metric.name] for fold in scores.values()], dtype=np.float64)
        for metric in metrics
    }
    return FoldScores(
        mean={name: _mean(column) for name, column in columns.items()},
        sd={name: _sd(column) for name, column in columns.items()},
        scores=scores,
    )
