"""A page as the networks see it: ink is high, and blank paper is zero."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
from PIL import Image
from scipy import ndimage
from torch import Tensor

from ...item import Page, read_image
from ...patches import Box

_THUMBNAIL = 200  # pixels along the longer side
_WIDEST_INK = 9  # in the thumbnail: anything wider counts as the paper's own tone
_LUMA = (0.299, 0.587, 0.114)


@dataclass(frozen=True)
class View:
    is_flattened: bool
    """In colour, with the paper's tone and the light divided out. Otherwise inverted grey."""
    reduction: int = 1
    """So many pixels of the page, each way, make one of the view."""

    def crop(self, page: Page, box: Box) -> Tensor:
        """(channel, height, width) of a box in the view's pixels. Beyond the page all is blank."""
        image, paper = _scan(page, self.reduction, page.image and page.image.stat().st_mtime_ns)
        inside = Box(
            max(box.left, 0),
            max(box.top, 0),
            min(box.right, image.width),
            min(box.bottom, image.height),
        )
        pixels = torch.from_numpy(np.array(image.crop(inside))).permute(2, 0, 1).float()
        if self.is_flattened:
            ink = 1 - pixels / _enlarged(paper, inside, image.size)
        else:
            ink = 1 - torch.tensordot(torch.tensor([_LUMA]), pixels, 1) / 255
        left, top, right, bottom = (abs(a - b) for a, b in zip(box, inside, strict=True))
        return torch.nn.functional.pad(ink.clamp(min=-1), (left, right, top, bottom))


@lru_cache(maxsize=2)
def _scan(page: Page, reduction: int, _modified: int | None) -> tuple[Image.Image, Tensor]:
    """The reduced image, and a thumbnail of its paper without the ink."""
    image = Image.fromarray(read_image(page)).reduce(reduction)
    shrink = min(1.0, _THUMBNAIL / max(image.size))
    size = max(1, round(image.width * shrink)), max(1, round(image.height * shrink))
    small = np.asarray(image.resize(size, Image.Resampling.BOX), np.float32)
    around = (_WIDEST_INK, _WIDEST_INK, 1)
    paper = ndimage.gaussian_filter(ndimage.grey_closing(small, around), (1, 1, 0))
    # Dividing by the dark of a desk or a binding would turn its noise into ink.
    paper = np.maximum(paper, np.maximum(0.5 * np.percentile(paper, 75, axis=(0, 1)), 1))
    return image, torch.from_numpy(paper).permute(2, 0, 1).float()


def _enlarged(thumbnail: Tensor, box: Box, size: tuple[int, int]) -> Tensor:
    """The part under `box` of a thumbnail that is stretched to `size`."""

    def weights(start: int, stop: int, full: int, small: int) -> Tensor:
        places = ((torch.arange(start, stop) + 0.5) * small / full - 0.5).clamp(0, small - 1)
        return (1 - (places[:, None] - torch.arange(small)).abs()).clamp(min=0)

    rows = weights(box.top, box.bottom, size[1], thumbnail.shape[1])
    columns = weights(box.left, box.right, size[0], thumbnail.shape[2])
    return rows @ thumbnail @ columns.T
