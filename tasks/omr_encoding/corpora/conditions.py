"""Harder forms of a corpus. Ids, groups and folds stay those of the clean one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from ..item import StaffExample
from ..notation.contextual import contextual_symbols, plain_symbols
from .noise import Recogniser
from .pieces import with_context
from .unkeyed import without_repeated_openings

Condition = Literal["clean", "noisy", "unkeyed", "noisy-unkeyed"]


def under_condition(
    examples: Sequence[StaffExample], condition: Condition
) -> Sequence[StaffExample]:
    if condition == "clean":
        # Staves that all show their clef stand alone, and context would only slow a run.
        stand_alone = all(not e.item.index or "clef" in e.item.agnostic for e in examples)
        return examples if stand_alone else with_context(examples)
    # In the contextual dialect every note would give the true clef and key away.
    is_contextual = any("@clef" in example.item.agnostic for example in examples)
    if is_contextual:
        examples = [_showing(e, plain_symbols(e.item.agnostic.split())) for e in examples]
    if "unkeyed" in condition:
        examples = without_repeated_openings(examples)
    if "noisy" in condition:
        recogniser = Recogniser(example.item.agnostic for example in examples)
        examples = [_showing(e, recogniser.misread(e.item.agnostic, e.item.id)) for e in examples]
    if is_contextual:
        examples = [_showing(e, contextual_symbols(e.item.agnostic.split())) for e in examples]
    return with_context(examples)


def _showing(example: StaffExample, symbols: Sequence[str]) -> StaffExample:
    return replace(example, item=replace(example.item, agnostic=" ".join(symbols)))
