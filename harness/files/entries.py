"""The files in a folder, a zip or a tar archive, met through one interface and never unpacked."""

import gzip
import lzma
import os
import tarfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import IO, cast

from ..errors import InputError

MAX_FILE_BYTES = 1 << 30
MAX_ZIP_BYTES = 4 << 30
MAX_ZIP_FILES = 1_000_000

_DECOMPRESSORS: dict[str, Callable[[IO[bytes]], object]] = {".gz": gzip.open, ".xz": lzma.open}
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)
_CLUTTER = frozenset({"__macosx", "__pycache__", "thumbs.db", "desktop.ini"})


@dataclass(frozen=True, slots=True)
class FileEntry:
    """One file. `path` is its place in its folder or archive, `origin` its name in messages."""

    path: str
    origin: str
    open: Callable[[], IO[bytes]]

    @property
    def name(self) -> str:
        """Its name in NFC, without any `.gz` or `.xz`."""
        name = self.path.rpartition("/")[2]
        return name[:-3] if name[-3:].lower() in _DECOMPRESSORS else name

    @property
    def stem(self) -> str:
        return self.name.rpartition(".")[0] or self.name

    @property
    def suffix(self) -> str:
        return self.name[len(self.stem) :].lower()

    def read(self, most_bytes: int | None = None) -> bytes:
        """Its content. With `most_bytes`, reading stops soon after that many."""
        decompress = _DECOMPRESSORS.get(self.path[-3:].lower())
        with _reading(self.origin), self.open() as raw:
            stream = cast(IO[bytes], decompress(raw)) if decompress else raw
            data = BytesIO()
            while chunk := stream.read(1 << 16):
                if data.write(chunk) and data.tell() > MAX_FILE_BYTES:
                    raise InputError(f"{self.origin} is over the limit of 1 GiB for one file.")
                if most_bytes is not None and data.tell() > most_bytes:
                    break
        return data.getvalue()


def entry_at(path: Path) -> FileEntry:
    return _entry(path.name, str(path), lambda: path.open("rb"))


def is_container(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() == ".zip" or is_tar(path)


def is_tar(path: Path) -> bool:
    return path.name.lower().endswith((".tgz", ".tar.gz", ".tar"))


@contextmanager
def open_entries(
    path: Path, keep: tuple[str, ...] = ("",), follow_links: bool = False
) -> Iterator[list[FileEntry]]:
    """List a container's files whose names end as in `keep`, or the one file at `path`.

    With `follow_links`, linked folders are entered too, unless they lead back up.
    """
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")

    def wanted(name: str) -> bool:
        return name.lower().endswith(keep) and not any(map(_is_clutter, PurePosixPath(name).parts))

    if not is_container(path):
        yield [entry_at(path)]
    elif path.is_dir():
        yield list(_folder_entries(path, keep, follow_links))
    elif is_tar(path):
        yield _tar_entries(path, wanted)
    else:
        with _reading(str(path)):
            archive = zipfile.ZipFile(path)
        with archive:
            yield _zip_entries(archive, wanted)


def _entry(path: str, origin: str, opener: Callable[[], IO[bytes]]) -> FileEntry:
    return FileEntry(unicodedata.normalize("NFC", path), origin, opener)


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name.lower() in _CLUTTER


def _folder_entries(root: Path, keep: tuple[str, ...], follow_links: bool) -> Iterator[FileEntry]:
    for folder, subfolders, names in os.walk(root, followlinks=follow_links):
        if follow_links and _leads_back(Path(folder), root):
            subfolders.clear()
            continue
        subfolders[:] = sorted(name for name in subfolders if not _is_clutter(name))
        inside = folder[len(str(root)) + 1 :].replace(os.sep, "/")
        for name in sorted(names):
            if name.lower().endswith(keep) and not _is_clutter(name):
                origin = f"{folder}{os.sep}{name}"
                opener = cast(Callable[[], IO[bytes]], partial(open, origin, "rb", buffering=0))
                yield _entry(f"{inside}/{name}" if inside else name, origin, opener)


def _leads_back(folder: Path, root: Path) -> bool:
    target, on_the_way = folder.resolve(), folder.relative_to(root).parents
    return any((root / above).resolve().is_relative_to(target) for above in on_the_way)


def _zip_entries(archive: zipfile.ZipFile, wanted: Callable[[str], bool]) -> list[FileEntry]:
    members = {_zip_name(info): info for info in archive.infolist() if not info.is_dir()}
    members = {name: info for name, info in sorted(members.items()) if wanted(name)}
    size = sum(info.file_size for info in members.values())
    if len(members) > MAX_ZIP_FILES or size > MAX_ZIP_BYTES:
        raise InputError(
            f"{archive.filename} is over the limits for a zip, 4 GiB unpacked and "
            f"{MAX_ZIP_FILES:,} files. Unpack it and give the folder."
        )
    if any(info.flag_bits & 0x1 for info in members.values()):
        raise InputError(f"{archive.filename} needs a password. Unpack it and give the folder.")
    return [
        _entry(name, f"{archive.filename}/{name}", partial(archive.open, info))
        for name, info in members.items()
    ]


def _zip_name(info: zipfile.ZipInfo) -> str:
    # macOS writes UTF-8 names without the flag that says so, and zipfile then reads code page 437.
    name = info.filename.replace("\\", "/")
    if info.flag_bits & 0x800:
        return name
    utf8 = name.encode("cp437", "replace").decode("utf-8", "replace")
    return name if "\ufffd" in utf8 else utf8


def _tar_entries(path: Path, wanted: Callable[[str], bool]) -> list[FileEntry]:
    """Stream the archive once and keep the wanted members in memory."""
    entries, size = [], 0
    opener = open if path.suffix.lower() == ".tar" else gzip.open
    with (
        _reading(str(path)),
        opener(path, "rb") as stream,
        tarfile.open(fileobj=stream, mode="r:") as archive,
    ):
        for member in archive:
            if member.isfile() and wanted(member.name):
                if (size := size + member.size) > MAX_FILE_BYTES:
                    raise InputError(f"{path} holds over 1 GiB to read. Unpack it first.")
                data = cast(IO[bytes], archive.extractfile(member)).read()
                entries.append(_entry(member.name, f"{path}/{member.name}", partial(BytesIO, data)))
        while stream.read(1 << 20):  # gzip checks its CRC only at the very end
            pass
    return sorted(entries, key=lambda entry: entry.path)


@contextmanager
def _reading(origin: str) -> Iterator[None]:
    try:
        yield
    except NotImplementedError as error:  # such as Windows's Deflate64
        raise InputError(f"Cannot read {origin}: {error}. Unpack it and give the folder.") from None
    except _DAMAGE as error:
        reason = getattr(error, "strerror", None) or f"it is damaged or cut short ({error})"
        raise InputError(f"Cannot read {origin}: {reason}.") from error
