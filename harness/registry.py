"""Tasks by name. Each is imported only when it is asked for."""

from functools import cache
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, cast

from .errors import InputError

if TYPE_CHECKING:
    from .task import AnyTask

_GROUP = "harness.tasks"


def task_names() -> list[str]:
    return sorted(entry_points(group=_GROUP).names)


@cache
def get_task(name: str) -> "AnyTask":
    found = entry_points(group=_GROUP, name=name)
    if not found:
        raise InputError(f"There is no task {name!r}. The tasks are {', '.join(task_names())}.")
    return cast("AnyTask", found[name].load()())
