"""A small learner for omr-layout that needs no torch: a table from a pixel's look to its layers.

harness run --task omr-layout --system examples/layout_system.py --budget 8
"""

from functools import lru_cache

import numpy as np
from scipy import ndimage

from harness.tasks.omr_layout.item import read_image

# Outside the class, because the loop copies an instance in every round.
image_of = lru_cache(maxsize=2)(read_image)
MARGIN = 32
WINDOWS = ((1, 1), (1, 15), (7, 1), (25, 25))


class System:
    def __init__(self, levels: int = 8):
        self.levels = levels

    def looks(self, page, box):
        """A number for each pixel: how dark it is, and its row, column and surroundings are."""
        left, top, right, bottom = box
        x, y = min(left, MARGIN), min(top, MARGIN)
        green = image_of(page)[top - y : bottom + MARGIN, left - x : right + MARGIN, 1]
        darkness = 1 - green / np.maximum(ndimage.grey_closing(green, 31), np.float32(1))
        looks = 0
        for window in WINDOWS:
            mean = ndimage.uniform_filter(darkness, window).clip(0, 0.99)
            looks = looks * self.levels + (np.sqrt(mean) * self.levels).astype(np.int32)
        return looks[y : y + bottom - top, x : x + right - left]

    def fit(self, train, validation):
        size = self.levels ** len(WINDOWS)
        inside = {layer: np.zeros(size) for layer in train[0][0].layers}
        seen = {layer: np.ones(size) for layer in inside}
        for page, patch in train:
            looks = self.looks(page, patch.box)
            for layer in inside.keys() & patch.masks.keys():
                known = patch.annotated[layer]
                inside[layer] += np.bincount(looks[known & patch.masks[layer]], minlength=size)
                seen[layer] += np.bincount(looks[known], minlength=size)
        self.shares = {layer: np.float32(inside[layer] / seen[layer]) for layer in inside}

    def probabilities(self, page, boxes=None):
        if boxes is None:
            return self.probabilities(page, [(0, 0, *page.size)])[0]
        found = []
        for box in boxes:
            looks = self.looks(page, box)
            ink = {layer: shares[looks] for layer, shares in self.shares.items()}
            found.append(ink | {"background": (1 - sum(ink.values())).clip(0, 1)})
        return found

    def predict_boxes(self, page, boxes):
        return [
            {layer: found[layer] > 0.4 for layer in page.layers}
            for found in self.probabilities(page, boxes)
        ]

    def predict(self, page):
        return self.predict_boxes(page, [(0, 0, *page.size)])[0]
