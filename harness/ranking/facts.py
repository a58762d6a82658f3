"""What a run cost, in the words that the terminal and the board share."""

from collections.abc import Iterator

from ..result import Budget, Provenance
from .wording import duration_text, memory_text


def budget_text(budget: Budget) -> str:
    time = f", or {duration_text(60 * budget.minutes)} of annotation" if budget.minutes else ""
    return f"{budget.size:,} {budget.unit} to train on{time}"


def costs(made: Provenance) -> Iterator[tuple[str, str]]:
    times = {
        "setting up": made.setup_seconds,
        "training": made.training_seconds,
        "predicting": made.predicting_seconds,
    }
    spent = (f"{duration_text(seconds)} {step}" for step, seconds in times.items() if seconds)
    yield "Time", ", ".join(spent)
    if made.peak_memory_mib is not None:
        yield "Peak memory", memory_text(made.peak_memory_mib)
