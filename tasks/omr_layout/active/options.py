"""The protocol's options. They are recorded with each entry."""

from typing import Annotated, Literal

from pydantic import Field

from harness.task import Option

from .names import STRATEGY_NAMES

_Percent = Annotated[float, Field(ge=0, le=100)]
PATCH_SIDE = 256

OPTIONS = (
    Option(
        "strategy",
        str,
        STRATEGY_NAMES[0],
        f"How patches are chosen: {', '.join(STRATEGY_NAMES)}, a table of patches to replay, or "
        "your own .py file. The first is the default.",
        "protocol",
        may_be_file=True,
    ),
    Option(
        "keep",
        Literal["best", "validation", "last"],
        "best",
        "When a round is undone: if it scores worse on the validation patch and on all patches "
        "(best, the default), on the validation patch alone (validation), or never (last).",
        "protocol",
    ),
    Option(
        "target",
        _Percent | None,
        None,
        "Stop once the validation patch reaches this macro-F1, in percent.",
        "protocol",
    ),
    Option(
        "ink",
        Literal["image", "truth"],
        "image",
        "Estimate a candidate's ink from the image (the default), or read it from the ground "
        "truth, as the paper does and no annotator can.",
        "protocol",
    ),
    Option("min_ink", _Percent, 0.25, "A candidate's least ink, in percent (0.25).", "protocol"),
    Option("max_ink", _Percent, 95.0, "A candidate's most ink, in percent (95).", "protocol"),
    Option("per_layer", bool, False, "Each layer chooses its own patches.", "protocol"),
    Option(
        "patch_size",
        Annotated[int, Field(ge=16, le=2048)],
        PATCH_SIDE,
        f"The side of a patch, in pixels ({PATCH_SIDE}, and in a benchmark at most that).",
        "protocol",
    ),
)
DEFAULTS = {option.name: option.default for option in OPTIONS}
