"""Telling a folder's samples from the previews, sidecars and notes that lie among them."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from morphsnn.data.recordings import read_file
from snncore.app.progress import say, some_of
from snncore.errors import InputError

TEXT_SUFFIXES = (".txt", ".csv", ".tsv")
# Any other suffix of event files is also used for annotations, features and the like.
CAMERA_SUFFIXES = (".aedat", ".es")
ILLUSTRATIONS = re.compile(
    r"(preview|thumb(nail)?|image|img|frame|figure|plot|picture|doc|asset)s?|aps", re.IGNORECASE
)
FILES_TO_TRY = 20
SHARE_AMONG, SHARE_APART = 0.1, 0.02


def suffix_of(name: str) -> str:
    return name[name.rfind(".") :].lower()


def of_one_kind(folder: Path, recordings: list[str], images: list[str]) -> list[str]:
    """The recordings or the images, whichever the folder is of. The others get a note."""
    if not recordings:
        return images
    if not images:
        return _without_stray_text(folder, recordings)
    if _are_sidecars(folder, recordings, images):
        say(f"Skipping files that are neither images nor recordings: {some_of(recordings)}")
        return images
    recordings = _without_stray_text(folder, recordings)
    are_loose = not any("/" in name for name in recordings) and len(images) > 2 * len(recordings)
    if not are_loose and _are_strays(_without_previews(images, recordings), recordings):
        say(f"Skipping images among the recordings: {some_of(images)}")
        return recordings
    if _are_strays(recordings, images):
        say(f"Skipping recordings among the images: {some_of(recordings)}")
        return images
    raise InputError(
        f"{folder}: mixes {len(recordings):,} recordings, such as {recordings[0]}, with "
        f"{len(images):,} images, such as {images[0]}; a classifier learns one kind, "
        "so move the other out"
    )


def _are_sidecars(folder: Path, recordings: Sequence[str], images: Sequence[str]) -> bool:
    """Whether none of them holds events. With few images, they are damaged recordings instead."""
    binary_count = sum(suffix_of(name) not in TEXT_SUFFIXES for name in recordings)
    if len(images) < max(binary_count, len(recordings) / 2):
        return False
    tried = recordings[:: -(-len(recordings) // FILES_TO_TRY)]
    return not any(
        suffix_of(name).startswith(CAMERA_SUFFIXES) or _holds_events(folder / name)
        for name in tried
    )


def _without_previews(images: Sequence[str], recordings: Sequence[str]) -> list[str]:
    """Leave out images that are named after a recording, or that lie in a folder of pictures."""
    stems = {name.rpartition(".")[0] for name in recordings}
    homes = _folders_above(recordings)

    def is_preview(name: str) -> bool:
        if any(name[: end.start()] in stems for end in re.finditer(r"[-_. /]", name)):
            return True
        apart = _folders_above([name]) - homes
        return any(ILLUSTRATIONS.fullmatch(each.rpartition("/")[2]) for each in apart)

    return [name for name in images if not is_preview(name)]


def _are_strays(few: Sequence[str], many: Sequence[str]) -> bool:
    """One to a folder of `many` and a few more, but hardly any in folders of their own."""
    homes = _folders_above(many)
    counts = Counter(name.rpartition("/")[0] for name in few)
    among = sum(count - 1 for home, count in counts.items() if home in homes)
    apart = sum(count for home, count in counts.items() if home not in homes)
    return among <= SHARE_AMONG * len(many) and apart <= SHARE_APART * len(many)


def _folders_above(names: Sequence[str]) -> set[str]:
    parents = {name.rpartition("/")[0] for name in names}
    return parents | _folders_above(list(parents)) if any(parents) else {""}


def _without_stray_text(folder: Path, names: list[str]) -> list[str]:
    """Among binary recordings, text without events is a stray. Among text ones it is an error."""
    text = [name for name in names if suffix_of(name) in TEXT_SUFFIXES]
    binary_count = len(names) - len(text)
    if not binary_count:
        return names
    strays = {name for name in text if not _holds_events(folder / name)}
    if len(text) - len(strays) > binary_count:
        return names
    if strays:
        paths = sorted(folder / name for name in strays)
        say(f"Skipping text files that hold no events: {some_of(paths)}")
    return [name for name in names if name not in strays]


def _holds_events(path: Path) -> bool:
    try:
        return len(read_file(path)) > 0
    except InputError:
        return False
