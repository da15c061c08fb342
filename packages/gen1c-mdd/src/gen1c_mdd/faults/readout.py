"""Faults on the way from the pixels to the computer."""

import numpy as np

from gen1c_mdd.faults.base import EventFault, Mask, Size
from snncore.events import Events

PACKET_US = 10_000


class TimestampJitter(EventFault):
    """Each event's time has a Gaussian error of its own. None is lost, and some change frames."""

    kind = "timestamp_jitter"
    units = ("deviation_ms",)
    schedule = ((0.5,), (1,), (2,), (5,), (10,))

    def _apply(self, events: Events, start_us: int, rng: np.random.Generator) -> list[Events]:
        errors_us = rng.normal(0, 1e3 * self.settings["deviation_ms"], len(events))
        t = events.t + np.rint(errors_us).astype(np.int64)
        order = t.argsort()  # Several times as fast as the stable sort of `Events`.
        x, y, p = events.x[order], events.y[order], events.p[order]
        return [Events(t[order], x, y, p, self.width, self.height)]


class DeadLines(EventFault):
    """Whole rows or columns are never read out."""

    kind = "dead_line"
    units = ("lines",)
    schedule = ((1,), (2,), (3,), (5,), (8,))

    def size(self, frame: int) -> Size:
        return {"rows": float(self._rows.sum()), "columns": float(self._columns.sum())}

    def _draw(self, rng: np.random.Generator) -> Mask:
        dead = rng.permutation(self.height + self.width) < self.settings["lines"]
        self._rows, self._columns = np.split(dead, [self.height])
        return np.logical_or.outer(self._rows, self._columns)

    def _apply(self, events: Events, start_us: int, rng: np.random.Generator) -> list[Events]:
        return [events[~(self._rows[events.y] | self._columns[events.x])]]


class DroppedPackets(EventFault):
    """The link sends a packet every 10 ms, out of step with the frames, and loses some."""

    kind = "dropped_packets"
    units = ("lost_share",)
    schedule = ((0.01,), (0.02,), (0.05,), (0.1,), (0.25,))

    def _apply(self, events: Events, start_us: int, rng: np.random.Generator) -> list[Events]:
        arrives = rng.random(self.duration_us // PACKET_US + 1) >= self.settings["lost_share"]
        return [events[arrives[(events.t - start_us + rng.integers(PACKET_US)) // PACKET_US]]]
