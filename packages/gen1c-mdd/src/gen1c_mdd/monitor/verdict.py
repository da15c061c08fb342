"""What the monitor makes of one frame."""

from dataclasses import dataclass
from typing import Any

from gen1c_mdd.diagnosis import Diagnosis
from gen1c_mdd.recordings import FRAME_US


@dataclass(frozen=True)
class Verdict:
    """What the monitor makes of one frame.

    Attributes:
        frame: Its position in the recording, from 0.
        score: This frame's own. Higher is more unusual.
        branches: The scores of which `score` is the largest, by name.
        window_score: The mean score of the window that this frame ends, or None.
        window_rank: For the paper's MDD, that window's mean organization rank; otherwise None.
        alarm: Whether an alarm stands.
        diagnosis: Of that alarm. None if there is none, and from the paper's MDD.
    """

    frame: int
    score: float
    branches: dict[str, float]
    window_score: float | None
    window_rank: float | None
    alarm: bool
    diagnosis: Diagnosis | None = None

    @property
    def time_s(self) -> float:
        """The frame's end, from the start of the recording."""
        return (self.frame + 1) * FRAME_US / 1e6

    def to_dict(self) -> dict[str, Any]:
        """As JSON data, in which boxes stand for the maps."""
        diagnosis = self.diagnosis and self.diagnosis.to_dict()
        return {"time_s": self.time_s, **vars(self), "diagnosis": diagnosis}
