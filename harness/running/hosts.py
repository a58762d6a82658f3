"""Choosing the host for a system on this machine."""

from pathlib import Path

from .command_host import CommandHost
from .devices import Device
from .events import Host
from .python_host import WorkerHost
from .recipe import Recipe


def local_host(recipe: Recipe, device: Device, log: Path) -> Host:
    return (CommandHost if recipe.command else WorkerHost)(recipe, device, log)
