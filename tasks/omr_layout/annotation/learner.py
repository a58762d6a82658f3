"""A project's model. It follows from the masks, so it lives in the user's cache alone."""

import hashlib
import pickle
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version
from inspect import getfile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import cloudpickle
import numpy as np

from harness.cache import cache_path, file_digest
from harness.errors import InputError
from harness.files.atomic import write_atomically
from harness.messages import progress_bar
from harness.running.devices import choose_devices
from harness.running.provenance import DISTRIBUTION
from harness.running.recipe import builtin_system, names_a_file
from harness.running.system import System, import_file, system_in
from harness.task import Options

from ..active.loop import Loop, Round
from ..active.names import STRATEGY_NAMES
from ..active.pool import Annotation
from ..systems.catalog import SYSTEMS
from ..task import OmrLayout
from .project import Project


def given_again(recorded: str, given: object, option: Literal["system", "strategy"]) -> str:
    """A project may come from a stranger, so code is taken only from the caller."""
    built_in = [system.name for system in SYSTEMS] if option == "system" else STRATEGY_NAMES
    if given is None and recorded not in built_in:
        raise InputError(
            f"This project was last used with the {option} {recorded!r}, and a project never "
            f"runs code by itself. Give that file as --{option}, or name a built-in one."
        )
    return recorded if given is None else str(given)


class Learner:
    def __init__(self, name: str, project: Project, options: Options, device: str | None) -> None:
        if not names_a_file(name):
            module = import_module(builtin_system(OmrLayout(), name).module)
            code = sorted(Path(getfile(module)).parent.glob("*.py"))
        elif (path := Path(name).expanduser().absolute()).is_file():
            module, code = import_file(path), [path]
        else:
            raise InputError(f"{name} does not exist. Check the path.")
        usual = choose_devices(device and [device])[0].name
        device = device.strip().lower() if device and usual != "cpu" else usual
        self.system = System(system_in(module), project.settings, device)
        if not self.system.learns:
            raise InputError(f"The system {name} does not learn. Give one with a method `fit`.")
        self.system.renew(project.seed)
        self.loop = Loop(self.system, options, project.seed)
        self._key = _digest(
            version(DISTRIBUTION),
            [file_digest(path) for path in code],
            module.__name__,
            self.system.settings,
            (device, project.seed, options["keep"], project.layers),
        )

    def keys(self, annotated: Sequence[Annotation]) -> list[str]:
        """A name for the model after each patch, from its system and every patch up to there."""
        keys = [self._key]
        images = {page.image: file_digest(page.image) for page, _ in annotated if page.image}
        for page, patch in annotated:
            masks = [np.packbits(mask).tobytes() for mask in patch.masks.values()]
            image = page.image and images[page.image]
            keys.append(_digest(keys[-1], page.id, image, patch.box, masks))
        return keys

    def learn(self, annotated: Sequence[Annotation]) -> Round | None:
        """One round for each patch from the second on, going on from the last that is cached."""
        paths = [cache_path("omr-layout", "models", key) for key in self.keys(annotated)]
        done = max((count for count, path in enumerate(paths) if path.is_file()), default=1)
        last: Round | None = None
        if done > 1:
            self.system.instance, last = pickle.loads(paths[done].read_bytes())
            self.loop.is_trained = True
        with progress_bar("Training") as report, TemporaryDirectory() as scratch:
            self.system.checkpoints = Path(scratch)
            for count in range(done + 1, len(annotated) + 1):
                report(count - done - 1, len(annotated) - done)
                last = self.loop.train(annotated[:count])
                write_atomically(paths[count], cloudpickle.dumps((self.system.instance, last)))
        return last


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()
