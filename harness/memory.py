"""Keeping Python's cycle collector out of bulk work."""

import gc
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def collector_paused() -> Iterator[None]:
    """Reading a corpus makes many small objects and no cycles. Scanning them takes a fifth."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            # This ages the new objects unscanned, or the next collections would go through them.
            gc.freeze()
            gc.unfreeze()
            gc.enable()


def peak_memory(pid: int, *, with_children: bool) -> int:
    """Resident bytes: on Linux each process's highest so far, elsewhere those of this moment."""
    import psutil

    total = 0
    with suppress(psutil.Error, OSError):  # any of them may end meanwhile
        parent = psutil.Process(pid)
        for process in (parent, *(parent.children(recursive=True) if with_children else ())):
            status = Path(f"/proc/{process.pid}/status")
            highest = psutil.LINUX and re.search(rb"VmHWM:\s*(\d+)", status.read_bytes())
            total += int(highest[1]) << 10 if highest else process.memory_info().rss
    return total
