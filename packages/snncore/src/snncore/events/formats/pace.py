"""Telling from the pace of a file's events that the unit which was assumed for them is wrong.

A wrong unit is out by a factor of 1,000 or more, which makes the camera impossibly busy or quiet.
"""

import math

import numpy as np

from snncore.events.formats.stream import Block

FEWEST_EVENTS = 100  # to judge a rate by
ENOUGH_EVENTS = 2**22  # to judge a stream before its end
SHORTEST_US = 10_000
BUSY_HZ, BUSY_PIXEL_HZ, BUSIEST_HZ = 1e6, 200, 5e7
QUIET_HZ, QUIET_PIXEL_HZ = 1e3, 0.02
BRIEF_PIXEL_HZ = 0.1  # Under 10 s, the shorter unit would make a rare, brief clip.
UNIX_SECONDS = 10**9, 21 * 10**8  # the years 2001 to 2036
_STEPS_SAMPLED = 1000


class Pace:
    """Running totals of a file's events, with their times in the assumed microseconds."""

    def __init__(self) -> None:
        self.events = 0
        self.first_us, self.last_us = math.inf, -math.inf
        self.width = self.height = 1.0
        self.ticks_in_thousands = False

    def add(self, block: Block) -> None:
        if not self.events:
            steps = np.diff(block.t[:_STEPS_SAMPLED])
            # Even steps were made by a program, and tell nothing of a sensor's clock.
            self.ticks_in_thousands = not (steps % 1000).any() and bool(np.diff(steps).any())
        self.events += len(block.t)
        self.first_us = min(self.first_us, float(block.t.min()))
        self.last_us = max(self.last_us, float(block.t.max()))
        self.width = max(self.width, float(block.x.max()) + 1)
        self.height = max(self.height, float(block.y.max()) + 1)

    @property
    def span_us(self) -> float:
        return self.last_us - self.first_us

    def doubt(self, are_seconds: bool) -> str | None:
        """Why a unit 1,000 times as long or as short is at least as likely, if it is."""
        if self.events >= FEWEST_EVENTS:
            is_odd = self._is_too_busy() or self._is_too_quiet()
        else:
            is_odd = self._is_long if are_seconds else self._looks_like_unix_seconds()
        return f"{self.events:,} events would last {self.span_us / 1e6:.3g} s" if is_odd else None

    def _looks_like_unix_seconds(self) -> bool:
        return self.span_us < SHORTEST_US and UNIX_SECONDS[0] <= self.first_us < UNIX_SECONDS[1]

    def _is_too_busy(self) -> bool:
        if self.span_us < SHORTEST_US:
            return True
        return self._hz > min(max(BUSY_HZ, BUSY_PIXEL_HZ * self._pixels), BUSIEST_HZ)

    def _is_too_quiet(self) -> bool:
        # Sensors count microseconds, so steps of whole thousands are a sign in themselves.
        if not self._is_long:
            return self.ticks_in_thousands and self._hz < BRIEF_PIXEL_HZ * self._pixels
        pixel_hz = BUSY_PIXEL_HZ / 1000 if self.ticks_in_thousands else QUIET_PIXEL_HZ
        return self._hz < max(QUIET_HZ, pixel_hz * self._pixels)

    @property
    def _pixels(self) -> float:
        return self.width * self.height

    @property
    def _is_long(self) -> bool:
        return self.span_us >= 1000 * SHORTEST_US

    @property
    def _hz(self) -> float:
        return 1e6 * self.events / self.span_us
