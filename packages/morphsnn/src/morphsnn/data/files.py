"""Finding the recordings in a folder, among whatever else it holds."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from morphsnn.data.images import is_image
from snncore.app.progress import say, some_of
from snncore.errors import InputError
from snncore.events import EVENT_SUFFIXES, read_events

MAX_RECORDINGS = 2_000_000
TEXT_SUFFIXES = (".txt", ".csv", ".tsv")
PAPERWORK = re.compile(
    r"(read_?me|licen[cs]e|copying|changelog|errata|manifest|trials_to_)([\W_].*|test|train)?"
    r"|notes?|(.*_)?labels|gesture_mapping",
    re.IGNORECASE,
)
SYSTEM_FOLDERS = ("__MACOSX", "$RECYCLE.BIN", "@eaDir", "System Volume Information", "lost+found")


def find_recordings(folder: Path, manifest: Path | None = None) -> list[Path]:
    """Every recording at any depth, in an order that the file system does not affect."""
    if not folder.is_dir():
        cause = "is a file" if folder.exists() else "no such folder"
        raise InputError(f"{folder}: {cause}; give a folder with one subfolder for each class")
    paths, images = [], []
    for path in _walk(folder, frozenset()):
        if path.suffix.lower() in EVENT_SUFFIXES and not _is_paperwork(path, manifest):
            paths.append(path)
        elif is_image(path):
            images.append(path)
        if len(paths) + len(images) > MAX_RECORDINGS:
            raise InputError(f"{folder}: holds over {MAX_RECORDINGS:,} recordings; use fewer")
    if len(images) > 10 * len(paths):
        return images
    if not paths:
        raise InputError(
            f"{folder}: holds no recordings; put files that end in "
            f"{', '.join(sorted(EVENT_SUFFIXES))} in one subfolder for each class"
        )
    return _without_stray_text(paths)


def file_named(folder: Path, name: str) -> Path | None:
    """The file in `folder` with this lower-case name, in any case."""
    return min((path for path in folder.glob("*.*") if path.name.lower() == name), default=None)


def _walk(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    real = folder.resolve()
    if real in above:  # A link back to a parent.
        return
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    for entry in entries:
        if entry.name.startswith(".") or entry.name in SYSTEM_FOLDERS:
            continue
        if entry.is_dir():
            yield from _walk(folder / entry.name, above | {real})
        else:
            yield folder / entry.name


def _is_paperwork(path: Path, manifest: Path | None) -> bool:
    if path.suffix.lower() not in TEXT_SUFFIXES:
        return False
    return bool(PAPERWORK.fullmatch(path.stem) or (manifest and path.samefile(manifest)))


def _without_stray_text(paths: list[Path]) -> list[Path]:
    """Among binary recordings, text without events is a stray. Among text ones it is an error."""
    text = [path for path in paths if path.suffix.lower() in TEXT_SUFFIXES]
    binary_count = len(paths) - len(text)
    if not binary_count:
        return paths
    strays = {path for path in text if not _holds_events(path)}
    if len(text) - len(strays) > binary_count:
        return paths
    if strays:
        say(f"Skipping text files that hold no events: {some_of(sorted(strays))}")
    return [path for path in paths if path not in strays]


def _holds_events(path: Path) -> bool:
    try:
        return len(read_events(path)) > 0
    except InputError:
        return False
