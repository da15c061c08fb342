"""How a recording becomes the frames that a network sees.

The code that lists a data set imports this, so torch is imported only where it is used.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from morphsnn.image_framing import ImageFraming
from snncore.errors import InputError
from snncore.events import Events, to_frames

if TYPE_CHECKING:
    from torch import Tensor

__all__ = ["AnyFraming", "Framing", "ImageFraming", "framing_from_dict"]

# The smallest type that holds each kind of count, which keeps the frame cache small.
COUNT_TYPES = {"raw": np.float32, "log": np.float16, "binary": np.uint8}


@dataclass(frozen=True)
class Framing:
    """Part of a saved classifier, so that prediction frames events exactly as training did.

    Attributes:
        width, height: The sensor, in pixels.
        bins: Frames per recording: the network's time steps.
        by: "count" gives each frame an equal share of the events, "time" of the duration.
        downsample: The side of the square of sensor pixels that is summed into one frame pixel.
        counts: "raw"; "log" for log(1 + count), which tames hot pixels and busy scenes; or
            "binary" for 1 wherever there was an event.
        min_side: Frames are padded with zeros to at least this height and width.
        size: If given, frames are resized bilinearly to this height and width, and not padded.
    """

    width: int
    height: int
    bins: int = 5
    by: Literal["count", "time"] = "count"
    downsample: int = 1
    counts: Literal["raw", "log", "binary"] = "raw"
    min_side: int = 1
    size: int | None = None

    def __post_init__(self) -> None:
        sizes = [self.width, self.height, self.bins, self.downsample, self.min_side]
        sizes += [] if self.size is None else [self.size]
        if min(sizes) < 1 or self.by not in ("count", "time") or self.counts not in COUNT_TYPES:
            raise InputError(
                f"{self} is not valid; sizes are at least 1, by is 'count' or 'time', "
                "and counts is 'raw', 'log' or 'binary'"
            )

    @property
    def shape(self) -> tuple[int, int, int, int]:
        """[T, 2, H, W] of one recording's frames."""
        if self.size:
            return self.bins, 2, self.size, self.size
        height, width = self._cells(self.height), self._cells(self.width)
        return self.bins, 2, max(height, self.min_side), max(width, self.min_side)

    @property
    def dtype(self) -> np.dtype[Any]:
        """Of the frames."""
        return np.dtype(COUNT_TYPES[self.counts])

    @property
    def input_shape(self) -> tuple[int, int, int, int]:
        """[T, 2, H, W] that the network sees."""
        return self.shape

    def inputs(self, frames: "Tensor") -> "Tensor":
        """The network's input [T, B, 2, H, W] for frames [B, T, 2, H, W]."""
        return frames.float().transpose(0, 1)

    def on_sensor(self, events: Events) -> Events:
        """Events from a file that states no size, taken to be from this sensor where they fit."""
        width, height = max(events.width, self.width), max(events.height, self.height)
        return Events(events.t, events.x, events.y, events.p, width, height, events.path)

    def fits(self, events: Events) -> bool:
        """Whether the events come from a sensor of this size, and so need no rescaling."""
        return (events.width, events.height) == (self.width, self.height)

    def frames(self, events: Events) -> NDArray[Any]:
        """Frames of `shape`. Another sensor's picture is scaled to fit, keeping its proportions."""
        counts: NDArray[Any]
        if self.fits(events):
            counts = to_frames(events, bins=self.bins, by=self.by, downsample=self.downsample)
        else:
            counts = self._rescaled(events)
        if self.size:
            import torch

            frames = torch.nn.functional.interpolate(
                torch.from_numpy(counts).float(), self.shape[2:], mode="bilinear"
            ).numpy()
        else:
            frames = np.zeros(self.shape, np.float32)
            frames[..., : counts.shape[2], : counts.shape[3]] = counts
        if self.counts != "raw":
            frames = np.log1p(frames) if self.counts == "log" else frames > 0
        return np.ascontiguousarray(frames, self.dtype)

    def _cells(self, pixels: int) -> int:
        return -(-pixels // self.downsample)

    def _rescaled(self, events: Events) -> NDArray[np.float64]:
        """Share each pixel's count among the cells that it covers, by area.

        A pixel fires as often for the same scene whatever its size, so it is the count per pixel
        that is kept. Keeping the total would give counts unlike those seen in training.
        """
        scale = min(Fraction(self.width, events.width), Fraction(self.height, events.height))
        rows = self._overlaps(self.height, events.height, scale)
        columns = self._overlaps(self.width, events.width, scale)
        frames = to_frames(events, bins=self.bins, by=self.by)
        return np.stack([rows @ frame @ columns.T for frame in frames])

    def _overlaps(self, own_side: int, other_side: int, scale: Fraction) -> NDArray[np.float64]:
        """[cells, other_side]: how much of each scaled pixel lies in each cell, in own pixels."""
        pixels = np.arange(other_side + 1) * scale.numerator / scale.denominator
        cells = np.arange(self._cells(own_side) + 1) * self.downsample
        return np.diff(pixels.clip(cells[:-1, None], cells[1:, None]))


AnyFraming = Framing | ImageFraming


def framing_from_dict(fields: Mapping[str, Any]) -> AnyFraming:
    """Undoes `dataclasses.asdict`, also after a trip through JSON."""
    if "side" not in fields:
        return Framing(**fields)
    colours = {name: tuple(fields[name]) for name in ("mean", "std") if name in fields}
    return ImageFraming(**{**fields, **colours})
