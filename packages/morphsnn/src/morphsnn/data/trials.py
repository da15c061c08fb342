"""trials_to_test.txt, in which DVS-Gesture lists the recordings of its test part."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from morphsnn.data.images import IMAGE_SUFFIXES
from morphsnn.data.names import composed
from morphsnn.text import read_text
from snncore.app.progress import say, some_of
from snncore.errors import InputError
from snncore.events import EVENT_SUFFIXES

LISTING = "trials_to_test.txt"


def listed_for_testing(folder: Path, names: Sequence[str], paths: Sequence[Path]) -> set[Path]:
    """Those of `paths` that a listing above them names. `names` are all the folder's files."""
    tested: set[Path] = set()
    for name in names:
        if f"/{name.lower()}".endswith(f"/{LISTING}"):
            listing = folder / name
            if inside := [path for path in paths if path.is_relative_to(listing.parent)]:
                tested |= _listed(listing, inside)
    return tested


def _listed(listing: Path, paths: Sequence[Path]) -> set[Path]:
    by_name = defaultdict(set)
    for path in paths:
        for name in _names_for(path.relative_to(listing.parent)):
            by_name[name].add(path)
    lines = filter(None, map(str.strip, read_text(listing).splitlines()))
    matches = {line: by_name[_stem(line)] for line in lines}
    if not any(matches.values()):
        raise InputError(
            f"{listing}: names none of the recordings beside or below it; "
            "list the test recordings, one on each line, or remove it"
        )
    if absent := [line for line, found in matches.items() if not found]:
        say(f"{listing} names recordings that are not there: {some_of(absent)}")
    return set().union(*matches.values())


def _names_for(path: Path) -> Iterator[str]:
    """Every ending of the path, and of its folders: converters make a folder of a recording."""
    for end in range(1, len(path.parts) + 1):
        for start in range(end):
            yield _stem("/".join(path.parts[start:end]))


def _stem(name: str) -> str:
    """A name that survives conversion to another format."""
    path = PurePosixPath(composed(name).replace("\\", "/").casefold())
    while path.suffix in EVENT_SUFFIXES or path.suffix in IMAGE_SUFFIXES:
        path = path.with_suffix("")
    return str(path)
