"""Oversampling: training windows drawn around the annotated pixels, turned and zoomed."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from ...item import Page
from ...patches import Box, Patch
from .presets import Preset
from .scans import View

_CELL = 8  # windows are aimed at squares of this side


class Batch(NamedTuple):
    ink: Tensor
    targets: Tensor
    known: Tensor
    """Per layer, 1 where the target is annotated."""


class Windows:
    def __init__(
        self,
        patches: Sequence[tuple[Page, Patch]],
        layers: Sequence[str],
        view: View,
        preset: Preset,
        random: np.random.Generator,
    ) -> None:
        self._preset, self._random, self.layers = preset, random, layers
        self._margin = round(0.6 * preset.window)
        self._stacks = [_stack(*pair, layers, view, self._margin) for pair in patches]
        # The paper's windows go anywhere in the annotated area, the others to each layer's pixels.
        planes = [-1] if preset.is_paper else range(-2 * len(layers), -len(layers))
        self._aims = [aims for plane in planes if len(aims := self._cells(plane))]

    def _cells(self, plane: int) -> Tensor:
        """(patch, row, column) of each cell in which the plane is set."""
        found = [
            functional.pad(
                functional.max_pool2d(stack[plane][None], _CELL)[0].nonzero(), (1, 0), value=number
            )
            for number, stack in enumerate(self._stacks)
        ]
        return torch.cat(found)

    def batch(self, size: int) -> Batch:
        windows = torch.stack([self._window() for _ in range(size)])
        count = len(self.layers)
        ink, targets, known = windows.tensor_split([-2 * count, -count], dim=1)
        return Batch(ink, targets / known.clamp(min=1e-6), known)

    def _window(self) -> Tensor:
        random, preset = self._random, self._preset
        # A layer first, then a place: a rare layer is seen as often as a common one.
        aims = self._aims[random.integers(len(self._aims))]
        number, *cell = aims[random.integers(len(aims))].tolist()
        stack = self._stacks[number]
        sides = np.array(stack.shape[1:])
        centre = (np.array(cell) + 0.5) * _CELL + random.uniform(-0.3, 0.3, 2) * preset.window
        inset = np.minimum(self._margin + 0.3 * preset.window, sides / 2)
        centre = np.clip(centre, inset, sides - inset).round()
        turn = self._distortion() * preset.window
        affine = np.column_stack([turn, 2 * centre[::-1] - sides[::-1]]) / sides[::-1, None]
        grid = functional.affine_grid(
            torch.from_numpy(affine).float()[None], [1, 1, preset.window, preset.window], False
        )
        return functional.grid_sample(stack[None], grid, align_corners=False)[0]

    def _distortion(self) -> NDArray[np.float64]:
        """The matrix from a step in a window to a step on the page."""
        random, preset = self._random, self._preset
        angle = math.radians(random.uniform(-preset.degrees, preset.degrees))
        cos, sin = math.cos(angle), math.sin(angle)
        turn: NDArray[np.float64] = np.array([[cos, -sin], [sin, cos]]) / random.uniform(
            *preset.zoom
        )
        if preset.is_paper:
            turn *= random.choice([-1.0, 1.0], 2)
            return turn
        mirror: NDArray[np.float64] = np.diag([random.choice([-1.0, 1.0], p=[0.25, 0.75]), 1.0])
        if random.random() < 0.25:  # resampling blurs, so some windows keep their pixels
            return mirror
        hand: NDArray[np.float64] = np.array(
            [[random.uniform(0.8, 1.25), random.uniform(-0.2, 0.2)], [0, 1]]
        )
        return turn @ hand @ mirror


def _stack(page: Page, patch: Patch, layers: Sequence[str], view: View, margin: int) -> Tensor:
    """A patch in its surroundings: the ink, each layer's known pixels, then where each is known."""
    step = view.reduction
    left, top = (edge // step - margin for edge in patch.box[:2])
    right, bottom = (-(-edge // step) + margin for edge in patch.box[2:])
    around = Box(left, top, right, bottom)
    labels = np.zeros((2, len(layers), *(side * step for side in around.shape)), np.float32)
    inside = labels[..., patch.box.top - top * step :, patch.box.left - left * step :]
    height, width = patch.box.shape
    for number, layer in enumerate(layers):
        if layer in patch.masks:
            known = patch.annotated[layer]
            inside[:, number, :height, :width] = patch.masks[layer] & known, known
    reduced = functional.avg_pool2d(torch.from_numpy(labels).flatten(0, 1), step)
    return torch.cat([view.crop(page, around), reduced])
