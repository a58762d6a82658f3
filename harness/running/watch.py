"""Noting the modules and files that a Python system reads, as a compiler lists its headers."""

import os
import sys
import sysconfig
from collections.abc import Collection
from pathlib import Path
from typing import Any

from ..cache import cache_path
from .checkpoints import checkpoint_folder
from .fingerprints import Fingerprints, fingerprint, named_paths

_STARTS_A_PROCESS = frozenset({"subprocess.Popen", "os.system", "os.fork", "os.posix_spawn"})


class Watch:
    def __init__(self) -> None:
        paths = sysconfig.get_paths()
        self._packages = (paths["purelib"], paths["platlib"])
        unwatched = (paths["stdlib"], str(checkpoint_folder()), "/proc/", "/sys/", "/dev/")
        self._system_folders = (*self._packages, *unwatched)
        self._modules = set(sys.modules)
        self._known: set[str] = set()
        self._inputs: set[str] = set()
        self._written: set[str] = set()
        self._news: Fingerprints = {}
        self._busy = False
        self.is_blind = False
        """Whether the system has started a process, whose reading cannot be seen."""
        self.private_root = ""
        """Of the folder of links in which a fold works."""
        self.earlier_folds = 0.0, 0.0
        """From the start of the run to that of this fold."""
        self.leak: str | None = None
        """A file that this fold read and an earlier one wrote."""
        sys.addaudithook(self._audit)

    def ignore(self, paths: Collection[str]) -> None:
        """Items' own files are part of each item's key, not of the system's."""
        self._inputs.update(paths)
        self._known.update(paths)

    def news(self) -> Fingerprints:
        """The files read since the last call. None marks one that the system itself writes."""
        if len(sys.modules) != len(self._modules):
            for name, module in sys.modules.copy().items():
                if name not in self._modules:
                    self._note_module(name, getattr(module, "__dict__", {}).get("__file__"))
            self._modules = set(sys.modules)
        news, self._news = self._news, {}
        return news

    def _note_module(self, name: str, file: object) -> None:
        self.is_blind |= name.startswith("multiprocessing.popen_")
        if isinstance(file, str) and "." not in name and file.startswith(self._packages):
            # An installed package is known by its metadata's folder, which holds its version.
            for record in Path(self._packages[0]).glob(f"{name}-*.dist-info/RECORD"):
                self._note(str(record))
            self._note(file)
        elif isinstance(file, str) and not file.startswith(self._system_folders):
            self._note(self._real(file))

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not self._busy and not isinstance(arguments[0], int):
            self._opened(arguments[0], arguments[2])
        elif event == "sqlite3.connect":
            self._opened(arguments[0], os.O_RDONLY)
        elif event in _STARTS_A_PROCESS:
            self.is_blind = True
            if event == "subprocess.Popen":
                for named in named_paths(arguments[1], Path(arguments[2] or Path.cwd())):
                    self._note(self._real(named))

    def _opened(self, name: Any, flags: int) -> None:
        path = self._real(name)
        if path.startswith(self._system_folders) or path.endswith(".pyc"):
            return
        if not flags & (os.O_WRONLY | os.O_CREAT):  # `r+`, as of a memory map, is reading
            self._note(path)
            if (
                self.private_root
                and path not in self._inputs
                and self._is_from_an_earlier_fold(name)
            ):
                self.leak = path
            return
        if self.private_root and flags & os.O_TRUNC and self._is_link_of_ours(name):
            Path(os.fsdecode(name)).unlink()  # the fold gets a file of its own
        elif path not in self._written:
            self._written.add(path)
            self._known.add(path)
            self._news[path] = None

    def _is_from_an_earlier_fold(self, name: Any) -> bool:
        """Libraries keep their downloads in hidden folders of the home folder, for all to share."""
        path, (start, end) = Path(os.fsdecode(name)).resolve(), self.earlier_folds
        if str(path).startswith((f"{Path.home()}/.", str(cache_path()), self.private_root)):
            return False
        return path.is_file() and start < path.stat().st_mtime < end

    def _is_link_of_ours(self, name: Any) -> bool:
        link = Path(os.fsdecode(name)).absolute()
        return link.is_symlink() and link.parent.resolve().is_relative_to(self.private_root)

    def _real(self, name: Any) -> str:
        path = os.path.abspath(os.fsdecode(name))  # noqa: PTH100 - the user's links stay links
        return path.removeprefix(self.private_root)

    def _note(self, path: str) -> None:
        if path not in self._known:
            self._known.add(path)
            self._busy = True  # taking the fingerprint opens the file again
            try:
                self._news[path] = fingerprint(path)
            finally:
                self._busy = False
