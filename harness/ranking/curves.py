"""Learning curves: the results of one system at several budgets, side by side."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..blocks import Table
from ..errors import counted
from ..metrics import Metric
from ..names import slug
from ..protocol import split_budget
from ..result import Budget, Result
from ..task import AnyTask
from .rows import Row, distinct_names
from .standings import Boards
from .wording import UNDEFINED, duration_text, number_text


@dataclass(frozen=True)
class Curve:
    name: str
    points: Sequence[Result]
    """By rising budget."""

    @property
    def budgets(self) -> dict[int, Result]:
        return {point.budget.size: point for point in self.points if point.budget}


def stored_curves(boards: Boards, task: AnyTask, dataset: str) -> dict[str, Curve]:
    """By the entries' folder name. Partial results are drawn too, though they are never ranked."""
    rows: dict[str, list[Row]] = {}
    for _, board in sorted(boards.by_budget(task.name, dataset).items()):
        current = (apart.row for apart in board.unranked if apart.row.evidence)
        for row in (*board.rows, *(row for row in current if row.result.partial)):
            rows.setdefault(row.key, []).append(row)
    names, curves = distinct_names([points[-1] for points in rows.values()]), {}
    for key in sorted(rows):
        # One name may have been given to other systems at other budgets. They are no one line.
        by_system: dict[str, list[Result]] = {}
        for row in rows[key]:
            setup = row.submission.model_dump_json(include={"system", "options"})
            by_system.setdefault(setup, []).append(row.result)
        for number, points in enumerate(by_system.values(), 1):
            mark = f" (system {number})" * (number > 1)
            curves[slug(key + mark) if mark else key] = Curve(names[key] + mark, points)
    return curves


def shows_runs(curves: Sequence[Curve]) -> bool:
    """Whether the spread to show is that between runs, rather than the interval."""
    return all(point.runs > 1 for curve in curves for point in curve.points)


def label_of(curve: Curve) -> str:
    return curve.name + " (partial)" * any(point.partial for point in curve.points)


def spent_of(point: Result) -> int | None:
    """The least that a run spent, where one ended before its budget."""
    trainings = point.provenance.trainings if point.provenance else []
    least = min((t["spent"] for t in trainings if isinstance(t.get("spent"), int)), default=None)
    return least if least is not None and point.budget and least < point.budget.size else None


def curve_table(task: AnyTask, curves: Sequence[Curve], metric: Metric) -> Table:
    budgets: dict[int, Budget] = {
        p.budget.size: p.budget for curve in curves for p in curve.points if p.budget
    }
    sizes, by_runs = sorted(budgets), shows_runs(curves)
    rows: list[Sequence[str]] = [
        (label_of(curve), *(_cell(curve.budgets.get(size), metric, by_runs) for size in sizes))
        for curve in curves
    ]
    if all(minutes := [budgets[size].minutes or 0 for size in sizes]):
        rows.append(("Annotation time", *(duration_text(60 * value) for value in minutes)))
    last = curves[0].points[-1]
    notes = ["Mean ± standard deviation of the runs."] * by_runs + [
        f"* {curve.name} ended early, after as few as {counted(spent, *task.budgeting.nouns)}."
        for curve in curves
        if (spent := spent_of(curve.points[-1])) is not None
    ]
    return Table(
        f"{metric.label} % on {task.name}/{split_budget(last.dataset.name)[0]}",
        (task.budgeting.nouns[1].capitalize(), *(f"{size:,}" for size in sizes)),
        rows,
        "\n".join(notes),
    )


def curve_fields(curve: Curve) -> list[dict[str, object]]:
    """What `--json` prints of each point."""
    return [
        {
            "budget": point.budget.size,
            "minutes": point.budget.minutes,
            "spent": point.budget.size if (spent := spent_of(point)) is None else spent,
            **point.model_dump(include={"metrics", "intervals", "run_sd", "runs", "partial"}),
            "signature": point.signature,
        }
        for point in curve.points
        if point.budget
    ]


def _cell(point: Result | None, metric: Metric, by_runs: bool) -> str:
    if point is None:
        return UNDEFINED
    spread = f" ± {number_text(point.run_sd[metric.name])}" if by_runs else ""
    return number_text(point.metrics[metric.name]) + spread + "*" * (spent_of(point) is not None)
