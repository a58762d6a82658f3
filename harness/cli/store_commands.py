"""`harness show`, `verify`, `rescore` and `remove`."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from ..errors import InputError
from ..messages import log, printable
from . import options as o

if TYPE_CHECKING:
    from ..upkeep import Check


def show(
    entry: Annotated[str | None, Argument(help="A name or a folder. By default, a list.")] = None,
    submissions: o.Submissions = o.DEFAULT_STORE,
    json: o.Json = False,
) -> None:
    """List the stored entries, or show one."""
    from ..store import Store
    from .reports import print_entries, print_entry

    store = Store(submissions)
    if entry is None:
        print_entries(store.entries(), json)
    else:
        print_entry(store.find(entry), json)


def verify(
    entries: o.Entries = None,
    dataset: o.EntryDataset = None,
    submissions: o.Submissions = o.DEFAULT_STORE,
) -> None:
    """Derive stored results again, and fail on any drift."""
    from .. import upkeep

    _report(upkeep.verify(entries or (), dataset=dataset, submissions=submissions))


def rescore(
    entries: o.Entries = None,
    dataset: o.EntryDataset = None,
    submissions: o.Submissions = o.DEFAULT_STORE,
) -> None:
    """Score stored predictions again, after a task's version rises."""
    from .. import upkeep

    _report(upkeep.rescore(entries or (), dataset=dataset, submissions=submissions))


def remove(
    entry: Annotated[str, Argument(help="A name or a folder.")],
    curve: Annotated[bool, Option("--curve", help="Remove it at every budget.")] = False,
    submissions: o.Submissions = o.DEFAULT_STORE,
) -> None:
    """Take an entry out of the store."""
    from .. import upkeep
    from ..store import Store

    names = [entry]
    if curve:
        store = Store(submissions)
        wanted = store.find(entry).curve
        if not (names := [str(e) for e in store.entries() if e.curve == wanted and e.budget]):
            raise InputError(f"{entry!r} has no points at budgets. Leave out --curve.")
    for name in names:
        log.info("Removed. A copy is kept in %s", upkeep.remove(name, submissions=submissions))


def _report(checks: Sequence["Check"]) -> None:
    for check in checks:
        print(printable(f"{check.status:<12}  {check.entry}  {check.detail}".rstrip()))
    tally = Counter(check.status for check in checks)
    log.info("%s.", ", ".join(f"{n} {status}" for status, n in tally.items()) or "No entries")
    if not all(check.ok for check in checks):
        raise Exit(1)
