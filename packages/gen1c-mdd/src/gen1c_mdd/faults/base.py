"""A fault that lasts for some frames, with the truth that a diagnosis is held against."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from gen1c_mdd.corruptions.base import Shape
from gen1c_mdd.recordings import FRAME_US, Frames
from snncore.errors import InputError
from snncore.events import Events

Mask = NDArray[np.bool_]
Size = dict[str, float]


class Fault(ABC):
    """Frames are counted from the fault's first. `shape` is its own N, 20, H and W."""

    kind: str
    shape: Shape

    @abstractmethod
    def size(self, frame: int) -> Size:
        """How large it is in that frame, in the units that the keys name."""

    @abstractmethod
    def pixels(self, frame: int) -> Mask | None:
        """`[H, W]`: where it is in that frame. None for a fault of the whole sensor."""


class FrameFault(Fault):
    """A fault that changes counts, and so needs no events."""

    @abstractmethod
    def apply(self, chunk: Frames, start: int = 0) -> Frames:
        """A damaged copy of `chunk`, which holds the fault's frames from `start` on."""


class EventFault(Fault):
    """`schedule` lists its size at severities 1 to 5, in the units that `units` names."""

    units: ClassVar[tuple[str, ...]]
    schedule: ClassVar[tuple[tuple[float, ...], ...]]

    def __init__(self, shape: Shape, severity: int, rng: np.random.Generator) -> None:
        self.shape, self.duration_us = shape, shape[0] * FRAME_US
        self.height, self.width = shape[2:]
        self.settings = dict(zip(self.units, self.schedule[severity - 1], strict=True))
        self._seed = int(rng.integers(2**63))
        self._mask = self._draw(rng)

    def size(self, frame: int) -> Size:
        return dict(self.settings)

    def pixels(self, frame: int) -> Mask | None:
        return self._mask

    def apply(self, events: Events, start_us: int = 0) -> Events:
        """The events of a sensor that has this fault from `start_us` on, for its N frames."""
        if (events.width, events.height) != (self.width, self.height):
            raise InputError(
                f"the events are of a sensor of {events.width}×{events.height}, but the fault was "
                f"drawn for {self.width}×{self.height}; draw one for this sensor"
            )
        end_us = start_us + self.duration_us
        during = events.between(start_us, end_us)
        damaged = self._apply(during, start_us, np.random.default_rng(self._seed))
        return Events.join([events.between(None, start_us), *damaged, events.between(end_us, None)])

    def _draw(self, rng: np.random.Generator) -> Mask | None:
        """Draw what does not depend on the events, and return the pixels."""
        return None

    @abstractmethod
    def _apply(self, events: Events, start_us: int, rng: np.random.Generator) -> list[Events]:
        """What takes the place of the events of the fault's own time."""
