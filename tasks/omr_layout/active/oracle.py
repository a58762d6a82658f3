"""Ground truth in the place of an annotator. Nothing else in the loop holds it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from harness.errors import InputError

from ..bitmaps import Bits
from ..item import Page, Truth
from ..names import BACKGROUND
from ..patches import Box, Patch
from .candidates import Candidate, grid, grid_within


class Oracle:
    def __init__(self, train: Iterable[tuple[Page, Any]]) -> None:
        pairs = sorted(train, key=lambda pair: pair[0].id)
        self.pages = {page.id: page for page, _ in pairs}
        self._truths = {page.id: Truth.model_validate(truth) for page, truth in pairs}

    def boxes(self, page: Page, side: int) -> list[Box]:
        """The patches of a page that it can answer for."""
        annotated = self._truths[page.id].annotated()
        return grid(page.size, side) if annotated is None else grid_within(annotated, side)

    def annotate(self, candidate: Candidate, layer: str | None) -> Patch:
        page, box = candidate.page, candidate.box
        layers, region = self._bits(page)
        known = box.cut(region)
        if not known.any():
            raise InputError(
                f"The patch at ({box.left}, {box.top}) of {page.id!r} has no ground truth. Choose "
                "one inside the annotated area."
            )
        names = [layer] if layer else list(layers)
        masks = {name: box.cut(layers[name]) & known for name in names}
        return Patch(box, masks, {name: known.copy() for name in names})

    def with_true_ink(
        self, page: Page, candidates: Sequence[Candidate], layer: str | None
    ) -> list[Candidate]:
        """As in the paper: a patch's ink is the share of it that the layer, or any ink, covers."""
        layers, region = self._bits(page)
        inked = [layer] if layer else [name for name in layers if name != BACKGROUND]
        bits = np.bitwise_or.reduce([layers[name] for name in inked])
        return [
            replace(c, ink=float(c.box.cut(bits)[c.box.cut(region)].mean())) for c in candidates
        ]

    def _bits(self, page: Page) -> tuple[dict[str, Bits], Bits]:
        truth = self._truths[page.id]
        return truth.bits(page.layers, truth.size), truth.region_bits()
