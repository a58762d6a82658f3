"""Fully convolutional networks from a picture of ink to one logit a pixel and layer."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

STRIDE = 32
"""The sides of an input are multiples of it, and shifting an input by it shifts the output."""
REACH = 160
"""No pixel further away than this has a say in an output."""
_WIDTHS = (16, 32, 48, 64, 64)


def _block(convolution: nn.Conv2d | nn.ConvTranspose2d, *after: nn.Module) -> nn.Sequential:
    norm = nn.BatchNorm2d(convolution.out_channels)
    return nn.Sequential(convolution, norm, nn.ReLU(inplace=True), *after)


class AutoEncoder(nn.Module):
    """The paper's network for one layer, on grey input."""

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            _block(nn.Conv2d(inputs, 32, 3, 2, 1), nn.Dropout(0.4)) for inputs in (1, 32, 32, 32)
        )
        self.up = nn.ModuleList(
            _block(nn.ConvTranspose2d(32, 32, 3, 2, 1, 1), nn.Dropout(0.4)) for _ in range(4)
        )
        self.head = nn.Conv2d(32, 1, 3, padding=1)

    def forward(self, features: Tensor) -> Tensor:
        skips = []
        for block in self.down:
            skips.append(features := block(features))
        skips.pop()
        for block in self.up:
            features = block(features) + skips.pop() if skips else block(features)
        logits: Tensor = self.head(features)
        return logits


def _convolve(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    return _block(nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2, bias=False))


class SharedNetwork(nn.Module):
    """A U-Net for all layers, on colour input. No feature map is at full size, which is slow."""

    def __init__(self, layers: int) -> None:
        super().__init__()
        self.stem = _convolve(3, _WIDTHS[0], 4, 2)
        self.down = nn.ModuleList(
            nn.Sequential(_convolve(fine, coarse, 3, 2), _convolve(coarse, coarse))
            for fine, coarse in pairwise(_WIDTHS)
        )
        rising = list(pairwise(reversed(_WIDTHS)))
        self.narrow = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for coarse, fine in rising)
        self.up = nn.ModuleList(_convolve(fine, fine) for _, fine in rising)
        self.head = nn.Conv2d(_WIDTHS[0], 4 * layers, 1)
        # Ink is rare, and the last layer, the background, is not: start from there.
        self.head.bias = nn.Parameter(torch.tensor([-3.0] * 4 * (layers - 1) + [3.0] * 4))

    def forward(self, ink: Tensor) -> Tensor:
        skips = [self.stem(ink)]
        for block in self.down:
            skips.append(block(skips[-1]))
        features = skips.pop()
        for narrow, block in zip(self.narrow, self.up, strict=True):
            features = block(functional.interpolate(narrow(features), scale_factor=2) + skips.pop())
        return functional.pixel_shuffle(self.head(features), 2)
