"""Language codes from the ways that people write them."""

import re
from functools import cache

# The benchmark's own four, which then need no database, also by their names for themselves.
_COMMON = {
    spelling: code
    for code, spellings in {
        "de": ("german", "deutsch"),
        "en": ("english",),
        "es": ("spanish", "español", "espanol"),
        "fr": ("french", "français", "francais"),
    }.items()
    for spelling in (code, *spellings)
}


@cache
def language_code(name: str, *, widely_known: bool = False) -> str | None:
    """`de` for `German`, `DE`, `deu` and `de-AT`. None for what is no language.

    `widely_known` is for guesses, such as a folder's name: `new` and `dev` are codes too.
    """
    name = re.sub(r"(?<=^\w\w)[-_][a-z]{2}$", "", name.strip().lower())
    if name in _COMMON:
        return _COMMON[name]
    from pycountry import languages

    for field in (
        ("alpha_2", "name") if widely_known else ("alpha_2", "alpha_3", "bibliographic", "name")
    ):
        if language := languages.get(**{field: name}):
            return getattr(language, "alpha_2", None if widely_known else language.alpha_3)
    return None


def require_language(name: str) -> str:
    if code := language_code(name):
        return code
    raise ValueError(f"{name!r} is not a known language. Write its ISO 639 code, such as en")
