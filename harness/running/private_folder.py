"""A working folder for one fold, so that a checkpoint never reaches another fold.

It mirrors the real one with links, so relative paths read as ever. New files stay in it.
"""

import contextlib
import os
import tempfile
from collections import deque
from pathlib import Path

from ..cache import cache_path

_MOST_LINKS = 5000


class PrivateFolder:
    def __init__(self, real: Path, parent: Path) -> None:
        parent.mkdir(parents=True, exist_ok=True)
        self.root = Path(tempfile.mkdtemp(prefix="fold-", dir=parent)).resolve()
        self.path = self._twin(real)
        self.path.mkdir(parents=True, exist_ok=True)
        for ancestor in real.parents:  # for paths that start with `..`
            self._link_all(ancestor)
        folders, links = deque([real]), 0
        while folders and links < _MOST_LINKS:
            twin = self._twin(folder := folders.popleft())
            if twin.is_symlink():
                twin.unlink()
                twin.mkdir()
            children = self._link_all(folder)
            links += len(children)
            folders += filter(_may_be_written_to, children)

    def close(self) -> None:
        """Keep only what the system wrote."""
        for folder, subfolders, files in os.walk(self.root, topdown=False):
            for name in (*subfolders, *files):
                if (path := Path(folder, name)).is_symlink():
                    path.unlink()
            with contextlib.suppress(OSError):
                Path(folder).rmdir()

    def _twin(self, real: Path) -> Path:
        return self.root / real.relative_to(real.anchor)

    def _link_all(self, folder: Path) -> list[Path]:
        children = []
        with contextlib.suppress(OSError):
            children = list(folder.iterdir())
        for child in children:
            with contextlib.suppress(FileExistsError):
                self._twin(child).symlink_to(child)
        return children


def _may_be_written_to(path: Path) -> bool:
    """Environments, hidden folders and the cache stay whole, behind one link."""
    if path.name.startswith(".") or path.is_symlink() or not path.is_dir() or path == cache_path():
        return False
    return not any(map(os.path.exists, (path / "pyvenv.cfg", path / "conda-meta")))
