"""How an entry came about, and whether this host can vouch for it.

Anyone can write a results.json that says the harness ran a system. So the only evidence that
counts is a receipt in this user's cache folder, which no pull request or upload can reach.
"""

import contextlib
from dataclasses import dataclass
from pathlib import Path

from ..cache import cache_path, file_digest
from ..dataset import content_digest
from ..files.atomic import write_atomically
from ..result import Result
from ..store import COUNTS, RESULTS, Entry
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
        return f"run and {'cross-validated' if result.folds else 'trained'} by the harness"
    how = "run by the harness" if result.provenance else "outputs submitted, taken on trust"
    if stated := submission.disclosures.training:
        return f"{how}; stated to be {stated.replace('other-data', 'trained on other data')}"
    return how if result.provenance else f"{how}; training {NOT_STATED}"


def record_run(entry: Entry) -> None:
    """Note that this host has just run the entry's system and stored what it gave."""
    with contextlib.suppress(OSError):  # without a cache, the entry stays self-reported
        write_atomically(_receipt(entry), b"")


def was_run_here(entry: Entry) -> bool:
    try:
        return receipts_of(entry).is_dir() and _receipt(entry).is_file()
    except OSError:
        return False


def receipts_of(entry: Entry) -> Path:
    """By name, so that a copy under another name is not vouched for, but a second clone is."""
    return cache_path("receipts", content_digest([ascii(str(entry))]))


def _receipt(entry: Entry) -> Path:
    files = [file_digest(entry.path / name) for name in (RESULTS, COUNTS)]
    return receipts_of(entry) / content_digest([*files, entry.submission().system])
