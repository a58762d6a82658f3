"""What a host reports while its system works."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from .jobs import JobLine, Lesson


class Answer(NamedTuple):
    key: str
    prediction: Any
    seconds: float


class Failure(NamedTuple):
    key: str
    log: str
    cost_the_process: bool


class Fact(NamedTuple):
    """Something to keep with the outputs: files read, hardware, time spent setting up."""

    record: dict[str, Any]


Event = Answer | Failure | Fact


class HostLostError(Exception):
    """The machine went away. Its jobs are not to blame."""


class Host(Protocol):
    """One device, and the system on it."""

    stays_loaded: bool
    """Whether the system outlives an attempt, so that small ones are cheap."""
    batch_size: int

    def attempt(self, lesson: Lesson | None, jobs: Sequence[JobLine]) -> Iterator[list[Event]]:
        """Try the jobs. Those left unmentioned were never reached.

        It yields every fraction of a second, if only an empty list, so that it can be stopped.
        """

    def close(self, patience: float) -> None: ...
