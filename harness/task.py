"""What a benchmark supplies. Everything else is written once, in the core."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

from numpy.typing import ArrayLike
from pydantic import TypeAdapter, ValidationError

from .blocks import Block, Table
from .dataset import Contents, Dataset, Example, ItemT, ReferenceT, Source
from .errors import InputError, name_some
from .files.entries import FileEntry
from .files.text import entry_text
from .folds import Split, cross_validation, with_folds
from .metrics import Metric
from .predictions import Prediction, find_predictions
from .protocol import Budgets, Course, Pupil
from .ranking.reported import ReportedTable

OutputT = TypeVar("OutputT")
Options = Mapping[str, Any]
Scope = Literal["dataset", "output", "export", "protocol"]


@dataclass(frozen=True)
class Option:
    """A task's own command-line option, and keyword argument.

    A `dataset` option changes the dataset's content, and so its digest. An `output` option
    belongs to the system and is recorded with its entry. An `export` option is for `data inputs`.
    A `protocol` option is for `Task.course`, and is recorded with the entry's system.
    """

    name: str
    type: Any
    default: Any
    help: str
    scope: Scope
    may_be_file: bool = False
    """For a protocol option: a value with a suffix is a file, which is copied to the entry."""
    labels_dataset: bool = False
    """For a dataset option: its value is part of the name of a dataset given by path."""


@dataclass(frozen=True)
class BuiltinSystem:
    name: str
    module: str
    description: str
    extra: str | None = None
    """The extra that installs `needs`."""
    needs: Sequence[str] = ()
    """Packages that it imports and the base install lacks."""
    runs: int = 1
    options: Options = field(default_factory=dict)
    """Output options that it has unless the user says otherwise."""
    entry_name: Callable[[Options], str] | None = None
    """From the settings that differ from their defaults."""
    forecast: Callable[[Options, float], float] | None = None
    """From all settings and the seconds of audio to process, the seconds it takes on this CPU."""
    quick: bool = False
    """Whether `harness run` with no system runs it too, after the task's first."""
    single_threaded: bool = False
    """Whether it gets a worker on each core unless the user names devices."""


class Task(ABC, Generic[ItemT, ReferenceT, OutputT]):
    """A benchmark. Subclass it, and name the class in the entry-point group `harness.tasks`."""

    name: str
    title: str
    version = 1
    """Raise it whenever the same predictions could get another score."""
    item_type: type[ItemT]
    item_nouns = ("item", "items")
    counts: Sequence[str]
    metrics: Sequence[Metric]
    """The first is the primary one."""
    datasets: Sequence[Source] = ()
    """The first is the default."""
    systems: Sequence[BuiltinSystem] = ()
    """The first is the default."""
    options: Sequence[Option] = ()
    budgets: Budgets | None = None
    """By default, a budget is a number of training items."""
    unequal_settings: Sequence[str] = ()
    """System settings and protocol options that, like the output options, make entries unequal."""
    reported: Sequence[ReportedTable] = ()
    """Papers' own figures, to be shown beside the ranking."""
    output_suffixes: Sequence[str] = (".txt",)
    input_suffixes: Sequence[str] = ()
    """Extensions that tools leave in an output's name, as in `ID.mp3.txt`."""

    @abstractmethod
    def load(self, path: Path, options: Options) -> Contents[ItemT, ReferenceT]:
        """Read a dataset, with the task's dataset options."""

    @abstractmethod
    def count(
        self, examples: Sequence[Example[ItemT, ReferenceT]], outputs: Sequence[OutputT]
    ) -> ArrayLike:
        """One row for each example and one column for each name in `counts`."""

    def content(self, example: Example[ItemT, ReferenceT]) -> object:
        """What of an example enters the digest, besides its id and labels. Never a path."""
        return example.item, example.reference

    @property
    def output_files(self) -> str:
        """How a run's outputs lie in files of their own, for messages."""
        return f"one file for each id ({', '.join(self.output_suffixes)})"

    # Outputs. The defaults suit outputs that are text.

    def empty_output(self) -> OutputT:
        return self.parse_output("")

    def parse_output(self, value: Any) -> OutputT:
        """Take an output from JSON or from a system. Raise ValueError saying what is wrong."""
        if not isinstance(value, str):
            kind = "null" if value is None else type(value).__name__
            raise ValueError(f'the prediction must be text, not {kind}. Write "" for no output')
        value.encode()  # half a surrogate pair could be scored but never stored
        return value  # type: ignore[return-value]

    def dump_output(self, output: OutputT) -> Any:
        """The JSON value from which `parse_output` gives the output back."""
        return output

    def read_output(self, file: FileEntry) -> Any:
        """One item's own file, as a value for `parse_output`."""
        return entry_text(file)

    def choose_output_file(self, files: Sequence[FileEntry]) -> Sequence[FileEntry]:
        """Pick among one item's files in one folder. More than one left is a repeated id."""
        return files

    def find_predictions(
        self, files: Sequence[FileEntry], dataset: Dataset[ItemT, ReferenceT]
    ) -> Iterable[Prediction]:
        """The predictions in the files of one run."""
        return find_predictions(self, files, dataset)

    def adjust_output(self, output: OutputT, options: Options) -> OutputT:
        """Apply the task's output options before scoring."""
        return output

    def remarks(self, dataset: Dataset[ItemT, ReferenceT], outputs: Sequence[OutputT]) -> list[str]:
        """Signs that the outputs are not what their author meant to have scored."""
        return []

    # Running systems.

    def runnable(
        self, examples: Sequence[Example[ItemT, ReferenceT]]
    ) -> Sequence[Example[ItemT, ReferenceT]]:
        """The examples that a system can be run on."""
        return examples

    def splits(self, dataset: Dataset[ItemT, ReferenceT]) -> Sequence[Split]:
        """The protocol for a system that learns."""
        if dataset.training:
            return [Split("", test=dataset.examples, train=dataset.training)]
        return cross_validation(with_folds(dataset.examples))

    def course(self, pupil: Pupil, train: Sequence[Any], options: Options, seed: int) -> Course:
        """Teach a system under `Budgets(active=True)`. It runs in the system's process.

        `train` holds pairs of an item and its reference as JSON.
        """
        raise NotImplementedError

    @property
    def budgeting(self) -> Budgets:
        return self.budgets or Budgets(self.item_nouns)

    def input_seconds(self, item: ItemT) -> float | None:
        """The length of an item's audio, for the real-time factor."""
        return None

    # Views.

    def view(self, example: Example[ItemT, ReferenceT], output: OutputT) -> Sequence[Block]:
        """One item's output against its reference."""
        return [Table("", ("Reference", "Output"), [(str(example.reference), str(output))])]

    def analyse(
        self, examples: Sequence[Example[ItemT, ReferenceT]], outputs: Sequence[OutputT], top: int
    ) -> Sequence[Block]:
        """The patterns in a run's errors, `top` rows of each."""
        return []

    # The `harness data` commands.

    def describe(self, dataset: Dataset[ItemT, ReferenceT]) -> Sequence[Block]:
        """Statistics of a dataset."""
        return []

    def export_inputs(
        self, dataset: Dataset[ItemT, ReferenceT], options: Options
    ) -> Iterable[tuple[str, bytes]]:
        """The files, by relative path, that a system built elsewhere needs."""
        raise InputError(f"The task {self.name} exports no inputs.")

    def import_rows(self, paths: Sequence[Path]) -> Sequence[Mapping[str, Any]]:
        """Turn the user's own material into the rows of a dataset."""
        raise InputError(f"The task {self.name} imports nothing: give your data as --dataset.")

    def check_options(self, given: Options, *scopes: Scope) -> dict[str, Any]:
        """Validate options of these scopes, and keep those that differ from their defaults."""
        known = {option.name: option for option in self.options if option.scope in scopes}
        checked = {}
        for name, value in sorted(given.items()):
            if name not in known:
                choices = f"It has {name_some(known)}." if known else "It has none."
                raise InputError(f"The task {self.name} has no option {name!r} here. {choices}")
            try:
                checked[name] = TypeAdapter(known[name].type).validate_python(value)
            except ValidationError as error:
                raise InputError(f"Option {name}: {error.errors()[0]['msg']}.") from None
        return {name: value for name, value in checked.items() if value != known[name].default}

    def with_defaults(self, given: Options, scope: Scope) -> dict[str, Any]:
        """Every option of one scope."""
        return {o.name: given.get(o.name, o.default) for o in self.options if o.scope == scope}


AnyTask = Task[Any, Any, Any]
