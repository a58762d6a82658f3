"""How an entry came about, and whether this host can vouch for it."""

from dataclasses import dataclass

from ..receipts import was_run_here
from ..result import Result
from ..store import Entry
from ..submission import Submission
from .wording import NOT_STATED


@dataclass(frozen=True)
class Origin:
    text: str
    """What the entry's own files say: who ran it, and how it was trained."""
    run_by_harness: bool
    """Also a claim of its files."""
    run_here: bool
    """Whether this host ran the system and got these very results."""

    @property
    def status(self) -> str:
        return "run on this host" if self.run_here else "self-reported"


def origin_of(entry: Entry, submission: Submission, result: Result) -> Origin:
    run_by_harness = result.provenance is not None
    return Origin(
        origin_text(submission, result), run_by_harness, run_by_harness and was_run_here(entry)
    )


def origin_text(submission: Submission, result: Result | None) -> str:
    if result is None:
        return "waits to be run"
    if result.provenance and result.provenance.cross_validated:
        in_folds = result.folds or any(t.get("fold") for t in result.provenance.trainings)
        return f"run and {'cross-validated' if in_folds else 'trained'} by the harness"
    how = "run by the harness" if result.provenance else "outputs submitted, taken on trust"
    if stated := submission.disclosures.training:
        return f"{how}; stated to be {stated.replace('other-data', 'trained on other data')}"
    return how if result.provenance else f"{how}; training {NOT_STATED}"
