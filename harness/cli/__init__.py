"""The command line. Commands import what they need when they run, which keeps `--help` quick."""

import atexit
import gc
import logging
import os
import sys
from collections.abc import Sequence

from ..errors import HarnessError, InputError
from ..messages import log, printable


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        label = {logging.WARNING: "Warning: ", logging.ERROR: "Error: "}.get(record.levelno, "")
        print(label + printable(record.getMessage()), file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> None:
    from .app import build_app

    arguments = list(sys.argv[1:] if arguments is None else arguments)
    atexit.register(gc.freeze)  # or Python looks for garbage among all modules before it ends
    handler = _Messages()
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        build_app(arguments)(arguments, prog_name="harness")
    except BrokenPipeError:  # as in `harness show | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (HarnessError, OSError) as error:
        log.error("%s", error)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except MemoryError:
        log.error("Out of memory. Free some, or give a smaller input.")
        sys.exit(1)
    finally:
        log.removeHandler(handler)
