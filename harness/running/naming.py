"""An entry's default name: the system, and whatever sets this run apart from its usual one."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..dataset import content_digest
from ..errors import shorten
from ..names import LONGEST_NAME
from ..submission import SystemSpec
from ..task import AnyTask, BuiltinSystem, Options
from .recipe import Recipe
from .sharing import main_code


def default_name(
    spec: SystemSpec, recipe: Recipe, task: AnyTask, usual: BuiltinSystem, options: Options
) -> str:
    """`spec` is as the entry will state it, without local paths."""
    scripts = [script.stem for script in main_code(recipe)]
    base = (
        spec.builtin or spec.in_memory or (scripts[0] if scripts else Path(recipe.command[0]).name)
    )
    settings = {
        key: _told_apart(value, recipe.settings.get(key)) for key, value in spec.settings.items()
    }
    normal = {"runs": usual.runs, "seed": 0, "limit": None}
    normal |= task.with_defaults(usual.options, "output")
    actual = spec.model_dump() | task.with_defaults(options, "output")
    unusual = {key: actual[key] for key in normal if actual[key] != normal[key]}
    unusual |= spec.protocol | ({"folds": "-".join(spec.folds)} if spec.folds else {})
    if usual.entry_name:
        name = " +".join([usual.entry_name(settings), *_marks(unusual)])
    else:
        name = "+".join([base, *_marks(settings | unusual)])
    name = name.replace("/", "-").replace("\\", "-").lstrip(".")
    if len(name) > LONGEST_NAME or not name.isprintable():
        return f"{shorten(base, 60)}+{content_digest([name])[:8]}"
    return name


def _told_apart(shown: Any, given: Any) -> Any:
    """Two checkpoints called best.pt are two entries, though neither's folder may be shown."""
    is_shortened = "/" in str(given) and "/" not in str(shown)
    return f"{shown}-{content_digest([given])[:4]}" if is_shortened else shown


def _marks(values: Mapping[str, Any]) -> list[str]:
    return [
        key if value is True else f"no-{key}" if value is False else f"{key}={value}"
        for key, value in values.items()
    ]
