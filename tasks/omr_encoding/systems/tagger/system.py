"""Training the tagger, and translating with it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Annotated, NamedTuple

import torch
from pydantic import Field
from rapidfuzz.distance import Levenshtein
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from harness.running.system import Job

from ...corpora.noise import Recogniser
from ...item import Staff
from ..neural.batching import length_batches
from ..neural.training import Precision, Schedule, choose_precision, train_model
from ..neural.translator import Count, Pairs, Rate, Share
from .alignment import labels_of
from .columns import Columns
from .features import features_of
from .labels import Label, Speller, spells_key
from .network import Network
from .slots import Slot, slots_of

_STEPS_PER_ROOT = 40
_FEWEST_STEPS = 300
_VALIDATIONS = 10
_VALIDATED_STAVES = 2000
_KEY_SAMPLE = 2000


class _Coded(NamedTuple):
    slots: list[Slot]
    features: Tensor


class System:
    batch_size = 1024

    def __init__(
        self,
        device: str = "cpu",
        steps: Count | None = None,
        width: Count = 64,
        noisy_copies: Annotated[float, Field(ge=0, le=20)] = 0.5,
        dropout: Share = 0.0,
        batch_symbols: Count = 768,
        learning_rate: Rate = 0.006,
        precision: Precision = "float32",
    ) -> None:
        """Without `steps`, their number grows with the square root of the training staves'."""
        self._device, self._steps, self._width = device, steps, width
        self._noisy_copies, self._dropout = noisy_copies, dropout
        self._batch_symbols, self._learning_rate = batch_symbols, learning_rate
        self._precision = choose_precision(precision, device)
        self._features, self._labels = Columns(), Columns()
        self.details: dict[str, object] = {"training_precision": self._precision}

    def fit(
        self, train: Pairs, validation: Pairs, seed: int = 0, checkpoints: Path | None = None
    ) -> None:
        self._uses_key = spells_key(reference for _, reference in _sample(train, _KEY_SAMPLE))
        inputs, labels = [], []
        for staff, reference in [*train, *_misread(train, self._noisy_copies, seed)]:
            slots = slots_of(staff)
            inputs.append(self._features.learn(features_of(slots, staff.context)))
            labels.append(self._labels.learn(labels_of(slots, reference, self._uses_key)))
        lengths = [*map(len, inputs)]
        torch.manual_seed(seed)
        sizes = self._features.sizes, self._labels.sizes
        self.network = Network(*sizes, self._width, self._dropout).to(self._device)

        def loss(batch: list[int]) -> Tensor:
            sides = (pad_sequence([side[i] for i in batch], True) for side in (inputs, labels))
            return self.network.loss(*(side.to(self._device) for side in sides))

        checked = _sample(validation or train, _VALIDATED_STAVES)
        coded = [self._code(staff) for staff, _ in checked]
        references = [reference.split() for _, reference in checked]

        def error_rate() -> float:
            edits = sum(map(Levenshtein.distance, references, self._translate(coded)))
            return edits / max(1, sum(map(len, references)))

        steps = max(_FEWEST_STEPS, math.ceil(_STEPS_PER_ROOT * math.sqrt(len(train))))
        progress = train_model(
            self.network,
            lambda generator: length_batches(lengths, self._batch_symbols, generator),
            loss,
            error_rate,
            Schedule(
                self._steps or steps,
                self._learning_rate,
                weight_decay=0.1,
                validations=_VALIDATIONS,
            ),
            seed=seed,
            precision=self._precision,
            checkpoints=checkpoints,
        )
        self.details |= {
            "parameters": sum(weights.numel() for weights in self.network.parameters()),
            "steps": progress.step,
            "best_step": progress.best_step,
            "validation_ser": 100 * progress.best_error,
        }

    def predict_batch(self, jobs: Sequence[Job]) -> list[str]:
        return self.translate([job.item for job in jobs])

    def translate(self, staves: Sequence[Staff]) -> list[str]:
        return [" ".join(row) for row in self._translate([*map(self._code, staves)])]

    def _code(self, staff: Staff) -> _Coded:
        slots = slots_of(staff)
        return _Coded(slots, self._features.encode(features_of(slots, staff.context)))

    @torch.no_grad()
    def _translate(self, staves: Sequence[_Coded]) -> list[list[str]]:
        """Staves of one length go together: without padding, none depends on its batch."""
        outputs: list[list[str]] = [[] for _ in staves]
        values = self._labels.values()
        by_length = sorted((len(staff.slots), index) for index, staff in enumerate(staves))
        for _, pairs in groupby(by_length, lambda pair: pair[0]):
            batch = [index for _, index in pairs]
            features = torch.stack([staves[index].features for index in batch]).to(self._device)
            for index, rows in zip(batch, self.network.best(features).tolist(), strict=True):
                speller = Speller(staves[index].slots, self._uses_key)
                for slot, row in zip(staves[index].slots, rows, strict=True):
                    outputs[index] += speller.spell(
                        slot, Label(*map(list.__getitem__, values, row))
                    )
        return outputs


def _sample(pairs: Pairs, most: int) -> Pairs:
    return pairs[:: math.ceil(len(pairs) / most)]


def _misread(train: Pairs, copies: float, seed: int) -> Iterator[tuple[Staff, str]]:
    """Copies of the training staves with further errors, spread evenly over them."""
    recogniser = Recogniser(staff.agnostic for staff, _ in train)
    for number in range(round(copies * len(train))):
        staff, reference = train[min(int(number / copies), len(train) - 1)]
        symbols = recogniser.misread(staff.agnostic, f"{seed} {number}")
        yield replace(staff, agnostic=" ".join(symbols)), reference
