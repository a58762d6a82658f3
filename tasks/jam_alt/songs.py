"""Reading a set of songs: a table, or a folder or zip of lyrics files, with any audio."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from harness.cache import cache_path
from harness.dataset import About, Contents, Example, content_digest
from harness.errors import InputError, counted, name_some
from harness.files.atomic import write_atomically
from harness.files.entries import FileEntry, open_entries
from harness.files.ids import respelling
from harness.files.limits import ITEM_FILE
from harness.files.tables import TABLE_SUFFIXES, Row, normal_label, read_rows
from harness.files.text import entry_text
from harness.messages import log

from . import official
from .item import Song
from .languages import language_code, require_language
from .tokens import check_size, normal_lyrics

AUDIO_SUFFIXES = (
    ".mp3",
    ".wav",
    ".flac",
    ".ogg",
    ".opus",
    ".m4a",
    ".aac",
    ".aiff",
    ".mp4",
    ".webm",
)
_READ = (".txt", *TABLE_SUFFIXES, ".jsonl.gz", *AUDIO_SUFFIXES)
_NOT_LYRICS = re.compile(r"readme|licen[cs]e|copying", re.IGNORECASE)


class _Lyrics(NamedTuple):
    id: str
    text: str
    language: str | None
    where: str
    audio: str | None = None
    """A path that the table gives, from the table's folder."""


class _Audio(NamedTuple):
    path: Path | None
    fetch: Callable[[], object] | None = None


def read_songs(path: Path, language: str | None) -> Contents[Song, str]:
    if path.is_file() and path.stem.lower() == "metadata":
        path = path.parent
    with open_entries(path, _READ) as files:
        recordings: dict[str, list[FileEntry]] = {}
        for file in files:
            if file.suffix in AUDIO_SUFFIXES:
                recordings.setdefault(_song_id(file.name), []).append(file)
        if official.swd_lyrics(files):
            about, songs = official.SWD, _swd_songs(files)
            recordings = {id_: [file] for id_, file in official.swd_recordings(files).items()}
        else:
            about, songs = About(), list(_songs(path, files))
    if language and all(song.language for song in songs):
        raise InputError(f"{path} names each song's language, so leave out --language.")
    examples, fetchers = [], {}
    for song in songs:
        audio = _audio(path, song, recordings.get(song.id, []))
        if audio.fetch:
            fetchers[song.id] = audio.fetch
        item = Song(song.id, _language(song, language), audio.path)
        examples.append(Example(item, _reference(song), subset=item.language))
    return Contents(examples, "song", about, fetchers)


def _swd_songs(files: Sequence[FileEntry]) -> list[_Lyrics]:
    return [
        _Lyrics(file.stem, official.rewrite_swd(_text(file)), "de", file.origin)
        for file in official.swd_lyrics(files)
    ]


def _songs(path: Path, files: Sequence[FileEntry]) -> Iterator[_Lyrics]:
    texts = [f for f in files if f.suffix == ".txt" and not _NOT_LYRICS.fullmatch(f.stem)]
    tables = [f for f in files if f.suffix in TABLE_SUFFIXES]
    named = [file for file in tables if file.stem.lower() == "metadata"]
    if named or (len(tables) == 1 and not texts):
        table = min(
            named or tables, key=lambda f: (f.path.count("/"), TABLE_SUFFIXES.index(f.suffix))
        )
        yield from _table_songs(table, texts)
        return
    if not texts:
        raise InputError(
            f"{path} holds no songs. Give a table with id, text and language, or a folder with "
            "one .txt file of lyrics for each song."
        )
    for file in texts:
        folders = reversed(file.path.split("/")[:-1])
        codes = (language_code(name, widely_known=True) for name in folders)
        yield _Lyrics(file.stem, _text(file), next(filter(None, codes), None), file.origin)


def _text(file: FileEntry) -> str:
    return entry_text(file.within(ITEM_FILE))


def _table_songs(table: FileEntry, texts: Sequence[FileEntry]) -> list[_Lyrics]:
    lyrics: dict[str, list[FileEntry]] = {}
    for file in texts:
        lyrics.setdefault(file.stem, []).append(file)
    rows = read_rows(table, [("id", "name", "filepath", "file_name")])
    songs = [_table_song(row, table, lyrics) for row in rows]
    listed = {song.id for song in songs}
    folders = {PurePosixPath(file.path).parent for file in texts if file.stem in listed}
    # JamendoLyrics keeps `ID.words.txt` beside each song.
    if unlisted := [
        file.path
        for file in texts
        if PurePosixPath(file.path).parent in folders
        and listed.isdisjoint((file.stem, file.stem.rpartition(".")[0]))
    ]:
        files = counted(len(unlisted), "text file")
        log.warning("Leaving out %s not in %s: %s.", files, table.origin, name_some(unlisted))
    return songs


def _only_text(files: Sequence[FileEntry]) -> str:
    if len(texts := set(map(_text, files))) > 1:
        origins = name_some([file.origin for file in files])
        raise InputError(f"One song has several texts: {origins}. Keep only its reference there.")
    return texts.pop()


def _table_song(row: Row, table: FileEntry, lyrics: dict[str, list[FileEntry]]) -> _Lyrics:
    id_ = _song_id(row.id)
    text = row.cells.get("text", row.cells.get("lyrics"))
    if text in (None, "") and id_ in lyrics:
        text = _only_text(lyrics[id_])
    if not isinstance(text, str):
        raise InputError(
            f'{row.where}: {id_!r} has no lyrics. Give them in a "text" column, or as {id_}.txt. '
            f"The columns are {name_some(row.cells, 10)}.{respelling([id_], lyrics.keys() - {id_})}"
        )
    audio = row.label("audio") or row.label("file_name")
    within = audio and str(PurePosixPath(table.path).parent / audio.replace("\\", "/"))
    return _Lyrics(id_, text, row.label("language") or row.label("lang"), row.where, within)


def _song_id(name: str) -> str:
    """A song may be named by its audio file."""
    path = PurePosixPath(name)
    return normal_label(path.stem if path.suffix.lower() in AUDIO_SUFFIXES else name)


def _language(song: _Lyrics, default: str | None) -> str:
    if not (name := song.language or default):
        raise InputError(
            f"{song.where}: the song has no language, which decides how words are split. Give "
            "--language, a language column, or a subfolder for each language, such as en/."
        )
    try:
        return require_language(name)
    except ValueError as error:
        raise InputError(f"{song.where}: {error}.") from None


def _reference(song: _Lyrics) -> str:
    """In one spelling, so that all copies of a dataset have one digest."""
    try:
        check_size(song.text)
    except InputError as error:
        raise InputError(f"{song.where}: {error}") from None
    return normal_lyrics(song.text)


def _audio(root: Path, song: _Lyrics, recordings: Sequence[FileEntry]) -> _Audio:
    if song.audio and (download := official.jam_alt_audio(root, song.audio)):
        return _Audio(download.path, download.fetch)
    named = (root if root.is_dir() else root.parent) / (song.audio or "")
    if os.path.isfile(named):  # noqa: PTH113 (Path raises on a name that is too long)
        return _Audio(named.absolute())
    if song.audio:  # another file of the song, such as its vocals, is no stand-in
        recordings = [file for file in recordings if file.path == normal_label(song.audio)]
    if not recordings:
        return _Audio(None)
    recording = recordings[0]
    if len(recordings) > 1:  # no matter to scoring, so it is an error only for a run
        return _Audio(root.absolute() / recording.path, partial(_refuse_to_choose, recordings))
    if root.is_dir():
        return _Audio(Path(recording.origin).absolute())
    status = root.stat()
    key = content_digest([root.resolve(), status.st_size, status.st_mtime_ns, recording.path])
    target = cache_path("unpacked", key[:16], recording.name)
    return _Audio(target, partial(_unpack, root, recording.path, target))


def _refuse_to_choose(recordings: Sequence[FileEntry]) -> None:
    raise InputError(
        f"One song has several recordings: {name_some([file.origin for file in recordings])}. Keep "
        "one, or name it in the audio column of a metadata.csv."
    )


def _unpack(archive: Path, member: str, target: Path) -> None:
    if target.exists():
        return
    with open_entries(archive, (target.suffix.lower(),)) as files:
        write_atomically(target, next(file for file in files if file.path == member).read())
