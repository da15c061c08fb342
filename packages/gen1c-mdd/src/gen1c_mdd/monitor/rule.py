"""The rule by which the paper's MDD raises alarms."""

from dataclasses import dataclass


@dataclass(frozen=True)
class AlarmRule:
    """When a window raises an alarm in the paper's MDD, and the clean data that this was set on.

    Attributes:
        threshold: For the window's mean score.
        rank_threshold: For its mean organization rank. The rank is bounded, so a dead region
            often cannot lift the score past `threshold`.
    """

    window: int
    threshold: float
    rank_threshold: float
    percentile: float
    fitting_frames: int
    calibration_frames: int
    calibration_windows: int
    recordings: int
