"""Names that are safe as folders on every system."""

import re
import unicodedata

from .errors import InputError

LONGEST_NAME = 100


def slug(text: str) -> str:
    """Lower case, with a dash for whatever a file system or a shell would trip over."""
    text = unicodedata.normalize("NFC", text).lower().replace(" +", "+")
    return re.sub(r"[^\w.+=-]+", "-", text).strip(".-")


def entry_folder_name(name: str) -> str:
    folder = slug(name)
    if not folder or not name.isprintable() or re.search(r"[/\\]|^\.", name):
        raise InputError(
            f"{name!r} cannot name an entry. Use letters or digits, no slash and no leading dot."
        )
    if len(name) > LONGEST_NAME or len(folder.encode()) > 2 * LONGEST_NAME:
        raise InputError(f"The entry's name is too long. Use at most {LONGEST_NAME} characters.")
    return folder
