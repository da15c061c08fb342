"""Finding a public set's files in a folder, and telling whether a folder is such a set."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from morphsnn.data.images import IMAGE_SUFFIXES
from morphsnn.data.names import part_named
from morphsnn.data.public.catalog import SETS, set_named
from morphsnn.data.strays import TEXT_SUFFIXES, suffix_of
from snncore.events import EVENT_SUFFIXES

BINARY_SUFFIXES = EVENT_SUFFIXES - set(TEXT_SUFFIXES)
# N-Caltech101's outlines and torchvision's index of ImageNet only look like recordings.
COMPANIONS = re.compile(r"(?:^|/)(?:annotation_\d+|meta)\.bin$")


class Found(NamedTuple):
    """A file of a set: its path within the folder, its layout's number, and what the path says."""

    name: str
    layout: int
    fields: dict[str, str]


def files_of(dataset: str, folder: Path, names: Sequence[str]) -> Iterator[Found]:
    """The set's files, wherever they lie below `folder`, and even if `folder` is inside the set."""
    return filter(None, map(_matcher(dataset, folder), names))


def recognised(folder: Path, names: Sequence[str]) -> str | None:
    """The set that the folder holds, if it bears the set's mark and holds no other samples."""
    samples = _samples_among(names)
    for dataset in SETS:
        match, has_mark = _matcher(dataset, folder), _marker(dataset, folder)
        files = samples or list(filter(match, names))  # CIFAR's batches have no suffix.
        if files and all(has_mark(name) and match(name) for name in files):
            return dataset
    return None


def is_set(dataset: str, folder: Path, names: Sequence[str]) -> bool:
    """Whether the folder holds this set, and not a selection from it or other data like it."""
    match, has_mark = _matcher(dataset, folder), _marker(dataset, folder)
    if any(has_mark(name) and match(name) for name in names):
        return True
    samples = _samples_among(names)
    found = list(files_of(dataset, folder, samples))
    if not found or len(found) < len(samples) or _are_lookalikes(dataset, names, found):
        return False
    shown = _last_folders(folder, 1)
    numbers = defaultdict(set)
    for file in found:
        if "number" in file.fields:
            if any(map(part_named, [shown, *file.name.split("/")[:-2]])):
                return False
            numbers[file.fields["label"]].add(int(file.fields["number"]))
    return all(min(each) <= 1 and max(each) - min(each) < len(each) for each in numbers.values())


def _are_lookalikes(dataset: str, names: Sequence[str], found: Sequence[Found]) -> bool:
    """Anyone may have folders of cats and dogs, or recordings named like user01_led.aedat."""
    if dataset == "cifar10":
        return len({file.fields["label"] for file in found}) < set_named(dataset).classes
    if dataset == "dvs-gesture" and "gesture" not in found[0].fields:
        return not any(name.lower().endswith("_labels.csv") for name in names)
    return False


def _samples_among(names: Sequence[str]) -> list[str]:
    """The binary recordings, or the images if they are too many to be previews of those."""
    recordings, images = [], []
    for name in names:
        if (suffix := suffix_of(name)) in IMAGE_SUFFIXES:
            images.append(name)
        elif suffix in BINARY_SUFFIXES and not COMPANIONS.search(name):
            recordings.append(name)
    return images if len(images) > 2 * len(recordings) else recordings


def _last_folders(folder: Path, count: int) -> str:
    return "/".join(folder.resolve().parts[-count:])


def _marker(dataset: str, folder: Path) -> Callable[[str], object]:
    mark, above = re.compile(set_named(dataset).mark, re.IGNORECASE), _last_folders(folder, 1)
    return lambda name: mark.search(f"{above}/{name}")


def _matcher(dataset: str, folder: Path) -> Callable[[str], Found | None]:
    layouts = [re.compile(rf"/{each}$", re.IGNORECASE) for each in set_named(dataset).layouts]
    above = f"/{_last_folders(folder, 2)}/"

    def match(name: str) -> Found | None:
        for number, layout in enumerate(layouts):
            if found := layout.search(above + name):
                return Found(name, number, found.groupdict())
        return None

    return match
