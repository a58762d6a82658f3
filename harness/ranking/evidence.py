"""What ranking needs of an entry's counts. It is worked out once, and kept in the user's cache."""

import contextlib
import hashlib
import io
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..cache import cache_path
from ..counts import Counts
from ..files.atomic import write_atomically
from ..result import Result
from ..store import COUNTS, RESULTS, Entry
from ..task import AnyTask
from .samples import Sample, Scorer, samples_of, scorer_of
from .stored_counts import read_counts

_FORMAT = 2
"""Raise it whenever the same counts would give other evidence."""
_FIGURES = ("estimate", "runs", "run_variance", "noise_variance")


@dataclass(frozen=True, eq=False)
class Evidence:
    layout: str
    """A digest of the items' groups and subsets. Only equal layouts can be paired."""
    samples: Mapping[str | None, Sample]
    """The primary metric's, by subset. None is the whole dataset."""


def evidence_of(task: AnyTask, counts: Counts) -> Evidence:
    layout = hashlib.sha256(json.dumps(counts.subsets.names).encode())
    layout.update(np.concatenate([counts.groups, counts.subsets.codes]).tobytes())
    samples = {}
    for subset in (None, *counts.subsets.names):
        [sample] = samples_of(counts, task.metrics[:1], subset)
        samples[subset] = replace(sample, residuals=sample.residuals.astype(np.float32))
    return Evidence(layout.hexdigest(), samples)


def file_stamp(path: Path) -> list[int]:
    """Changes with the file, even where a copy keeps its size and its time of modification."""
    try:
        status = path.stat()
    except OSError:
        return []
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]


def evidence_stamp(entry: Entry) -> list[list[int]]:
    return [file_stamp(entry.path / name) for name in (RESULTS, COUNTS)]


def cached_evidence(entry: Entry, task: AnyTask, result: Result, stamp: object) -> Evidence:
    """`stamp` is the entry's `evidence_stamp` from before `result` was read."""
    path = cache_path("standings", hashlib.sha256(bytes(entry.path.absolute())).hexdigest())
    key = [_FORMAT, task.version, task.metrics[0].name, stamp]
    with contextlib.suppress(OSError, ValueError, EOFError, LookupError, TypeError):
        return _read(path, key, scorer_of(task.metrics[0], task.counts))
    evidence = evidence_of(task, read_counts(entry, task, result))
    with contextlib.suppress(OSError):  # the board works with a read-only home folder too
        write_atomically(path, _to_bytes(evidence, key))
    return evidence


def _to_bytes(evidence: Evidence, key: object) -> bytes:
    """A line of JSON and two arrays. An .npz would take several times as long to read."""
    samples = evidence.samples
    rows = [
        (subset, len(s.residuals), s.few_counts.tolist(), [getattr(s, n) for n in _FIGURES])
        for subset, s in samples.items()
    ]
    file = io.BytesIO()
    file.write(f"{json.dumps([key, evidence.layout, rows])}\n".encode())
    np.save(file, np.concatenate([sample.residuals for sample in samples.values()]))
    np.save(file, np.concatenate([sample.defined for sample in samples.values()]))
    return file.getvalue()


def _read(path: Path, key: object, scorer: Scorer) -> Evidence:
    with path.open("rb") as file:
        stored_key, layout, rows = json.loads(file.readline())
        if stored_key != key:
            raise LookupError(key)
        residuals, defined = np.load(file), np.load(file)
    samples, start = {}, 0
    for subset, groups, few_counts, figures in rows:
        own, start = slice(start, start + groups), start + groups
        samples[subset] = Sample(
            scorer,
            **dict(zip(_FIGURES, figures, strict=True)),
            residuals=residuals[own],
            defined=defined[own],
            few_counts=np.array(few_counts),
        )
    return Evidence(layout, samples)
