"""Which recordings fit, calibrate and test a detector."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from snncore.errors import InputError

FEWEST_RECORDINGS = {"split": 4, "leave-one-out": 3}
SPLIT_FROM_RECORDINGS = 15


@dataclass(frozen=True)
class Fold:
    """Sorted positions of recordings. None has two roles."""

    fitting: tuple[int, ...]
    calibration: tuple[int, ...]
    sensitivity: tuple[int, ...]
    held_out: tuple[int, ...]


def chosen_protocol(protocol: str, recordings: int, data_name: str) -> str:
    """What "auto" stands for. A protocol that has too few recordings is an error."""
    if protocol == "auto":
        protocol = "split" if recordings >= SPLIT_FROM_RECORDINGS else "leave-one-out"
    if protocol not in FEWEST_RECORDINGS:
        raise InputError(f"there is no protocol {protocol!r}; choose auto, split or leave-one-out")
    if recordings < (fewest := FEWEST_RECORDINGS[protocol]):
        raise InputError(
            f"{data_name}: the {protocol} protocol needs {fewest} different recordings, to keep "
            f"fitting, calibration and testing apart, and found {recordings}; add recordings"
        )
    return protocol


def plan_folds(frames: Mapping[int, int], protocol: str, seed: int) -> list[Fold]:
    """The folds over recordings, given each one's number of frames by its index."""
    rng = np.random.default_rng(seed)
    if protocol == "split":
        return [_split(rng.permutation(sorted(frames)).tolist())]
    return [_leave_out(index, frames, rng) for index in sorted(frames)]


def _split(order: list[int]) -> Fold:
    tenth, held_out = max(1, round(0.1 * len(order))), max(1, round(0.3 * len(order)))
    parts = np.split(order, len(order) - held_out - np.array([2 * tenth, tenth, 0]))
    return Fold(*(tuple(sorted(part.tolist())) for part in parts))


def _leave_out(held_out: int, frames: Mapping[int, int], rng: np.random.Generator) -> Fold:
    """Calibration takes recordings until it has a quarter of the frames, and never over half."""
    others = sorted(frames.keys() - {held_out})
    total = sum(frames[index] for index in others)
    calibration, taken = set(), 0
    for index in rng.permutation(others).tolist():
        if taken < total / 4 and taken + frames[index] <= total / 2:
            calibration.add(index)
            taken += frames[index]
    fitting = tuple(index for index in others if index not in calibration)
    return Fold(fitting, tuple(sorted(calibration)), (), (held_out,))


def check_seed(seed: int) -> None:
    if not 0 <= seed < 2**32:
        raise InputError(f"the seed is {seed}; choose one from 0 to {2**32 - 1}")
