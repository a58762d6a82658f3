"""The built-in systems. The first is run when none is named."""

from harness.task import BuiltinSystem

SYSTEMS = (
    BuiltinSystem(
        "fsae",
        f"{__package__}.fsae.system",
        "Learns from a few patches: a small U-Net, or the paper's auto-encoders",
        "neural",
        ("torch",),
    ),
    BuiltinSystem("runs", f"{__package__}.runs", "An ink threshold and run lengths, untrained"),
)
