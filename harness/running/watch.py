"""Noting the modules and files that a Python system reads, as a compiler lists its headers."""

import os
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from .fingerprints import Fingerprints, fingerprint, named_paths

_WRITING = os.O_WRONLY | os.O_RDWR


class Watch:
    def __init__(self) -> None:
        paths = sysconfig.get_paths()
        self._packages = (paths["purelib"], paths["platlib"])
        self._system_folders = (*self._packages, paths["stdlib"], "/proc/", "/sys/", "/dev/")
        self._modules = set(sys.modules)
        self._known: set[str] = set()
        self._written: set[str] = set()
        self._news: Fingerprints = {}
        self._busy = False
        sys.addaudithook(self._audit)

    def ignore(self, paths: Iterable[str]) -> None:
        """Items' own files are part of each item's key, not of the system's."""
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
        if isinstance(file, str) and "." not in name and file.startswith(self._packages):
            # An installed package is known by its metadata's folder, which holds its version.
            for record in Path(self._packages[0]).glob(f"{name}-*.dist-info/RECORD"):
                self._note(str(record))
            self._note(file)
        elif isinstance(file, str) and not file.startswith(self._system_folders):
            self._note(file)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not self._busy and not isinstance(arguments[0], int):
            path = os.path.abspath(os.fsdecode(arguments[0]))  # noqa: PTH100 - links stay links
            if path.startswith(self._system_folders) or path.endswith(".pyc"):
                return
            if not arguments[2] & _WRITING:
                self._note(path)
            elif path not in self._written:
                self._written.add(path)
                self._known.add(path)
                self._news[path] = None
        elif event == "subprocess.Popen":
            for named in named_paths(arguments[1], Path(arguments[2] or Path.cwd())):
                self._note(str(named))

    def _note(self, path: str) -> None:
        if path not in self._known:
            self._known.add(path)
            self._busy = True  # taking the fingerprint opens the file again
            try:
                self._news[path] = fingerprint(path)
            finally:
                self._busy = False
