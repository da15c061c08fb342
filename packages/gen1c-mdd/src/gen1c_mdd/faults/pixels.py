"""Faults in what the pixels make: noise, a flickering lamp, and a drifting threshold."""

import numpy as np

from gen1c_mdd.faults.base import EventFault, Mask, Size
from snncore.events import Camera, Events, simulate

MAINS_HZ = (50, 60)
MAINS_ERROR = 0.002
STEPS_IN_A_PERIOD = 16


class BackgroundNoise(EventFault):
    """Every pixel also fires at random times, ON as often as OFF, as in heat or darkness."""

    kind = "background_noise"
    units = ("events_per_pixel_s",)
    schedule = ((0.5,), (1,), (2,), (5,), (10,))

    def _apply(self, events: Events, start_us: int, rng: np.random.Generator) -> list[Events]:
        per_pixel = self.settings["events_per_pixel_s"] * self.duration_us / 1e6
        count = rng.poisson(per_pixel * self.width * self.height)
        t = start_us + np.sort(rng.integers(self.duration_us, size=count))
        x, y, p = (
            rng.integers(n, size=count, dtype=np.int16) for n in (self.width, self.height, 2)
        )
        return [events, Events(t, x, y, p, self.width, self.height)]


class Flicker(EventFault):
    """A lamp lights a disc, and swings at twice the mains' frequency by `depth` of its mean.

    Its events come from `snncore.events.simulate`, and are added to those of the scene.
    """

    kind = "flicker"
    units = ("depth", "sensor_share")
    schedule = ((0.4, 0.002), (0.5, 0.005), (0.6, 0.01), (0.7, 0.02), (0.8, 0.04))

    def _draw(self, rng: np.random.Generator) -> Mask:
        self.hertz = 2 * rng.choice(MAINS_HZ) * (1 + rng.uniform(-MAINS_ERROR, MAINS_ERROR))
        rows, columns = np.ogrid[: self.height, : self.width]
        distances = np.hypot(
            rows - rng.uniform(0, self.height), columns - rng.uniform(0, self.width)
        )
        lit = distances <= np.quantile(distances, self.settings["sensor_share"])
        # The pixels have settled by the lamp's first peak. The period after it is repeated.
        phases = np.arange(STEPS_IN_A_PERIOD * 5 // 4 + 1) / STEPS_IN_A_PERIOD
        lamp = 1 + self.settings["depth"] * np.sin(2 * np.pi * phases)
        top, left = (int(each.min()) for each in lit.nonzero())
        images = 1 + (lamp - 1)[:, None, None] * lit[lit.any(1)][:, lit.any(0)]
        times_us = np.rint(phases / self.hertz * 1e6).astype(np.int64)
        seen = simulate(images, times_us, rng=rng, camera=Camera(noise_hz=0))
        seen = seen.between(int(times_us[STEPS_IN_A_PERIOD // 4]) + 1, None)
        self._period = Events(seen.t, seen.x + left, seen.y + top, seen.p, self.width, self.height)
        fires = np.zeros(lit.shape, np.bool_)
        fires[self._period.y, self._period.x] = True
        return fires

    def _apply(self, events: Events, start_us: int, rng: np.random.Generator) -> list[Events]:
        one = self._period
        periods = np.arange(-3, self.duration_us * self.hertz / 1e6) + rng.random()
        t = start_us + np.rint(periods / self.hertz * 1e6).astype(np.int64)[:, None] + one.t
        x, y, p = (np.tile(column, len(periods)) for column in (one.x, one.y, one.p))
        lamp = Events(t.ravel(), x, y, p, self.width, self.height)
        return [events, lamp.between(start_us, start_us + self.duration_us)]


class ThresholdDrift(EventFault):
    """Both contrast thresholds rise evenly to `factor` times their size, as with a drifting bias.

    An event stands for one old threshold. Each pixel adds these up for each polarity, and fires
    when they make a new one. A falling threshold would take changes that were never recorded.
    """

    kind = "threshold_drift"
    units = ("factor",)
    schedule = ((1.1,), (1.25,), (1.5,), (2,), (3,))

    def size(self, frame: int) -> Size:
        return {"factor": 1 + (self.settings["factor"] - 1) * (frame + 1) / self.shape[0]}

    def _apply(self, events: Events, start_us: int, rng: np.random.Generator) -> list[Events]:
        from gen1c_mdd.faults.kernels import complete_steps

        factors = 1 + (self.settings["factor"] - 1) / self.duration_us * (events.t - start_us)
        begun = rng.random((2, self.height, self.width))
        return [events[complete_steps(events.x, events.y, events.p, 1 / factors, begun)]]
