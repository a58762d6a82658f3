"""What a host holds while its system works: a process, and a fold's private folder."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from .devices import Device
from .private_folder import PrivateFolder
from .process import Process


class Workspace:
    def __init__(self, folder: Path, device: Device, log: Path) -> None:
        self._folder, self._device, self._log = folder, device, log
        self._private: PrivateFolder | None = None
        self.process: Process | None = None

    def make_private(self) -> PrivateFolder:
        self._private = PrivateFolder(self._folder, self._log.parent)
        return self._private

    def start(self, arguments: Sequence[str], environment: Mapping[str, str]) -> Process:
        """On the device, and in the private folder if there is one."""
        folder = self._private.path if self._private else self._folder
        variables = {**self._device.environment(), **environment}
        self.process = Process(arguments, folder, variables, self._log)
        return self.process

    def close(self, patience: float) -> None:
        process, self.process = self.process, None
        if process:
            process.close(patience)
        private, self._private = self._private, None
        if private:
            private.close()
