"""Which clean frames fit the detector, and which calibrate it."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gen1c_mdd.detectors.clean import MIN_CALIBRATION_FRAMES, MIN_FITTING_FRAMES
from gen1c_mdd.recordings import FRAME_US, Recording
from gen1c_mdd.recordings.copies import find_copies
from gen1c_mdd.recordings.sampling import require_one_size
from snncore.app.progress import say, some_of
from snncore.errors import InputError

ENOUGH_RECORDINGS, ENOUGH_WINDOWS = 5, 20
ONE_WINDOW_IN = 4


class Stretch(NamedTuple):
    """Frames `start` to `stop` of one recording."""

    recording: int
    start: int
    stop: int
    calibrates: bool


def divide_recordings(
    found: Sequence[Recording], window: int
) -> tuple[list[Recording], list[Stretch]]:
    """The recordings without their copies, and the stretches of those that `divide` gives."""
    require_one_size(found)
    if inferred := [each.name for each in found if each.size_inferred]:
        say(
            f"The sensor's size is not stated in {some_of(inferred)}, and is taken to be "
            f"{found[0].sensor_size[0]}×{found[0].sensor_size[1]}; "
            "if it is not, give --width and --height"
        )
    copies = find_copies(found)
    recordings = [each for index, each in enumerate(found) if index not in copies]
    names = some_of([each.path or each.name for each in recordings], shown=1)
    return recordings, divide([len(each) for each in recordings], window, names)


def divide(lengths: Sequence[int], window: int, name: str) -> list[Stretch]:
    """Whole recordings calibrate: a sixth of the frames as in the paper, and at most a third.

    A few recordings are a few scenes, and MDD would find all others unusual, even those that it
    was fitted on. So in place of under 5, or 20 windows, every fourth window of all calibrates.
    """
    total, span = sum(lengths), max(window, MIN_CALIBRATION_FRAMES)
    shortest = max(-(-window // 2), MIN_CALIBRATION_FRAMES)
    if total < (needed := max(2 * span, 2 * MIN_FITTING_FRAMES)):
        raise InputError(
            f"{name}: too little clean data; fitting takes at least {needed} frames "
            f"({needed * FRAME_US / 1e6:g} s) and has {total}; give some minutes of varied scenes"
        )
    if max(lengths) < shortest:
        raise InputError(
            f"{name}: the longest recording has {max(lengths)} frames, and a decision takes "
            f"{shortest}; give longer recordings, or a shorter window"
        )
    whole: set[int] = set()
    taken = 0
    # Shuffled, since neighbours by name tend to be neighbours in time and place.
    for index in np.random.default_rng(0).permutation(len(lengths)).tolist():
        if 6 * taken < total and shortest <= lengths[index] <= total // 3 - taken:
            whole.add(index)
            taken += lengths[index]
    if len(whole) >= ENOUGH_RECORDINGS and taken >= ENOUGH_WINDOWS * window:
        return [Stretch(index, 0, size, index in whole) for index, size in enumerate(lengths)]
    return _by_windows(lengths, span, shortest)


def _by_windows(lengths: Sequence[int], span: int, shortest: int) -> list[Stretch]:
    pieces = [
        Stretch(index, start, stop, calibrates=False)
        for index, size in enumerate(lengths)
        for start, stop in pairwise([*range(0, size, span), size])
    ]
    long_enough = [each for each in pieces if each.stop - each.start >= shortest]
    chosen = set(long_enough[ONE_WINDOW_IN // 2 :: ONE_WINDOW_IN] or long_enough[-1:])
    return [each._replace(calibrates=each in chosen) for each in pieces]
