"""Checksummed downloads that appear in the cache whole or not at all."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from .cache import cache_path, file_digest
from .errors import HarnessError
from .files.atomic import write_atomically
from .messages import log, progress_bar

_OFFLINE = ContextVar("offline", default=False)


@contextmanager
def offline() -> Iterator[None]:
    """Inside, only what is already on disk can be fetched."""
    previous = _OFFLINE.set(True)
    try:
        yield
    finally:
        _OFFLINE.reset(previous)


@dataclass(frozen=True)
class Download:
    url: str
    target: str
    """Its path under the cache's `downloads` folder."""
    checksum: str | None
    """Such as `sha256:…` or `md5:…`. With None, the first accepted copy's is recorded and kept."""

    @property
    def path(self) -> Path:
        return cache_path("downloads", self.target)

    def fetch(self, accept: Callable[[Path], object] | None = None) -> Path:
        """Return the cached file, downloading it where it is absent or damaged.

        `accept` raises on a file that is not what was asked for. It stands in for a checksum
        where the publisher gives none.
        """
        path = self.path
        checked = path.with_name(f".{path.name}.checked")
        if path.exists() and checked.exists() and checked.read_bytes() == self._stamp():
            return path
        if _OFFLINE.get():
            raise HarnessError(f"{path.name} is not downloaded. `harness data fetch` gets it.")
        import pooch
        from filelock import FileLock

        path.parent.mkdir(parents=True, exist_ok=True)
        record = path.with_name(f"{path.name}.sha256")

        def download(url: str, partial: str, _: object) -> None:
            log.info("Downloading %s", url)
            with progress_bar(path.name) as report:
                pooch.HTTPDownloader(progressbar=_Bar(report), timeout=60, chunk_size=1 << 18)(
                    url, partial, None
                )
            if accept:
                # Readers go by the extension, which a download in progress lacks.
                named = Path(partial).rename(partial + path.suffix)
                try:
                    accept(named)
                finally:
                    named.rename(partial)

        pooch.get_logger().setLevel("WARNING")
        with FileLock(path.with_name(f".{path.name}.lock")):
            known = self.checksum or (record.read_text() if record.exists() else None)
            try:
                pooch.retrieve(self.url, known, path.name, path.parent, downloader=download)
            except (OSError, ValueError) as error:
                raise HarnessError(
                    f"Could not download {self.url}: {str(error).rstrip('.')}. If you have a "
                    "local copy of the dataset, give its path with --dataset."
                ) from error
            if known is None:
                write_atomically(record, f"sha256:{file_digest(path)}".encode())
            write_atomically(checked, self._stamp())
        return path

    def _stamp(self) -> bytes:
        """While this stays the same, a large file need not be hashed again."""
        status = self.path.stat()
        return f"{self.checksum} {status.st_size} {status.st_mtime_ns}".encode()


class _Bar:
    """The progress bar interface that pooch expects."""

    def __init__(self, report: Callable[[int, int], None]) -> None:
        self.report, self.total, self.done = report, 0, 0

    def update(self, size: int) -> None:
        self.done += size
        self.report(self.done, self.total)

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        self.report(self.total, self.total)
