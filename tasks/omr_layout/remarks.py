"""Signs that masks were not read as their author meant."""

from collections.abc import Iterator, Sequence
from itertools import permutations

from harness.dataset import Dataset

from .bitmaps import expand, pixels
from .files.legend import LEGEND_FILE
from .files.masks import MOSTLY
from .item import Layers, Page, Truth
from .names import BACKGROUND, INK_LAYERS
from .view import overlaps

_SAMPLE = 3
_CLEARLY_BETTER = 0.4
"""A gain in recall, summed over the layers, that no honest confusion explains."""


def remarks_on(dataset: Dataset[Page, Truth], outputs: Sequence[Layers]) -> Iterator[str]:
    given = [output for output in outputs if output.layers]
    if not given:
        return
    layers = dataset.items[0].layers
    for name in INK_LAYERS:
        having = [output for output in given if name in output.layers]
        if name not in layers:
            if any(_coverage(output, name) for output in having):
                yield f"The dataset has no layer {name}, so the outputs' {name} is not scored."
        elif len(having) < len(given):
            yield f"{len(given) - len(having)} of the outputs lack {name}, which counts as empty."
        elif any(_coverage(output, name) >= MOSTLY for output in having):
            yield f"The predicted {name} covers most of a page. In a mask, white marks the layer."
        if name in layers and not any(_coverage(t, name) for t in dataset.references.values()):
            yield (
                f"No test page has any {name}. Its F1 is undefined and left out of the mean, or 0 "
                "if any is predicted."
            )
    yield from _another_order(dataset, outputs)


def _coverage(page: Layers, name: str) -> float:
    return pixels(expand(page.layers[name], page.size)) / (page.size[0] * page.size[1])


def _another_order(dataset: Dataset[Page, Truth], outputs: Sequence[Layers]) -> Iterator[str]:
    pairs = list(zip(dataset.examples[:_SAMPLE], outputs, strict=False))
    if len(outputs) % len(dataset) or any(o.layers and o.size != e.item.size for e, o in pairs):
        return  # a partial run, whose pages are not known here
    shared, sizes = overlaps([example for example, _ in pairs], [output for _, output in pairs])
    names = (*dataset.items[0].layers, BACKGROUND)

    def recall(order: Sequence[str]) -> float:
        return sum(
            shared[n, given] / max(sizes[n], 1) for n, given in zip(names, order, strict=True)
        )

    best = max(permutations(names), key=recall)
    moves = [(name, given) for name, given in zip(names, best, strict=True) if name != given]
    if recall(best) > recall(names) + _CLEARLY_BETTER and all(shared[move] for move in moves):
        found = ", ".join(f"{given} fits the true {name}" for name, given in moves)
        yield (
            f"The outputs' layers may be mixed up: {found}. Check the folders' names, or the order "
            f"of the labels, which {LEGEND_FILE} can state."
        )
