"""What the clean data can say about the rate of false alarms."""

import math
from dataclasses import dataclass
from numbers import Real

from scipy.special import gammaincinv

from gen1c_mdd.recordings import FRAME_US
from snncore.errors import InputError

FRAMES_PER_HOUR = 3600e6 / FRAME_US
CONFIDENCE = 0.95
LEAST_RATE, MOST_RATE = 1e-4, 60


def check_rate(per_hour: float) -> None:
    if not isinstance(per_hour, Real) or not LEAST_RATE <= per_hour <= MOST_RATE:
        raise InputError(
            f"{per_hour} false alarms an hour cannot be set; choose {LEAST_RATE:g} to {MOST_RATE}"
        )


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
