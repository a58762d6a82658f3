"""Which pages are scored, and which a system learns from."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any
from unicodedata import normalize

from harness.dataset import Dataset
from harness.errors import InputError, name_some
from harness.folds import Split
from harness.messages import log

from .files.sheets import IMAGE, TEST, TRAINING, Sheet
from .item import Page, PageExample, Truth

FOLDS = 3
_ADD_IMAGES = "Add them as images/PAGE.png, or in any other format."


def comma_list(value: Any) -> Any:
    """An option's list, given as text or in Python, in the one form that is recorded."""
    names = value.split(",") if isinstance(value, str) else value
    if not isinstance(names, list | tuple):
        return value
    if not (kept := [name for name in (normalize("NFC", str(n)).strip() for n in names) if name]):
        raise ValueError("give at least one name")
    return ",".join(kept)


def divide(sheets: Sequence[Sheet], test_pages: str | None, path: Path) -> None:
    """Put each sheet in a part: as the option says, else as its folder does, else the test."""
    parts = {sheet.part for sheet in sheets}
    if test_pages:
        _name_test_pages(sheets, test_pages.split(","), path)
    elif TEST in parts and None in parts:
        loose = [sheet.id for sheet in sheets if sheet.part is None]
        raise InputError(
            f"{path} has pages outside training/ and test/: {name_some(loose)}. Move them into "
            "one of the two, or name the test pages with --test-pages."
        )
    elif TEST not in parts:
        for sheet in sheets:
            sheet.part = sheet.part if None in parts and sheet.part else TEST
    tested = {sheet.id: sheet for sheet in sheets if sheet.part == TEST}
    for sheet in sheets:
        if sheet.part == TRAINING and sheet.id in tested:
            if _same_page(sheet, tested[sheet.id]):
                raise InputError(
                    f"{path} has the page {sheet.id!r} in both training/ and test/. Keep it in one."
                )
            sheet.id = f"{TRAINING}-{sheet.id}"


def _name_test_pages(sheets: Sequence[Sheet], names: Sequence[str], path: Path) -> None:
    ids = [sheet.id for sheet in sheets]
    wanted = {name if name in ids else name.rpartition(".")[0] or name for name in names}
    if unknown := sorted(wanted.difference(ids)):
        raise InputError(
            f"--test-pages: {path} has no page {name_some(unknown)}. It has {name_some(ids, 10)}."
        )
    for sheet in sheets:
        sheet.part = TEST if sheet.id in wanted else TRAINING


def _same_page(first: Sheet, second: Sheet) -> bool:
    shared = first.files.keys() & second.files.keys()
    roles = {IMAGE} & shared or shared
    return all(first.files[role].read() == second.files[role].read() for role in roles)


def with_images(examples: Sequence[PageExample]) -> list[PageExample]:
    kept = [example for example in examples if example.item.image]
    if not kept:
        raise InputError(f"The dataset has no images to run a system on. {_ADD_IMAGES}")
    if len(kept) < len(examples):
        log.warning("Only %d of %d pages have an image.", len(kept), len(examples))
    return kept


def splits(dataset: Dataset[Page, Truth]) -> list[Split]:
    """With no training pages they take turns, so that all are scored, as by `harness score`."""
    pages = [example for example in dataset.examples if example.item.image]
    if dataset.training:
        if bare := [example.item.id for example in dataset.training if not example.item.image]:
            raise InputError(f"There is no image of {name_some(bare)} to learn from. {_ADD_IMAGES}")
        return [Split("", test=pages, train=dataset.training)]
    if len(pages) < 2:
        raise InputError(
            f"A system that learns needs a page to learn from, and {dataset.name} has only its "
            "test page. Add another."
        )
    count = min(FOLDS, len(pages))
    log.info(
        "No pages are set aside for training, so the system is trained %d times, each time "
        "without the pages that it then predicts. To train once, name the --test-pages.",
        count,
    )
    return [
        Split(
            f"fold-{fold + 1}",
            test=pages[fold::count],
            train=[page for index, page in enumerate(pages) if index % count != fold],
        )
        for fold in range(count)
    ]
