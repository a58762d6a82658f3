"""The music and words on the pages, from data/songs.toml."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

_FILE = Path(__file__).parents[1] / "data" / "songs.toml"
_BLANK_SYLLABLE = "\N{NO-BREAK SPACE}"


@dataclass(frozen=True)
class Song:
    title: str
    source: str
    key: str
    tune: str
    verses: list[str]
    meter: str | None = None

    def abc(self) -> str:
        meter = f"M:{self.meter}\n" if self.meter else ""
        head = f"X:1\nT:{self.title}\nC:{self.source}\n{meter}L:1/8\nK:{self.key}\n"
        # Verovio skips an underscore that follows a space, and the words would run ahead.
        verses = [verse.replace("_", _BLANK_SYLLABLE) for verse in self.verses]
        return head + "".join(f"{self.tune} |]\nw:{verse}\n" for verse in verses)


def read_songs() -> dict[str, dict[str, Song]]:
    """The songs of `training` and of `test`, by page name."""
    splits = tomllib.loads(_FILE.read_text(encoding="utf-8"))
    return {
        split: {name: Song(**fields) for name, fields in songs.items()}
        for split, songs in splits.items()
    }
