"""Writing a table or a plot where the user asked."""

from pathlib import Path

from ..errors import InputError
from ..store import SUBMISSION


def write_output(path: Path, content: bytes, option: str) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give {option} the name of a file.")
    if (path.resolve().parent / SUBMISSION).exists():
        raise InputError(f"{path} lies in an entry. Give {option} a file outside the store.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)  # not by renaming: the path may be a link or a device
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror}. Give another {option}."
        ) from None
