"""The official PrIMuS download, and archives that are converted only once."""

import contextlib
from pathlib import Path

from harness.cache import cache_path, file_digest
from harness.dataset import About
from harness.downloads import Download
from harness.files.atomic import write_atomically
from harness.files.entries import entry_at
from harness.files.tables import Row, json_lines, read_rows
from harness.messages import log

from .layouts import PRIMUS, read_layout

ARCHIVE = Download(
    "https://grfia.dlsi.ua.es/primus/packages/primusCalvoRizoAppliedSciences2018.tgz",
    "primus/primusCalvoRizoAppliedSciences2018.tgz",
    checksum=None,
)
SAMPLES = 87_678


def fetch_primus(task_version: int) -> Path:
    def accept(download: Path) -> None:
        if (found := len(read_archive(download, task_version)[0])) != SAMPLES:
            raise ValueError(f"it holds {found:,} samples, not {SAMPLES:,}")

    return ARCHIVE.fetch(accept)


def read_archive(path: Path, task_version: int) -> tuple[list[Row], About]:
    """Streaming past the images takes most of the time, so PrIMuS's labels are kept."""
    converted = cache_path("corpora", f"primus-v{task_version}-{file_digest(path)}.jsonl")
    if converted.is_file():
        return read_rows(entry_at(converted), ("id",)), PRIMUS
    log.info("Reading the archive. A PrIMuS archive is read only once.")
    rows, about = read_layout(path)
    if about is PRIMUS:
        with contextlib.suppress(OSError):
            write_atomically(converted, json_lines(row.cells for row in rows))
    return rows, about
