"""The jam-alt task, after Cífka et al. (2024)."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from numpy.typing import ArrayLike
from pydantic import AfterValidator

from harness.blocks import Audio, Block
from harness.dataset import About, Contents, Dataset, Source
from harness.files.entries import FileEntry
from harness.messages import log
from harness.task import Option, Options, Task

from . import official
from .alignment import COUNTS, count_songs
from .item import Song, SongExample
from .languages import require_language
from .metrics import METRICS
from .published import REPORTED
from .songs import AUDIO_SUFFIXES, read_songs
from .systems.catalog import SYSTEMS
from .tidy import tidy
from .tokens import check_size, normal_lyrics
from .transcripts import (
    TRANSCRIPT_SUFFIXES,
    Transcript,
    read_transcript,
    segments_text,
    with_segments,
)
from .view import error_tables, size_table, song_view

_DEMO_DIGEST = "e521538799905a3ef509d3176fb104387acc62b480b063eb0a6a42a142b75175"
_DEMO = About(
    "Eight traditional songs without audio, for trying the scorer offline (built in)",
    licence="Public domain",
    citation="Traditional texts, typed to the Jam-ALT conventions by a language model",
    may_be_shown=True,
)


class JamAlt(Task[Song, str, str]):
    name = "jam-alt"
    title = "Lyrics transcription: words, letter case, punctuation and line breaks"
    item_type = Song
    item_nouns = ("song", "songs")
    counts = COUNTS
    metrics = METRICS
    datasets = (
        Source("jam-alt", official.JAM_ALT, official.fetch_jam_alt, official.JAM_ALT_DIGEST),
        Source("swd", official.SWD, lambda: official.SWD_ARCHIVE.fetch(), official.SWD_DIGEST),
        Source("demo", _DEMO, lambda: Path(__file__).parent / "data" / "demo", _DEMO_DIGEST),
    )
    systems = SYSTEMS
    options = (
        Option("tidy", bool, False, "Post-process outputs as the paper does Whisper's.", "output"),
        Option(
            "language",
            Annotated[str, AfterValidator(require_language)] | None,
            None,
            "The language of your own songs, where the dataset does not name it.",
            "dataset",
        ),
    )
    unequal_settings = ("language", "separate")
    reported = REPORTED
    output_suffixes = TRANSCRIPT_SUFFIXES
    input_suffixes = AUDIO_SUFFIXES

    def load(self, path: Path, options: Options) -> Contents[Song, str]:
        return read_songs(path, options["language"])

    def content(self, example: SongExample) -> object:
        return example.reference  # the language is the subset

    def count(self, examples: Sequence[SongExample], outputs: Sequence[str]) -> ArrayLike:
        references = [example.reference for example in examples]
        return count_songs(references, outputs, [example.item.language for example in examples])

    def parse_output(self, value: Any) -> str:
        text = super().parse_output(segments_text(value))
        check_size(text)
        return with_segments(text, value)

    def dump_output(self, output: str) -> Any:
        if isinstance(output, Transcript):
            return {"text": str(output), "segments": output.segments}
        return output

    def read_output(self, file: FileEntry) -> str:
        return read_transcript(file)

    def choose_output_file(self, files: Sequence[FileEntry]) -> Sequence[FileEntry]:
        """JSON wins, as the most complete. Other formats stand for each other where they agree."""
        if len(files) == 1:
            return files
        if whole_results := [file for file in files if file.suffix == ".json"]:
            return whole_results
        texts = {normal_lyrics(read_transcript(file)): file for file in files}
        return list(texts.values())

    def adjust_output(self, output: str, options: Options) -> str:
        return tidy(output) if options["tidy"] else output

    def remarks(self, dataset: Dataset[Song, str], outputs: Sequence[str]) -> list[str]:
        timed = sum(bool(re.match(r"\s*\[\d+:\d\d", output)) for output in outputs)
        warning = f"Time stamps count as words, and {timed} of the transcripts begin with one."
        return [f"{warning} Remove them, or give the JSON, SRT or LRC files."] if timed else []

    def runnable(self, examples: Sequence[SongExample]) -> Sequence[SongExample]:
        with_audio = [example for example in examples if example.item.audio]
        if not with_audio:
            log.warning("No song of this dataset has audio: each item's `audio` is None.")
        elif len(with_audio) < len(examples):
            log.warning("Only %d of %d songs have audio.", len(with_audio), len(examples))
        return with_audio or examples

    def input_seconds(self, item: Song) -> float | None:
        from .audio import duration  # scoring need not wait for PyAV

        return duration(item.audio) if item.audio else None

    def view(self, example: SongExample, output: str) -> Sequence[Block]:
        player = [Audio(example.item.audio)] if example.item.audio else []
        return [*player, song_view(example, output)]

    def analyse(
        self, examples: Sequence[SongExample], outputs: Sequence[str], top: int
    ) -> Sequence[Block]:
        return error_tables(examples, outputs, top)

    def describe(self, dataset: Dataset[Song, str]) -> Sequence[Block]:
        return [size_table(dataset.examples)]
