"""Budgets of training data, and protocols in which a system is taught step by step."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from .errors import InputError

BudgetLike = int | str | Iterable[int] | None
LARGEST_BUDGET = 10**9
MOST_BUDGETS = 100


@dataclass(frozen=True)
class Budgets:
    """What a task's learning curves count."""

    nouns: tuple[str, str]
    usual: Sequence[int] = ()
    """A learner's curve unless the user names one. With none, it learns from all the data."""
    minutes_each: float | None = None
    """The annotation time that one unit stands for."""
    active: bool = False
    """Whether `Task.course` spends the budget. Otherwise it is a random sample of the examples."""

    def points(self, given: BudgetLike) -> list[int]:
        """One number stands for the usual curve up to it, and a list for itself."""
        if given is None:
            return list(self.usual)
        if isinstance(given, str):
            parts = [part.strip() for part in given.removesuffix(",").split(",")]
            numbers = [int(part) if re.fullmatch("[0-9]{1,10}", part) else 0 for part in parts]
            given = numbers if "," in given else numbers[0]
        if isinstance(given, Iterable):
            sizes = set(map(self.checked, given))
        else:
            sizes = {self.checked(given), *(size for size in self.usual if size < given)}
        if not 0 < len(sizes) <= MOST_BUDGETS:
            raise InputError(f"Give 1 to {MOST_BUDGETS} budgets.")
        return sorted(sizes)

    def checked(self, size: object) -> int:
        if not isinstance(size, int) or not 0 < size <= LARGEST_BUDGET:
            raise InputError(
                f"A budget is a whole number of {self.nouns[1]}, from 1 on, with no separator of "
                "thousands. For a curve, list several: --budget 2,4,8."
            )
        return size


@dataclass(frozen=True)
class Progress:
    spent: int
    """Less than the budget where the course ended early."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """Plain values to keep with the result, such as what was chosen."""


class Pupil(Protocol):
    """A system that learns, as a course sees it."""

    instance: Any
    """The user's object. Assign a copy from earlier to go back to it."""

    def fit(self, train: Sequence[Any], validation: Sequence[Any], seed: int) -> None:
        """Both are pairs of an item and what is known of its reference."""

    def predict(self, item: Any) -> Any: ...

    def renew(self, seed: int) -> None:
        """Begin again with an instance that has learnt nothing."""


class Course(Protocol):
    def advance(self, budget: int) -> Progress:
        """Teach on until the budget is spent. Budgets rise from call to call."""


def name_at_budget(dataset: str, budget: int | None) -> str:
    """Each budget has its own folder in the store, and so its own ranking."""
    return dataset if budget is None else f"{dataset}+budget={budget}"


def split_budget(name: str) -> tuple[str, int | None]:
    match = re.fullmatch(r"(.+)\+budget=([0-9]+)", name)
    return (match[1], int(match[2])) if match else (name, None)


def budget_order(name: str) -> float:
    """A key that sorts a dataset's folders by budget, and that of all the training data last."""
    return split_budget(name)[1] or float("inf")
