"""What the clean data can say about the rate of false alarms."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaincinv

from gen1c_mdd.detectors.stored import StoredArrays, refuse
from gen1c_mdd.recordings import FRAME_US
from snncore.errors import InputError

FRAMES_PER_HOUR = 3600e6 / FRAME_US
CONFIDENCE = 0.95
LEAST_RATE, MOST_RATE = 1e-4, 60


def check_rate(per_hour: float) -> None:
    """Refuse a rate of false alarms that thresholds cannot be set for."""
    if not isinstance(per_hour, Real) or not LEAST_RATE <= per_hour <= MOST_RATE:
        raise InputError(
            f"{per_hour} false alarms an hour cannot be set; choose {LEAST_RATE:g} to {MOST_RATE}"
        )


def alarms_raised(recordings: Iterable[NDArray[np.bool_]]) -> int:
    """How often an alarm begins, from where each branch's stands `[N, B]` in each recording."""
    return sum(int((np.diff(each.any(1), prepend=0) > 0).sum()) for each in recordings)


@dataclass(frozen=True)
class Support:
    """The rate that was asked for, and the alarms that the clean frames themselves raise."""

    asked_per_hour: float
    clean_frames: int
    clean_alarms: int

    @property
    def hours(self) -> float:
        return self.clean_frames / FRAMES_PER_HOUR

    @property
    def supported_per_hour(self) -> float:
        """The least rate that the clean data shows: the upper 95% limit of a Poisson count."""
        return float(gammaincinv(self.clean_alarms + 1, CONFIDENCE)) / self.hours

    @property
    def extrapolated(self) -> bool:
        return self.hours < self.hours_needed

    @property
    def hours_needed(self) -> float:
        """The least clean data that could show the rate asked for."""
        return -math.log(1 - CONFIDENCE) / self.asked_per_hour

    def to_dict(self) -> dict[str, Any]:
        """As JSON data, with what follows from the fields."""
        shown = {"supported_per_hour": self.supported_per_hour, "extrapolated": self.extrapolated}
        return vars(self) | shown

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        counts = np.array([self.clean_frames, self.clean_alarms], np.int64)
        return {"rate": np.array([self.asked_per_hour]), "clean": counts}

    @classmethod
    def from_stored(cls, stored: StoredArrays) -> "Support":
        clean = stored.counts("clean", least=0)
        if len(clean) != 2 or not clean[0]:
            refuse("clean", "does not count frames and alarms")
        check_rate(rate := stored.floats("rate", 1).item())
        return cls(rate, *clean)

    def __str__(self) -> str:
        alarms = f"{self.clean_alarms} false alarm{'' if self.clean_alarms == 1 else 's'}"
        shown = (
            f"{_duration(self.hours)} of clean data, with {alarms}, "
            f"support a rate of {self.supported_per_hour:,.{1 if self.hours < 1 else 2}f} an hour"
        )
        if not self.extrapolated:
            return f"{shown}; the thresholds are set for {self.asked_per_hour:g}"
        return (
            f"{shown}; the thresholds for {self.asked_per_hour:g} an hour are extrapolated, and it "
            f"takes {_duration(self.hours_needed)} to show that rate"
        )


def _duration(hours: float) -> str:
    if hours >= 2:
        return f"{hours:,.1f} hours"
    return f"{hours * 60:.0f} minutes" if hours * 60 >= 2 else f"{hours * 3600:.0f} seconds"
