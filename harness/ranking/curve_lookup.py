"""`harness.curves`: from the names that a user gives to stored curves and their plot."""

from collections.abc import Sequence
from pathlib import Path

from ..catalog import DatasetLike
from ..errors import InputError, name_some
from ..names import slug
from ..protocol import split_budget
from ..registry import get_task
from ..store import DEFAULT_STORE, Store, StoreLike
from .comparison import metric_named
from .curve_plot import save_plot
from .curves import Curve, stored_curves
from .exporting import dataset_names
from .standings import load_boards


def curves(
    task: str,
    dataset: DatasetLike = None,
    *,
    entries: Sequence[str] | str = (),
    metric: str | None = None,
    plot: StoreLike | None = None,
    submissions: StoreLike = DEFAULT_STORE,
) -> list[Curve]:
    """Return the stored curves on one dataset, and draw them to `plot` (svg, png or pdf)."""
    definition, store = get_task(task), Store(submissions)
    boards = load_boards(store, task)
    parts = (split_budget(board.dataset) for board in boards)
    stored = list(dict.fromkeys(name for name, budget in parts if budget))
    if not stored:
        raise InputError(
            f"{store.root} holds no curve for {task}. `harness run --budget` makes one."
        )
    meant = stored if dataset is None else dataset_names(boards, task, dataset)
    fitting = [name for name in stored if name in (split_budget(given)[0] for given in meant)]
    if len(fitting) != 1:
        raise InputError(f"Give --dataset one that has curves: {name_some(fitting or stored, 20)}.")
    name = fitting[0]
    found = stored_curves(boards, definition, name)
    keys = [slug(Path(e).name) for e in ([entries] if isinstance(entries, str) else entries)]
    if unknown := [key for key in keys if key not in found]:
        raise InputError(f"{name} has no curve {name_some(unknown)}. It has {name_some(found)}.")
    if not (chosen := [found[key] for key in keys or found]):
        raise InputError(f"No entry on {name} can be drawn. `harness verify` says why.")
    drawn = metric_named(definition, metric)
    if plot is not None:
        save_plot(Path(plot).expanduser(), definition, chosen, drawn)
    return chosen
