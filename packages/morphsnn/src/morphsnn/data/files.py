"""Listing a data folder, and finding its recordings or images among whatever else it holds."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from morphsnn.data.images import IMAGE_SUFFIXES
from morphsnn.data.strays import TEXT_SUFFIXES, of_one_kind, suffix_of
from snncore.errors import InputError
from snncore.events import EVENT_SUFFIXES

MAX_FILES = 5_000_000
PAPERWORK = re.compile(
    r"(read_?me|licen[cs]e|copying|changelog|errata|manifest|trials_to_)([\W_].*|test|train)?"
    r"|notes?|(.*_)?labels|gesture_mapping",
    re.IGNORECASE,
)
SYSTEM_FOLDERS = ("__MACOSX", "$RECYCLE.BIN", "@eaDir", "System Volume Information", "lost+found")
# SpikingJelly keeps a set's own files, the same events as NumPy files, and frames made from those.
ORIGINALS, CONVERTED = "extract", "events_np"
BESIDE_CONVERTED = ("download", ORIGINALS, "frames_number_", "duration_")


def list_files(folder: Path) -> list[str]:
    """Every file's path within `folder`, in an order that the file system does not affect."""
    if not folder.is_dir():
        cause = "is a file" if folder.exists() else "no such folder"
        raise InputError(f"{folder}: {cause}; give a folder with one subfolder for each class")
    names = []
    for name in _walk(folder, "", frozenset()):
        names.append(name)
        if len(names) > MAX_FILES:
            raise InputError(f"{folder}: holds over {MAX_FILES:,} files; use fewer")
    return names


def data_files(folder: Path, names: Sequence[str], manifest: Path | None = None) -> list[str]:
    """The recordings among `names`, or else the images."""
    converted = {name.partition(f"{CONVERTED}/")[0] for name in names if f"{CONVERTED}/" in name}
    originals = tuple(f"{root}{ORIGINALS}/" for root in converted)
    recordings, images = [], []
    for name in names:
        suffix = suffix_of(name)
        if name.startswith(originals):
            continue
        if suffix in IMAGE_SUFFIXES:
            images.append(name)
        elif suffix in EVENT_SUFFIXES and not (
            suffix in TEXT_SUFFIXES and _is_paperwork(folder / name, manifest)
        ):
            recordings.append(name)
    if not recordings and not images:
        raise InputError(
            f"{folder}: holds no recordings or images; unpack any archives, and put files that end "
            f"in {', '.join(sorted(EVENT_SUFFIXES))}, or in {', '.join(sorted(IMAGE_SUFFIXES))}, "
            "in one subfolder for each class"
        )
    return of_one_kind(folder, recordings, images)


def file_named(folder: Path, name: str) -> Path | None:
    """The file in `folder` with this lower-case name, in any case."""
    return min((path for path in folder.glob("*.*") if path.name.lower() == name), default=None)


def _walk(folder: Path, prefix: str, above: frozenset[Path]) -> Iterator[str]:
    real = folder.resolve()
    if real in above:  # A link back to a parent.
        return
    with os.scandir(folder) as listing:
        entries = sorted((entry.name, entry.is_dir()) for entry in listing)
    if (CONVERTED, True) in entries and any(n.startswith(BESIDE_CONVERTED) for n, _ in entries):
        kept = (ORIGINALS, CONVERTED)
        entries = [(name, is_dir) for name, is_dir in entries if name in kept or not is_dir]
    for name, is_dir in entries:
        if name.startswith(".") or name in SYSTEM_FOLDERS:
            continue
        if is_dir:
            yield from _walk(folder / name, f"{prefix}{name}/", above | {real})
        else:
            yield prefix + name


def _is_paperwork(path: Path, manifest: Path | None) -> bool:
    return bool(PAPERWORK.fullmatch(path.stem) or (manifest and path.samefile(manifest)))
