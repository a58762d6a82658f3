"""What the annotated patches tell of a collection before any training."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from ...item import Page
from ...patches import Patch
from .scans import View

_THICK = 6  # pixels: masks of such strokes lose next to nothing at half size
_SMALLEST_HALVED_PATCH = 192
_OVERLAP = 0.05
_LOST = 0.2
_FEW_PIXELS = 200
_AROUND = 41  # pixels


def painted_layers(patches: Sequence[Patch]) -> set[str]:
    """The layers of which there is an example."""
    return {
        layer
        for patch in patches
        for layer, mask in patch.masks.items()
        if (mask & patch.annotated[layer]).any()
    }


def well_shown(patches: Sequence[Patch], layers: Sequence[str]) -> set[str]:
    """The layers of which there is more than a speck."""

    def pixels(name: str) -> int:
        return sum(
            int((p.masks[name] & p.annotated[name]).sum()) for p in patches if name in p.masks
        )

    return {layer for layer in layers if pixels(layer) > _FEW_PIXELS}


def reduction(patches: Sequence[Patch], layers: Sequence[str]) -> int:
    """2 for large writing, of which the network then sees more at once, and otherwise 1."""
    widths = []
    for layer in layers:
        masks = [p.masks[layer] & p.annotated[layer] for p in patches if layer in p.masks]
        if outline := sum(np.diff(mask, axis=axis).sum() for mask in masks for axis in (0, 1)):
            widths.append(2 * sum(mask.sum() for mask in masks) / outline)
    has_room = max(min(patch.box.shape) for patch in patches) >= _SMALLEST_HALVED_PATCH
    return 2 if has_room and min(widths, default=0) >= _THICK else 1


def is_negative(annotations: Sequence[tuple[Page, Patch]], layers: Sequence[str]) -> bool:
    """Whether the ink is lighter than its ground, as on microfilm."""
    darker = 0.0
    for page, patch in annotations:
        darkness = View(is_flattened=False).crop(page, patch.box)[0].numpy()
        contrast = darkness - ndimage.uniform_filter(darkness, _AROUND)
        for layer in (layer for layer in layers if layer in patch.masks):
            darker += contrast[patch.masks[layer] & patch.annotated[layer]].sum()
    return bool(darker < 0)


def loses_ink(view: View, annotations: Sequence[tuple[Page, Patch]], layers: Sequence[str]) -> bool:
    """Whether trimming blanks a good part of what is annotated as writing in some patch."""
    for page, patch in annotations:
        masks = [patch.masks[name] & patch.annotated[name] for name in patch.masks.keys() & layers]
        ink = np.logical_or.reduce([np.zeros(patch.box.shape, bool), *masks])
        if (ink & view.hidden(page, patch.box)).sum() > max(_FEW_PIXELS, _LOST * ink.sum()):
            return True
    return False


def layers_overlap(patches: Sequence[Patch], layers: Sequence[str]) -> bool:
    """Whether a good part of some layer is in another as well, such as lines behind notes."""
    sizes, shared = dict.fromkeys(layers, 0), dict.fromkeys(layers, 0)
    for patch in patches:
        masks = {
            name: patch.masks[name] & patch.annotated[name] for name in patch.masks.keys() & layers
        }
        is_shared = np.sum(list(masks.values()), axis=0) > 1
        for layer, mask in masks.items():
            sizes[layer] += int(mask.sum())
            shared[layer] += int((mask & is_shared).sum())
    return any(shared[layer] > _OVERLAP * sizes[layer] for layer in layers)
