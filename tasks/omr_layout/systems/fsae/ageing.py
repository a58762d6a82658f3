"""Changes of ink and paper, so that a few patches stand for a whole manuscript."""

import torch
from torch import Tensor
from torch.nn import functional

from .windows import Batch


def with_margins(batch: Batch) -> Batch:
    """One window in five has a side, or all of it, wiped: patches may show no blank paper."""
    ink, targets, known = batch
    count, _, side, _ = ink.shape
    places = torch.linspace(-1, 1, side, device=ink.device)
    ramps = torch.stack(torch.meshgrid(places, places, indexing="ij"))
    ramp = torch.cat([ramps, -ramps])[torch.randint(4, (count,)), None]
    edge, chance = torch.rand(2, count, 1, 1, 1, device=ink.device)
    is_wiped = (ramp < 2.5 * edge - 0.5) & (chance < 0.2)
    targets = targets.masked_fill(is_wiped, 0)
    targets[:, -1:] += is_wiped  # the background
    return Batch(ink.masked_fill(is_wiped, 0), targets, known)


def with_ruling(batch: Batch, staff: int) -> Batch:
    """Every other window is crossed by another's staff lines, which are left unannotated.

    Some pages are ruled under their text too, so lying on a line must not make ink a note.
    """
    ink, targets, known = batch
    count, _, side, _ = ink.shape
    chance, strength = torch.rand(2, count, 1, 1, 1, device=ink.device)
    alone = (2 * targets[:, [staff]] - targets[:, :-1].sum(1, keepdim=True)).clamp(0, 1)
    move = (1, int(torch.randint(side // 8, side - side // 8, ()))), (0, 2)
    lines = (alone * (chance < 0.5)).roll(*move)
    drawn = ink.clamp(min=0).roll(*move) * lines * (0.5 + 0.7 * strength)
    known = known.clone()
    known[:, [staff, -1]] *= 1 - lines
    return Batch(1 - (1 - ink) * (1 - drawn.clamp(max=1)), targets, known)


def aged(ink: Tensor) -> Tensor:
    """Each window (window, colour, height, width) altered in its own way."""
    count = len(ink)

    def uniform(low: float, high: float, channels: int = 1, side: int = 1) -> Tensor:
        return torch.empty(count, channels, side, side, device=ink.device).uniform_(low, high)

    def sometimes(chance: float) -> Tensor:
        return uniform(0, 1) < chance

    def smooth(field: Tensor) -> Tensor:
        return functional.interpolate(field, ink.shape[2:], mode="bilinear", align_corners=True)

    grey = ink.mean(1, keepdim=True)
    ink = grey + (ink - grey) * uniform(0.4, 1.5)
    ink = ink * (uniform(-0.45, 0.25) + uniform(-0.08, 0.08, 3)).exp()
    # The other side of the leaf shows through, mirrored.
    verso = functional.avg_pool2d(grey.roll(1, 0).flip(3), 3, 1, 1).clamp(min=0)
    stains = smooth(uniform(-0.07, 0.07, 1, 4)) + uniform(-0.02, 0.02, 3)
    ink = 1 - (1 - ink) * (1 - stains - verso * uniform(0, 0.2) * sometimes(0.3))
    return ink + torch.randn_like(grey) * uniform(0, 0.03) * sometimes(0.5)
