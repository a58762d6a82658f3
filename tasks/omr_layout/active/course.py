"""The loop on a benchmark's training pages, with their ground truth as the annotator."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness.errors import InputError, counted
from harness.protocol import Course, Progress, Pupil
from harness.task import Options

from ..item import Page
from ..names import BACKGROUND
from .candidates import Candidate, survey, within_limits
from .loop import Loop, Round
from .options import DEFAULTS, PATCH_SIDE
from .oracle import Oracle
from .pool import Annotation, Strategy
from .replay import is_table, read_choices
from .strategies import sequential, strategy_named


def start_course(
    pupil: Pupil, train: Sequence[tuple[Page, Any]], options: Options, seed: int
) -> Course:
    options = {**DEFAULTS, **options}
    if options["patch_size"] > PATCH_SIDE:
        raise InputError(
            f"A budget counts patches of {PATCH_SIDE} pixels a side, so larger ones would rank "
            "with more annotation than their rivals. Lower --patch-size, and raise --budget."
        )
    return _Course(pupil, Oracle(train), options, seed)


@dataclass
class _Track:
    """The patches of one layer, or with None those of all layers at once."""

    layer: str | None
    candidates: Sequence[Candidate]
    chosen: list[Candidate] = field(default_factory=list)
    annotated: list[Annotation] = field(default_factory=list)
    is_open: bool = True


class _Course:
    def __init__(self, pupil: Pupil, oracle: Oracle, options: Options, seed: int) -> None:
        self._loop, self._oracle, self._options = Loop(pupil, options, seed), oracle, options
        self._strategy, self._tracks = _prepare(oracle, options)
        self._model = pupil.instance
        self._spent = 0
        self._rounds: dict[int, Round] = {}
        self._ended: str | None = None

    def advance(self, budget: int) -> Progress:
        pupil = self._loop.pupil
        pupil.instance = self._model
        while self._spent < budget and not self._ended:
            self._buy(self._spent + 2)
            if max(len(track.chosen) for track in self._tracks) < self._spent + 2:
                self._ended = "pool"
                break
            self._spent += 1
            # A model that starts afresh needs no rounds on the way, except to meet a target.
            if self._loop.is_incremental or self._options["target"] is not None:
                self._train()
        if not self._spent:
            raise InputError(self._too_few())
        if self._spent not in self._rounds:
            self._train()
        # The test pages go to a copy, so that no later point learns anything from them.
        self._model, pupil.instance = pupil.instance, copy.deepcopy(pupil.instance)
        return Progress(self._spent, self._details())

    def _buy(self, total: int) -> None:
        for track in self._tracks:
            while track.is_open and len(track.chosen) < total:
                choice = self._loop.choose(
                    self._strategy, track.candidates, track.chosen, track.annotated, track.layer
                )
                track.is_open = choice is not None
                if choice:
                    patch = self._oracle.annotate(choice, track.layer)
                    track.chosen.append(choice)
                    track.annotated.append((choice.page, patch))

    def _train(self) -> None:
        self._rounds[self._spent] = self._loop.train(*(track.annotated for track in self._tracks))
        annotated = [pair for track in self._tracks for pair in track.annotated]
        if self._loop.reaches_target(self._rounds[self._spent].marks, annotated):
            self._ended = "target"

    def _details(self) -> dict[str, Any]:
        return {
            "ended": self._ended or "budget",
            "patches": [
                {"page": c.page.id, **c.box._asdict()} | ({"layer": t.layer} if t.layer else {})
                for t in self._tracks
                for c in t.chosen
            ],
            "rounds": [
                {"patches": spent, "validation_f1": round(done.marks.macro, 4), "kept": done.kept}
                for spent, done in self._rounds.items()
                if self._loop.is_incremental or spent == self._spent
            ],
        }

    def _too_few(self) -> str:
        found = counted(max(len(track.chosen) for track in self._tracks), "patch", "patches")
        remedy = (
            "Add rows to the table."
            if is_table(self._options["strategy"])
            else "Widen --min-ink and --max-ink, lower --patch-size, or add training pages."
        )
        return f"The strategy found {found}, and training and validation need one each. {remedy}"


def _prepare(oracle: Oracle, options: Options) -> tuple[Strategy, list[_Track]]:
    if not oracle.pages:
        raise InputError("The dataset has no training pages to choose patches from. Add some.")
    corpus_layers = (*next(iter(oracle.pages.values())).layers, BACKGROUND)
    layers: Sequence[str | None] = corpus_layers if options["per_layer"] else (None,)
    name, side = options["strategy"], options["patch_size"]
    if is_table(name):
        choices = read_choices(Path(name), oracle.pages, side, options["per_layer"])
        for own, candidate in choices:  # a wrong row is reported before any training
            oracle.annotate(candidate, own)
        return sequential, [
            _Track(layer, [candidate for own, candidate in choices if own in (None, layer)])
            for layer in layers
        ]
    strategy = strategy_named(name)
    found: dict[str | None, list[Candidate]] = {layer: [] for layer in layers}
    for page in oracle.pages.values():
        surveyed = survey(page, oracle.boxes(page, side))
        for layer in layers:
            reads_truth = options["ink"] == "truth"
            inked = oracle.with_true_ink(page, surveyed, layer) if reads_truth else surveyed
            found[layer] += within_limits(inked, options)
    return strategy, [_Track(layer, candidates) for layer, candidates in found.items()]
