"""A few frames that stand for a set of recordings."""

import math
from collections.abc import Sequence

import numpy as np

from gen1c_mdd.recordings.base import Recording
from gen1c_mdd.recordings.frames import Frames
from snncore.errors import InputError

MAX_SAMPLE_BYTES = 1 << 28
MIN_SAMPLE_FRAMES = 8


def require_one_size(recordings: Sequence[Recording]) -> None:
    """Refuse recordings that differ in their sensor's size or their downsampling."""

    def size(recording: Recording) -> str:
        step = f" downsampled by {recording.downsample}" if recording.downsample > 1 else ""
        return "{}×{}".format(*recording.sensor_size) + step

    first = recordings[0]
    for other in recordings:
        if size(other) != size(first):
            raise InputError(
                f"{other.path or other.name}: is {size(other)}, but {first.path or first.name} is "
                f"{size(first)}; give recordings from one kind of sensor"
            )


def evenly_spaced_frames(recordings: Sequence[Recording], most: int) -> Frames:
    """Up to `most` frames, and fewer if they are very large."""
    require_one_size(recordings)
    ends = np.cumsum([len(recording) for recording in recordings])
    affordable = MAX_SAMPLE_BYTES // math.prod(recordings[0].frame_shape)
    count = min(ends[-1], most, max(MIN_SAMPLE_FRAMES, affordable))
    wanted = (2 * np.arange(count) + 1) * ends[-1] // (2 * count)
    if len(recordings) == 1:
        return recordings[0].take(wanted)
    frames = np.empty((count, *recordings[0].frame_shape), np.uint8)
    for each, end in zip(recordings, ends, strict=True):
        own = slice(*wanted.searchsorted([end - len(each), end]))
        frames[own] = each.take(wanted[own] - end + len(each))
    return frames
