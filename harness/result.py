"""What scoring returns, `--json` prints and `results.json` holds."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, computed_field

Scores = dict[str, float | None]


class Summary(BaseModel):
    """The scores of a dataset or of one subset. All are percentages; None is undefined."""

    items: int
    groups: int
    metrics: Scores
    """Over several runs, the mean of the runs' corpus scores."""
    intervals: dict[str, tuple[float, float] | None]
    """95% intervals over groups. They do not include the spread between runs."""
    no_interval: dict[str, str]
    """Why a defined metric has no interval."""
    run_sd: Scores
    sizes: dict[str, int]


class FoldScores(BaseModel):
    mean: Scores
    sd: Scores
    scores: dict[str, Scores]


class DatasetRecord(BaseModel):
    name: str
    digest: str
    items: int
    group_noun: str
    licence: str | None
    citation: str | None
    caveat: str | None


class Provenance(BaseModel):
    """How the harness ran a system."""

    cross_validated: bool
    settings: dict[str, Any]
    details: dict[str, Any]
    """What the system reported of itself, such as its engine and precision."""
    seed: int
    versions: dict[str, str]
    hardware: list[str]
    setup_seconds: float
    training_seconds: float
    predicting_seconds: float
    """Summed over workers and runs. An output taken from the cache counts as when it was made."""
    real_time_factor: float | None
    peak_memory_mib: float | None = None
    """The most that one worker held, with its children. A GPU's own memory is not counted."""
    trainings: list[dict[str, Any]] = []
    """For each run and fold: its seconds, its own details, and what an active protocol chose."""


class Budget(BaseModel):
    """The training data that a system was allowed."""

    size: int
    unit: str
    minutes: float | None
    """The annotation time that it stands for."""


class Result(Summary):
    format: Literal[1] = 1
    task: str
    task_version: int
    dataset: DatasetRecord
    signature: str
    options: dict[str, Any]
    """The task's output options, such as tidying, that were applied."""
    runs: int
    per_run: list[Scores]
    by_subset: dict[str, Summary]
    folds: FoldScores | None
    missing: int
    failed: int
    budget: Budget | None = None
    provenance: Provenance | None = None
    curve: list["Result"] = Field(default=[], exclude=True)
    """From a run over budgets, the result at each. This one is the last."""
    name: str = Field(default="", exclude=True)
    """From a run, the name that its entry has or would have."""
    entry: Path | None = Field(default=None, exclude=True)
    """The folder where it is stored."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def subsets(self) -> dict[str, Scores]:
        return {name: summary.metrics for name, summary in self.by_subset.items()}

    @computed_field  # type: ignore[prop-decorator]
    @property
    def partial(self) -> bool:
        """Whether it covers only part of the dataset. Such a result is never ranked."""
        return self.items < self.dataset.items

    def __repr_args__(self) -> list[tuple[str, Any]]:
        return [(key, getattr(self, key)) for key in ("metrics", "items", "runs", "signature")]
