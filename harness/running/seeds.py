"""Seeds that follow from the run and the item or fold, and from nothing else."""

import hashlib
import random
import sys

import numpy.random


def derive_seed(*parts: object) -> int:
    """31 bits, which every language's generators accept."""
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=4).digest()) >> 1


def seed_generators(seed: int) -> None:
    """Seed the global generators of Python, NumPy and, once a system has imported it, torch."""
    random.seed(seed)
    numpy.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
