"""The `fsae` system."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import PositiveInt
from torch import Tensor, nn

from harness.errors import InputError
from harness.running.seeds import derive_seed

from ...item import Page
from ...patches import Box, Patch
from .decisions import best_threshold, combine, layers_overlap
from .margins import own_columns
from .networks import AutoEncoder, SharedNetwork
from .presets import PRESETS, PresetName
from .scans import View
from .tiling import tiled_logits
from .training import masked_loss, train_as_published, train_tuned
from .windows import Windows

Annotations = Sequence[tuple[Page, Patch]]
Masks = dict[str, NDArray[np.bool_]]
Probabilities = dict[str, NDArray[np.float32]]


@dataclass(kw_only=True, eq=False)
class System:
    """The fields are its settings. `epochs` and `windows` replace the preset's."""

    preset: PresetName = "default"
    epochs: PositiveInt | None = None
    windows: PositiveInt | None = None
    device: str = "cpu"
    seed: int = 0

    def __post_init__(self) -> None:
        preset = PRESETS[self.preset]
        self._preset = replace(
            preset, epochs=self.epochs or preset.epochs, windows=self.windows or preset.windows
        )
        self._networks: list[nn.Module] = []
        self._patches_seen = 0

    def fit(self, train: Annotations, validation: Annotations = ()) -> None:
        """Learn from all patches so far, going on from the weights of the last call."""
        seed = derive_seed(self.seed, len(train), self._patches_seen)
        torch.manual_seed(seed)
        random = np.random.default_rng(seed)
        if not self._networks:
            self._set_up(train)
        preset = self._preset
        if preset.is_paper:
            for layer, network in zip(self._layers, self._networks, strict=True):
                windows = Windows(train, [layer], self._view, preset, random)
                train_as_published(network, windows, preset, partial(self._loss, validation, layer))
        else:
            new = max(1, len(train) - self._patches_seen)
            epochs = preset.epochs * (math.sqrt(new) if self._patches_seen else new)
            windows = Windows(train, self._layers, self._view, preset, random)
            steps = math.ceil(epochs * preset.windows / preset.batch)
            train_tuned(self._networks[0], windows, preset, steps)
        self._patches_seen = len(train)
        self._may_overlap = not preset.is_paper and layers_overlap(
            [p for _, p in train], self._layers[:-1]
        )
        self.thresholds = {
            layer: best_threshold(*self._against(validation, layer), preset.thresholds)
            for layer in self._layers
        }

    def _set_up(self, train: Annotations) -> None:
        self._layers = (*train[0][0].layers, "background")
        self._view = View(
            not self._preset.is_paper, not self._preset.is_paper, reduction=getattr(self, "red", 1)
        )
        networks = (
            [AutoEncoder() for _ in self._layers]
            if self._preset.is_paper
            else [SharedNetwork(len(self._layers))]
        )
        self._networks = [
            n.to(self.device, memory_format=torch.channels_last).eval() for n in networks
        ]

    def _against(self, validation, layer):
        found, truth = [np.zeros(0, np.float32)], [np.zeros(0, bool)]
        for page, patch in validation:
            if layer in patch.masks:
                known = patch.annotated[layer]
                found.append(self._probabilities(page, patch.box)[layer][known])
                truth.append(patch.masks[layer][known])
        return np.concatenate(found), np.concatenate(truth)

    def _loss(self, validation, layer):
        found, truth = self._against(validation, layer)
        return (
            float(-np.log(np.where(truth, found, 1 - found) + 1e-7).mean()) if len(truth) else None
        )

    def predict(self, page: Page) -> Masks:
        masks = self._masks(page, Box(0, 0, *page.size))
        if self._view.is_trimmed:
            own = own_columns(masks["background"])
            for layer, mask in masks.items():
                mask[:, : own.start] = mask[:, own.stop :] = layer == "background"
        return masks

    def predict_boxes(self, page: Page, boxes: Sequence[Box]) -> list[Masks]:
        return [self._masks(page, box) for box in boxes]

    def probabilities(
        self, page: Page, boxes: Sequence[Box] | None = None
    ) -> Probabilities | list[Probabilities]:
        if boxes is None:
            return self._probabilities(page, Box(0, 0, *page.size))
        return [self._probabilities(page, box) for box in boxes]

    def _probabilities(self, page: Page, box: Box) -> Probabilities:
        planes = np.empty((len(self._layers), *box.shape), np.float32)
        for place, tile in self._tiles(page, box):
            planes[:, *place] = tile.cpu().numpy()
        return dict(zip(self._layers, planes, strict=True))

    def _masks(self, page: Page, box: Box) -> Masks:
        rivals = self._layers if self._preset.is_paper else self._layers[:-1]
        thresholds = torch.tensor([self.thresholds[layer] for layer in rivals], device=self.device)
        planes = np.empty((len(self._layers), *box.shape), bool)
        for place, tile in self._tiles(page, box):
            masks = combine(tile[: len(rivals)], thresholds, self._may_overlap)
            inked = masks[: len(self._layers) - 1].cpu().numpy()
            planes[:-1, *place], planes[-1, *place] = inked, ~inked.any(0)
        return dict(zip(self._layers, planes, strict=True))

    def _tiles(self, page: Page, box: Box) -> Iterator[tuple[tuple[slice, slice], Tensor]]:
        if not self._networks:
            raise InputError("fsae has not been trained. Call fit with annotated patches first.")
        for place, logits in tiled_logits(self._logits, self._view, page, box):
            yield place, logits.sigmoid()

    @torch.no_grad()
    def _logits(self, ink: Tensor) -> Tensor:
        ink = ink.to(self.device, memory_format=torch.channels_last)
        return torch.cat([network(ink) for network in self._networks], 1).contiguous()
