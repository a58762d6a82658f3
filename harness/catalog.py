"""Finding a dataset: by name, by path, or by the digest that an entry records."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain
from operator import attrgetter
from os import PathLike
from pathlib import Path
from typing import Any

from .dataset import Dataset, Source, content_digest
from .errors import InputError, name_some
from .locations import last_location, remember_location
from .memory import collector_paused
from .messages import log
from .names import slug
from .registry import get_task
from .task import AnyTask, Options

DatasetLike = str | PathLike[str] | Dataset[Any, Any] | None
_id_of = attrgetter("item.id")


def load_dataset(task: str, dataset: DatasetLike = None, **options: Any) -> Dataset[Any, Any]:
    """Load a task's dataset by its name or path, or the task's default one."""
    definition = get_task(task)
    options = definition.check_options(options, "dataset")
    if isinstance(dataset, Dataset):
        if dataset.task != task:
            raise InputError(f"The dataset {dataset.name} is for {dataset.task}, not for {task}.")
        if options and options != dataset.options:
            raise InputError(f"The dataset is already loaded: give {name_some(options)} there.")
        return dataset
    if source := _source_named(definition, dataset):
        if dataset is not None and Path(source.name).exists():
            log.warning("Using the built-in %s. For your own copy, write ./%s", *[source.name] * 2)
        return _load(definition, source.locate(), options, source)
    if dataset is None:
        raise InputError(f"{task} has no built-in dataset. Give --dataset the path of yours.")
    if not str(dataset) or not (path := Path(dataset).expanduser()).exists():
        names = ", ".join(source.name for source in definition.datasets)
        raise InputError(
            f"There is no dataset {str(dataset)!r}. Give --dataset a path that exists"
            + (f", or one of {names}." if names else ".")
        )
    loaded = _load(definition, path, options)
    remember_location(loaded.digest, path)
    return loaded


def candidates(task: AnyTask, name: str, digest: str | None) -> Iterator[str | Path]:
    """Where an entry's dataset may be, the cheapest place first."""
    if digest and (path := last_location(digest)):
        yield path
    base = name.partition("+")[0]
    if _source_named(task, base):
        yield base


def _source_named(task: AnyTask, name: object) -> Source | None:
    return next((source for source in task.datasets if name in (None, source.name)), None)


@collector_paused()
def _load(
    task: AnyTask, path: Path, options: Options, source: Source | None = None
) -> Dataset[Any, Any]:
    contents = task.load(path, task.with_defaults(options, "dataset"))
    examples = sorted(contents.examples, key=_id_of)
    if not examples:
        raise InputError(f"{path} holds no {task.item_nouns[1]} for {task.name}.")
    training = sorted(contents.training, key=_id_of)
    every = [*examples, *training]
    if len(set(map(_id_of, every))) < len(every):
        repeated = [id_ for id_, n in Counter(map(_id_of, every)).items() if n > 1]
        raise InputError(f"{path} repeats the ids {name_some(repeated)}. Ids must be unique.")
    rows = ((e.item.id, e.group, e.subset, e.fold, task.content(e)) for e in every)
    digest = content_digest(chain(rows, [len(training)] if training else []))
    variant = "".join(f"+{slug(f'{key}={value}')}" for key, value in options.items() if source)
    if source and not variant and source.digest not in (None, digest):
        variant = f"+{digest[:8]}"
        log.warning("This copy of %s has other content than expected: it ranks apart.", source.name)
    source = source or next((s for s in task.datasets if s.digest == digest), None)
    # The digest keeps apart two users' `test.jsonl`, and a file that is named like a built-in.
    stem = slug(path.resolve().name.partition(".")[0]).replace("+", "-")[:40] or "dataset"
    labels = (options[o.name] for o in task.options if o.labels_dataset and o.name in options)
    stem = "-".join([stem, *(slug(str(label)).replace("+", "-") for label in labels)])
    return Dataset(
        task=task.name,
        name=source.name + variant if source else f"{stem}-{digest[:8]}",
        digest=digest,
        examples=examples,
        group_noun=contents.group_noun,
        about=source.about if source else contents.about,
        fetchers=contents.fetchers,
        options=options,
        training=training,
    )
