"""What a host holds while its system works: a process, and a fold's private folder."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from .devices import Device
from .events import Event, Fact
from .jobs import Lesson
from .private_folder import PrivateFolder
from .process import Process


class Workspace:
    def __init__(self, folder: Path, device: Device, log: Path) -> None:
        self._folder, self._device, self._log = folder, device, log
        self._private: PrivateFolder | None = None
        self._peak: dict[str, int] = {}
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

    def memory_news(self, lesson: Lesson | None) -> list[Event]:
        """The process's peak memory, whenever it has risen or the lesson is another."""
        peak = {lesson.key if lesson else "": self.process.peak_memory()} if self.process else {}
        news, self._peak = peak != self._peak, peak
        return [Fact({"memory": peak})] if news else []

    def close(self, patience: float) -> None:
        process, self.process = self.process, None
        if process:
            process.close(patience)
        private, self._private = self._private, None
        if private:
            private.close()
