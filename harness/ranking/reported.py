"""Figures that a paper reports. They are shown beside a ranking and never enter one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class ReportedRow:
    """Percentages by metric name. A figure that the paper does not give is absent."""

    system: str
    metrics: Mapping[str, float]
    subsets: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    fold_sd: Mapping[str, float] = field(default_factory=dict)
    budget: int | None = None
    """Where a table's rows have one, it is drawn as the primary metric by system and budget."""

    def scores(self, subset: str | None = None) -> Mapping[str, float]:
        return self.metrics if subset is None else self.subsets.get(subset, {})


@dataclass(frozen=True)
class ReportedTable:
    corpus: str
    """As the paper names it."""
    citation: str
    rows: Sequence[ReportedRow]
    dataset: str | None = None
    """The task's dataset that is this corpus. Without one, it is shown beside every dataset."""
    note: str = ""
