"""The omr-layout task, after Martínez-Esteso et al. (2025)."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

from numpy.typing import ArrayLike
from pydantic import BeforeValidator

from harness.dataset import Contents, Dataset, Source
from harness.files.entries import FileEntry
from harness.folds import Split
from harness.predictions import Prediction
from harness.task import Option, Options, Task

from . import protocol
from .corpus import content_of, read_corpus
from .item import Layers, Page, PageExample, Truth
from .metrics import COUNTS, METRICS, count_page
from .outputs import NOTHING, dump_layers, parse_layers
from .prediction_files import find_layers
from .synthetic.credit import ABOUT
from .systems.catalog import SYSTEMS

_SYNTHETIC_DIGEST = None
_Names = Annotated[str, BeforeValidator(protocol.comma_list)] | None


class OmrLayout(Task[Page, Truth, Layers]):
    name = "omr-layout"
    title = "Layout analysis: the pixels of staff lines, notes, text and background"
    item_type = Page
    item_nouns = ("page", "pages")
    counts = COUNTS
    metrics = METRICS
    datasets = (
        Source(
            "synthetic",
            ABOUT,
            lambda: Path(__file__).parent / "data" / "synthetic",
            _SYNTHETIC_DIGEST,
        ),
    )
    systems = SYSTEMS
    options = (
        Option(
            "test_pages",
            _Names,
            None,
            "The pages to score, such as 109v,112v. Systems learn from the others.",
            "dataset",
        ),
        Option(
            "layers",
            _Names,
            None,
            "The layers of Pixel.js files and label images, from 0 on, such as "
            "background,notes,staff,text.",
            "dataset",
        ),
    )
    output_suffixes = (".png", ".tif", ".tiff", ".bmp")

    def load(self, path: Path, options: Options) -> Contents[Page, Truth]:
        return read_corpus(path, options["layers"], options["test_pages"])

    def content(self, example: PageExample) -> object:
        return content_of(example.reference)

    def count(self, examples: Sequence[PageExample], outputs: Sequence[Layers]) -> ArrayLike:
        return [count_page(*pair) for pair in zip(examples, outputs, strict=True)]

    def empty_output(self) -> Layers:
        return NOTHING

    def parse_output(self, value: Any) -> Layers:
        return parse_layers(value)

    def dump_output(self, output: Layers) -> Any:
        return dump_layers(output)

    def find_predictions(
        self, files: Sequence[FileEntry], dataset: Dataset[Page, Truth]
    ) -> Iterable[Prediction]:
        return find_layers(files, dataset)

    def splits(self, dataset: Dataset[Page, Truth]) -> Sequence[Split]:
        return protocol.splits(dataset)
