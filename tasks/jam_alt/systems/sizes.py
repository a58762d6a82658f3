"""The official Whisper models: their names, and how large they are."""

from typing import NamedTuple

HUB_PREFIX = "openai/whisper-"


class Size(NamedTuple):
    width: int
    encoder_layers: int
    decoder_layers: int


SIZES = {
    "tiny": Size(384, 4, 4),
    "base": Size(512, 6, 6),
    "small": Size(768, 12, 12),
    "medium": Size(1024, 24, 24),
    "large-v1": Size(1280, 32, 32),
    "large-v2": Size(1280, 32, 32),
    "large-v3": Size(1280, 32, 32),
    "large-v3-turbo": Size(1280, 32, 4),
}
SIZES |= {f"{name}.en": SIZES[name] for name in ("tiny", "base", "small", "medium")}
_ALIASES = {"large": "large-v3", "turbo": "large-v3-turbo", f"{HUB_PREFIX}large": "large-v1"}


def official_name(model: str) -> str | None:
    """One name for each official model, be it given as openai-whisper or as the Hub calls it."""
    name = _ALIASES.get(model, model.removeprefix(HUB_PREFIX))
    return name if name in SIZES else None


def hub_id(model: str) -> str:
    name = official_name(model)
    return HUB_PREFIX + name.removesuffix("-v1") if name else model
