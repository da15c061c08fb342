"""Opening one recording, whatever holds it."""

import os
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from gen1c_mdd.recordings.arrays import (
    NUMPY_SUFFIXES,
    ArrayRecording,
    NumpyFileRecording,
    frames_key,
)
from gen1c_mdd.recordings.base import Recording
from gen1c_mdd.recordings.downsampling import Downsampled
from gen1c_mdd.recordings.raw import EventRecording, no_events
from gen1c_mdd.recordings.rvt import RvtRecording, is_rvt
from snncore.errors import InputError
from snncore.events import Events, checks, iter_events, stated_size
from snncore.events.limits import MAX_SIDE
from snncore.files import AnyPath

Source = AnyPath | NDArray[Any] | Events | Recording


def open_recording(
    source: Source, *, width: int | None = None, height: int | None = None, downsample: int = 1
) -> Recording:
    """A recording from an RVT folder, a file of events or frames, `Events`, an array or a tensor.

    A `Recording` that already has this size and downsampling is returned as it is.

    Args:
        width: The sensor's columns, before downsampling. A file that states no size gets this
            one, and a source that states another is an error. Nothing is ever cropped.
        height: The sensor's rows, likewise.
        downsample: Keep one pixel of each square with this side.
    """
    width = width if width is None else checks.side(width, "width")
    height = height if height is None else checks.side(height, "height")
    downsample = checks.positive(downsample, "downsample", MAX_SIDE)
    if isinstance(source, Recording):
        recording = source
    elif isinstance(source, Events):
        recording = EventRecording(source, (source.width, source.height), 1, size_inferred=False)
    elif isinstance(source, str | os.PathLike):
        recording = _from_path(Path(source), width, height)
    else:
        recording = ArrayRecording(source)
    return _downsampled(_sized(recording, width, height), downsample)


def reframed(recording: EventRecording, size: tuple[int, int], downsample: int) -> Recording:
    """The same events under the same name, on another sensor or with another downsampling."""
    other = EventRecording(recording.source, size, downsample, recording.size_inferred)
    other.name = recording.name
    return other


def _from_path(path: Path, width: int | None, height: int | None) -> Recording:
    if not path.exists():
        raise InputError(f"{path}: does not exist; check the path")
    if is_rvt(path):
        return RvtRecording(path)
    if path.is_dir():
        raise InputError(
            f"{path}: is a folder, but not one recording in RVT's layout; "
            "give one of the recordings in it"
        )
    if path.suffix.lower() in NUMPY_SUFFIXES and (key := frames_key(path)) is not None:
        return NumpyFileRecording(path, key)
    size = stated_size(path)
    if size is None and width is not None and height is not None:
        size = width, height
    if size is not None:
        return EventRecording(path, size, 1, size_inferred=False)
    events = next(iter_events(path, width=width, height=height), None)
    if events is None:
        raise no_events(path)
    return EventRecording(path, (events.width, events.height), 1, size_inferred=True)


def _sized(recording: Recording, width: int | None, height: int | None) -> Recording:
    own = recording.sensor_size
    wanted = width or own[0], height or own[1]
    if wanted == own:
        return recording
    holds_events = wanted[0] >= own[0] and wanted[1] >= own[1]
    if isinstance(recording, EventRecording) and recording.size_inferred and holds_events:
        return reframed(recording, wanted, recording.downsample)
    raise InputError(
        f"{recording.path or recording.name}: is {own[0]}×{own[1]}, but "
        f"{wanted[0]}×{wanted[1]} is expected; use recordings from a sensor of that size"
    )


def _downsampled(recording: Recording, downsample: int) -> Recording:
    if downsample in (1, recording.downsample):
        return recording
    if recording.downsample != 1:
        raise InputError(
            f"{recording.name}: is already downsampled by {recording.downsample}, not "
            f"{downsample}; open its source again"
        )
    if isinstance(recording, EventRecording):
        return reframed(recording, recording.sensor_size, downsample)
    return Downsampled(recording, downsample)
