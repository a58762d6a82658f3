"""From a corpus's rows to examples: symbols, notation, groups and folds."""

import re
from collections.abc import Iterable, Mapping, Sequence, Set

from harness.dataset import About, Contents, Example
from harness.errors import InputError, counted
from harness.files.tables import Row
from harness.folds import deal_folds

from ..item import Staff
from ..notation.agnostic import agnostic_text, single_spaced
from ..notation.kern import Notation, has_duration, is_mensural, read_token, without_comments

FOLDS = 10
MOST_SYMBOLS = 10_000


def staff_text(value: object) -> str:
    """A staff that was given as text or as a list of symbols."""
    if isinstance(value, str):
        return value
    if isinstance(value, Iterable) and not isinstance(value, Mapping | Set | bytes):
        symbols = list(value)
        if all(isinstance(symbol, str) for symbol in symbols):
            return " ".join(symbols)
    kind = "null" if value is None else type(value).__name__
    raise ValueError(f'expected text or a list of symbols, not {kind}. Write "" for none')


def build_corpus(rows: Sequence[Row], about: About, fold_count: int | None) -> Contents[Staff, str]:
    targets, notations = _read_targets([without_comments(_side(row, "kern")) for row in rows])
    if rows and not any(targets):
        raise InputError(f"{rows[0].where}: every target in the corpus is empty.")
    staves = [_staff(row, notation) for row, notation in zip(rows, notations, strict=True)]
    _check_rows(rows, staves, targets)
    groups = [_group(staff) for staff in staves]
    folds = _own_folds(rows, fold_count) or _dealt_folds(groups, staves, fold_count)
    examples = [
        Example(staff, target, group, row.group("subset"), fold)
        for row, staff, target, group, fold in zip(
            rows, staves, targets, groups, folds, strict=True
        )
    ]
    kinds = {group.partition(":")[0] for group in groups}
    return Contents(examples, kinds.pop() if len(kinds) == 1 else "group", about)


def _side(row: Row, column: str) -> str:
    try:
        return staff_text(row.cells[column])
    except ValueError as error:
        raise InputError(f'{row.where}, "{column}": {error}.') from None


def _staff(row: Row, notation: Notation) -> Staff:
    index = row.group("index")
    if index is not None and not re.fullmatch(r"[0-9]{1,9}", index):
        raise InputError(f'{row.where}: "index" must be a whole number, not {index!r}.')
    return Staff(
        id=row.id,
        agnostic=agnostic_text(_side(row, "agnostic")),
        notation=notation,
        page=row.group("page"),
        piece=row.group("piece"),
        index=None if index is None else int(index),
    )


def _check_rows(rows: Sequence[Row], staves: Sequence[Staff], targets: Sequence[str]) -> None:
    places: dict[str, Row] = {}
    for row, staff, target in zip(rows, staves, targets, strict=True):
        if (first := places.setdefault(staff.id, row)) is not row:
            raise InputError(
                f"{row.where}: the id {staff.id!r} is repeated, after {first.where}. Give each "
                "staff its own id."
            )
        if target.count(" ") >= MOST_SYMBOLS:
            raise InputError(f"{row.where}: a staff may have at most {MOST_SYMBOLS:,} symbols.")


def _read_targets(texts: Sequence[str]) -> tuple[list[str], list[Notation]]:
    """Each target as single-spaced symbols, and its notation, which most of its notes decide."""
    tokens: set[str] = set()
    for text in texts:
        tokens.update(text.split())
    votes = {token: 1 if is_mensural(token) else -has_duration(token) for token in tokens}
    notations: list[Notation] = ["kern"] * len(texts)
    if 1 in votes.values():
        notations = [
            "mens" if sum(map(votes.__getitem__, t.split())) >= 0 else "kern" for t in texts
        ]
    readings = {name: {t: read_token(t, name) for t in tokens} for name in set(notations)}
    if all(token == symbol for table in readings.values() for token, symbol in table.items()):
        return list(map(single_spaced, texts)), notations
    targets = [
        " ".join(filter(None, map(readings[notation].__getitem__, text.split())))
        for text, notation in zip(texts, notations, strict=True)
    ]
    return targets, notations


def _group(staff: Staff) -> str:
    if staff.piece is not None:
        return f"piece:{staff.piece}"
    return f"staff:{staff.id}" if staff.page is None else f"page:{staff.page}"


def _own_folds(rows: Sequence[Row], fold_count: int | None) -> Sequence[str | None]:
    folds = [row.group("fold") for row in rows]
    if not any(folds):
        return []
    if None in folds:
        raise InputError(
            f"{rows[folds.index(None)].where}: the staff has no fold, though others have. Give "
            "every staff a fold, or none."
        )
    if fold_count is not None:
        raise InputError("The corpus gives its own folds, so leave out --fold-count.")
    return folds


def _dealt_folds(
    groups: Sequence[str], staves: Sequence[Staff], fold_count: int | None
) -> Sequence[str | None]:
    available = len(set(groups))
    if available < (fold_count or FOLDS):
        if fold_count is None:
            return [None] * len(groups)
        raise InputError(
            f"--fold-count {fold_count} is too many: the corpus has "
            f"{counted(available, 'piece or page', 'pieces or pages')} to deal out."
        )
    dealt = deal_folds(groups, [staff.agnostic for staff in staves], fold_count or FOLDS)
    return list(map(str, dealt))
