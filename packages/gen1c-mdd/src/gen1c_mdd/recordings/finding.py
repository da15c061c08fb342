"""Gathering the recordings of a data set, and naming and numbering them."""

import copy
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import takewhile
from pathlib import Path

from gen1c_mdd.recordings.base import Recording
from gen1c_mdd.recordings.downsampling import Downsampled
from gen1c_mdd.recordings.folders import recording_paths, visible
from gen1c_mdd.recordings.opening import Source, open_recording
from gen1c_mdd.recordings.rvt import SPLITS, RvtRecording, absolute
from snncore.app.progress import say, some_of
from snncore.errors import InputError


def find_recordings(
    sources: Source | Sequence[Source],
    *,
    width: int | None = None,
    height: int | None = None,
    downsample: int = 1,
) -> list[Recording]:
    """Every recording in a source, a folder of them at any depth, or a list of either.

    Those on disk come first, sorted by path, and the others follow as they were given. Each
    comes once, under a name of its own. Files that state no size share one. The other arguments
    are those of `open_recording`.
    """
    given = source_list(sources)
    roots = given_paths(given)
    paths = [path for root in roots for path in recording_paths(root)]
    stored = [open_recording(path, width=width, height=height) for path in paths]
    stored.sort(key=lambda recording: _place(recording).parts)
    _name_by_place(stored, roots)
    held = [source for source in given if not isinstance(source, str | os.PathLike)]
    found = stored + [open_recording(source, width=width, height=height) for source in held]
    found = _without_repeats(_on_one_sensor(found))
    return _named_apart([open_recording(one, downsample=downsample) for one in found])


def source_list(sources: Source | Sequence[Source]) -> list[Source]:
    """One source or several, as a list that is not empty."""
    if isinstance(sources, Iterator):  # as from `Path.glob`
        sources = list(sources)
    if isinstance(sources, str) or not isinstance(sources, Sequence):
        return [sources]
    if not sources:
        raise InputError("no recordings were given; give at least one")
    return list(sources)


def given_paths(sources: Sequence[Source]) -> list[Path]:
    return [Path(source) for source in sources if isinstance(source, str | os.PathLike)]


def recording_numbers(recordings: Sequence[Recording]) -> list[int]:
    """The `recording` that seeds each one's corruptions.

    For one of RVT's recordings in `train`, `val` or `test`, it is its place among that folder's
    sorted folders, whether or not the others were given. The rest are counted from 0.
    """

    @cache
    def places(split: Path) -> dict[Path, int]:
        return {folder: place for place, folder in enumerate(filter(Path.is_dir, visible(split)))}

    numbers, others = [], 0
    for recording in recordings:
        rvt = rvt_original(recording)
        if rvt and rvt.folder.parent.name in SPLITS and rvt.folder in places(rvt.folder.parent):
            numbers.append(places(rvt.folder.parent)[rvt.folder])
        else:
            numbers.append(others)
            others += 1
    return numbers


def rvt_original(recording: Recording) -> RvtRecording | None:
    """The recording in RVT's layout that this one is, at full size or downsampled."""
    whole = recording.whole if isinstance(recording, Downsampled) else recording
    return whole if isinstance(whole, RvtRecording) else None


def _place(recording: Recording) -> Path:
    assert recording.path is not None
    return recording.folder if isinstance(recording, RvtRecording) else absolute(recording.path)


def _name_by_place(stored: list[Recording], roots: list[Path]) -> None:
    """Name each by its path below the folder that holds them all, and keep a split's name."""
    places = [_place(recording).parts for recording in stored]
    folders = [parts[:-1] for parts in places] + [absolute(root).parts for root in roots]
    levels = takewhile(lambda names: len(set(names)) == 1, zip(*folders, strict=False))
    shared = [names[0] for names in levels]
    skipped = len(shared) - (bool(shared) and shared[-1] in SPLITS)
    for recording, parts in zip(stored, places, strict=True):
        recording.name = "/".join(parts[max(skipped, 1) :])


def _on_one_sensor(recordings: list[Recording]) -> list[Recording]:
    """Give files with no size the one that the others state, or the least that holds them all."""
    inferred = [one.sensor_size for one in recordings if one.size_inferred]
    if not inferred:
        return recordings
    width, height = map(max, zip(*inferred, strict=True))
    stated, *others = {one.sensor_size for one in recordings if not one.size_inferred} or {(0, 0)}
    if not others and stated[0] >= width and stated[1] >= height:
        width, height = stated
    return [
        open_recording(one, width=width, height=height) if one.size_inferred else one
        for one in recordings
    ]


def _without_repeats(recordings: list[Recording]) -> list[Recording]:
    if len(recordings) == 1:
        return recordings
    first: dict[tuple[Path | None, str], Recording] = {}
    repeats = []
    for recording in recordings:
        key = recording.path and recording.path.resolve(), recording.identity()
        if key in first:
            repeats.append(recording.name)
        first.setdefault(key, recording)
    if repeats:
        say(f"Given more than once, and used once: {some_of(repeats)}")
    return list(first.values())


def _named_apart(recordings: list[Recording]) -> list[Recording]:
    uses = Counter(recording.name for recording in recordings)
    last_number: Counter[str] = Counter()
    named = []
    for recording in recordings:
        if uses[name := recording.name] > 1:
            recording = copy.copy(recording)  # It may be the caller's own.
            while recording.name in uses:
                last_number[name] += 1
                recording.name = f"{name}_{last_number[name]}"
        named.append(recording)
    return named
