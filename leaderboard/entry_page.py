"""One entry: all its scores, and all that is known of how it came about."""

from collections.abc import Iterator, Mapping

from harness.ranking.facts import budget_text, costs
from harness.ranking.rows import Row
from harness.ranking.standings import Board
from harness.ranking.wording import NOT_STATED, label_text, number_text, setting_text

from . import url
from .controls import choose_entry
from .hosting import hosting
from .markup import facts, heading, notice, remark, show, web_link
from .score_tables import authors_of, result_table


def show_entry(board: Board) -> None:
    row = choose_entry(board)
    errors = url.link("See its errors", "errors", board, entry=row.key)
    comparison = url.link("Compare it", "compare", board, entry=row.key)
    show(heading(row.name), remark(errors, " · ", comparison))
    for apart in board.unranked:
        if apart.row is row:
            notice(f"It is not ranked: {apart.reason}.")
    show(result_table(board.task, row.result))
    show(heading("As its authors state", 4), facts(_disclosures(row)))
    show(heading("How it came about", 4), facts(_history(board, row)))


def _disclosures(row: Row) -> Iterator[tuple[str, object]]:
    stated = row.disclosures.model_dump() | {"authors": authors_of(row)}
    for name, value in stated.items():
        yield label_text(name), web_link(setting_text(value))


def _history(board: Board, row: Row) -> Iterator[tuple[str, object]]:
    result, primary = row.result, board.task.metrics[0]
    yield "Origin", f"{row.origin.status}: {row.origin.text}"
    yield from ((label_text(name), setting_text(value)) for name, value in row.settings.items())
    yield (
        f"{primary.label} of each run",
        ", ".join(number_text(r.get(primary.name)) for r in result.per_run),
    )
    if result.budget:
        yield "Budget", budget_text(result.budget)
    if folds := result.folds:
        mean, sd = (number_text(scores.get(primary.name)) for scores in (folds.mean, folds.sd))
        yield f"{primary.label} over {len(folds.scores)} folds", f"{mean} ± {sd}"
    if result.missing or result.failed:
        yield "Scored as empty", f"{result.missing:,} missing and {result.failed:,} failed outputs"
    if system := row.submission.system:
        yield "System", _listed(system.model_dump(exclude_defaults=True))
    if made := result.provenance:
        yield "Settings", _listed({**made.settings, **made.details, "seed": made.seed})
        yield from costs(made)
        yield "Hardware", " | ".join(made.hardware)
        yield "Versions", _listed(made.versions)
    yield "Signature", result.signature
    yield "Dataset's licence", result.dataset.licence or NOT_STATED
    yield "Dataset's citation", result.dataset.citation or NOT_STATED


def _listed(values: Mapping[str, object]) -> str:
    return hosting().for_visitors(", ".join(f"{key}={value}" for key, value in values.items()))
