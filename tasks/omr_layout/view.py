"""One page's errors, the patterns in a run's errors, and the size of a corpus."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

import numpy as np

from harness.blocks import Block, File, Image, Table
from harness.dataset import Dataset

from .bitmaps import complement, pixels
from .item import Layers, Page, PageExample, Truth
from .metrics import compared, outcomes
from .names import BACKGROUND, LAYERS
from .overlay import INK_HIT, PAPER_HIT, overlay, reduction, thumbnail

_COLOURS = "Grey: hits. Blue: misses. Orange: false alarms."


def page_view(example: PageExample, output: Layers) -> list[Block]:
    page, truth = example.item, example.reference
    note = _COLOURS + " Pink: not annotated." * bool(truth.region)
    if (step := reduction(page.size)) > 1:
        note += f" At 1:{step}, where errors look wider than they are."
    blocks: list[Block] = [_outcome_table([example], [output])]
    for name in (*page.layers, BACKGROUND):
        make = partial(_layer_overlay, example, output, name)
        blocks.append(Image(name.capitalize(), File(f"{name}.png", "image/png", make), note))
    if page.image:
        blocks.append(Image("Page", File("page.jpg", "image/jpeg", partial(thumbnail, page))))
    return blocks


def _layer_overlay(example: PageExample, output: Layers, layer: str) -> bytes:
    truth = example.reference
    true, given = next(pair for name, *pair in compared(example, output) if name == layer)
    outside = complement(truth.region_bits(), truth.size[0])
    return overlay(true, given, outside, truth.size, PAPER_HIT if layer == BACKGROUND else INK_HIT)


def error_tables(examples: Sequence[PageExample], outputs: Sequence[Layers]) -> list[Table]:
    shared, sizes = overlaps(examples, outputs)
    names = [name for name in LAYERS if name in sizes]
    confusion = Table(
        "Where each layer's pixels went",
        ("True layer", *(f"As {name} %" for name in names)),
        [(true, *(_share(shared[true, given], sizes[true]) for given in names)) for true in names],
        "Layers may overlap, so a row need not add up to 100.",
    )
    return [_outcome_table(examples, outputs), confusion]


def overlaps(
    examples: Sequence[PageExample], outputs: Sequence[Layers]
) -> tuple[Counter[tuple[str, str]], Counter[str]]:
    """The pixels that each true layer shares with each predicted one, and those that it has."""
    shared, sizes = Counter[tuple[str, str]](), Counter[str]()
    for example, output in zip(examples, outputs, strict=True):
        layers = list(compared(example, output))
        for name, true, _ in layers:
            sizes[name] += pixels(true)
            shared.update({(name, other): pixels(true & given) for other, _, given in layers})
    return shared, sizes


def _outcome_table(examples: Sequence[PageExample], outputs: Sequence[Layers]) -> Table:
    totals: dict[str, list[int]] = {}
    for example, output in zip(examples, outputs, strict=True):
        for name, true, given in compared(example, output):
            totals[name] = np.add(totals.get(name, 0), outcomes(true, given)).tolist()
    return Table(
        "Pixels",
        ("Layer", "Hits", "Misses", "False alarms", "Precision %", "Recall %"),
        [
            (name, hits, misses, false, _share(hits, hits + false), _share(hits, hits + misses))
            for name, (hits, misses, false) in totals.items()
        ],
    )


def size_table(dataset: Dataset[Page, Truth]) -> Table:
    layers = (*dataset.items[0].layers, BACKGROUND)
    rows: list[Sequence[str | int]] = []
    for part, examples in (("training", dataset.training), ("test", dataset.examples)):
        area, annotated, covered = 0, 0, Counter[str]()
        for example in examples:
            truth = example.reference
            area += truth.size[0] * truth.size[1]
            annotated += pixels(truth.region_bits())
            covered.update({name: pixels(true) for name, true, _ in compared(example, truth)})
        if examples:
            images = sum(example.item.image is not None for example in examples)
            sizes = (len(examples), images, f"{area / 1e6:,.1f}", _share(annotated, area))
            rows.append((part, *sizes, *(_share(covered[name], annotated) for name in layers)))
    columns = ("Pages", "Images", "Megapixels", "Annotated %")
    return Table("Size", ("", *columns, *(f"{name.capitalize()} %" for name in layers)), rows)


def _share(part: int, whole: int) -> str:
    return f"{100 * part / whole:.2f}" if whole else "–"
