"""The built-in systems. The first is run when none is named."""

from harness.task import BuiltinSystem

SYSTEMS = (
    BuiltinSystem(
        "fsae",
        f"{__package__}.fsae.system",
        "The paper's few-shot autoencoder, which learns from a few patches",
        "neural",
        ("torch",),
    ),
    BuiltinSystem("runs", f"{__package__}.runs", "An ink threshold and run lengths, untrained"),
)
