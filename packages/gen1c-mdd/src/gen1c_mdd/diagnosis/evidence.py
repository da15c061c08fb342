"""What a diagnosis is made from."""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from gen1c_mdd.alarms import Panel
from gen1c_mdd.gauges import Maps
from gen1c_mdd.recordings import Frames


class Evidence(NamedTuple):
    """The monitor's state at one frame of an alarm.

    Attributes:
        frame: `[20, H, W]`, as the gauges got it.
        readings: Records of the last few seconds, ending with this frame's.
        runs: For each branch whose alarm stands, how many of those frames speak for it.
        pitch: The sensor's pixels from one pixel of `frame` to the next.
    """

    panel: Panel
    frame: Frames
    maps: Maps
    readings: NDArray[Any]
    runs: dict[str, int]
    pitch: int

    def raised(self, *branches: str) -> str | None:
        """The first of these whose alarm stands."""
        return next((name for name in branches if name in self.runs), None)

    def recent(self, branch: str, most: int) -> NDArray[Any]:
        """The readings since that branch's evidence began, of `most` frames at most."""
        return self.readings[-min(max(self.runs[branch], 1), most) :]
