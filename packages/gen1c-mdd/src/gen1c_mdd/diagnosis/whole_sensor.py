"""The faults of the whole sensor. Each is named only if the readings have its signature."""

import math

import numpy as np

from gen1c_mdd.descriptors.summary import Floats
from gen1c_mdd.detectors.clean import Doubles
from gen1c_mdd.diagnosis.evidence import Evidence
from gen1c_mdd.diagnosis.findings import Finding, Mask
from gen1c_mdd.diagnosis.places import silent_square
from gen1c_mdd.gauges.background import TILES
from gen1c_mdd.gauges.timing import STARVED_BELOW
from gen1c_mdd.recordings import FRAME_S
from gen1c_mdd.recordings.frames import BIN_US, BINS

POOLED_FRAMES = 16
LEAST_GAIN, MOST_MISFIT = 0.01, 0.1  # in nats for each active cell
STEADY_WITHIN = 1.5
QUIET_TILE_DEVIATIONS = 1.5  # by which the fourth lowest of 64 lies below their mean
FLOOR_GONE_BELOW = 0.25  # of what it was
LEAST_ONE_SIDED = 50  # cells; fewer may all be of one polarity by chance
LEAST_OWED = 8  # events, in the longest silence that clean data allows


def order_faults(evidence: Evidence) -> list[Finding]:
    """Lags and flips. A lag empties the same bins, at one end of the frame, in every frame."""
    if not evidence.raised("timing"):
        lagged = evidence.readings["timing"] > evidence.panel.allowance("timing")
        return _broken_seams(evidence, ~(lagged | np.roll(lagged, 1)))
    channels = evidence.recent("timing", 2 * POOLED_FRAMES)["channels"].reshape(-1, 2, BINS)
    each = _lags(channels)
    same = (each == each[-1]).all(1)
    swapped = (each == each[-1, ::-1]).all(1) & ~same
    if not (same | swapped).all():  # Too sparse to tell frame by frame.
        swapped[:] = False
    swapped ^= swapped.mean() > 0.5
    off, on = _lags(np.where(swapped[:, None, None], channels[:, ::-1], channels).sum(0)).tolist()
    if len(channels) < 2 or math.isnan(off + on) or not (off or on):
        return []
    size = {"off_lag_ms": off * BIN_US / 1e3, "on_lag_ms": on * BIN_US / 1e3}
    found = [Finding("temporal_jitter", "timing", size)]
    if off == on:
        return found + _broken_seams(evidence, True)
    # Unequal lags break seams by themselves, but a flip then moves the empty bins.
    return found + _flips(np.diff(swapped), "timing")


def _lags(counts: Floats) -> Doubles:
    """In bins, for counts `[..., 10]`. NaN where the empty bins are not a run at one end."""
    fed = counts > STARVED_BELOW * counts.mean(-1, keepdims=True)
    before, after = fed.argmax(-1), fed[..., ::-1].argmax(-1)
    return np.where(fed.sum(-1) + np.maximum(before, after) == BINS, before - after, np.nan)


def _broken_seams(evidence: Evidence, trusted: Mask | bool) -> list[Finding]:
    if not evidence.raised("seam"):
        return []
    broken = (evidence.readings["seam"] > evidence.panel.allowance("seam")) & trusted
    return _flips(broken[min(int(broken.argmax()), max(len(broken) - POOLED_FRAMES, 0)) :], "seam")


def _flips(broken: Mask, branch: str) -> list[Finding]:
    share = float(broken.mean())
    # If frames flip with the chance p, a share 2p(1 − p) of the seams break.
    chance = (1 - math.sqrt(max(1 - 2 * share, 0))) / 2
    size = {"swaps_per_s": share / FRAME_S, "frame_share": chance}
    return [Finding("polarity_flip", branch, size)] if share else []


def dead_polarity(evidence: Evidence) -> list[Finding]:
    """All recent events are of one polarity, and too many for that to be chance."""
    if not evidence.raised("timing"):
        return []
    cells = evidence.recent("timing", POOLED_FRAMES)["channels"].reshape(-1, 2, BINS).sum(2)
    if cells.any(0).all() or not cells[-1].any() or cells.sum() < LEAST_ONE_SIDED:
        return []
    off, on = (evidence.frame.reshape(2, -1).sum(1) / FRAME_S).round().tolist()
    return [Finding("dead_polarity", "timing", {"off_events_per_s": off, "on_events_per_s": on})]


def floor_is_gone(evidence: Evidence) -> bool:
    """Whether silence comes from the whole sensor losing its single events, and not from a hole."""
    if not evidence.raised("dead", "silence"):
        return False
    floors, age = evidence.readings["floor"], silent_square(evidence.maps)[1]
    age = max(min(age, POOLED_FRAMES), 1)
    before = float(floors[:-age].mean()) if len(floors) > age else 0.0
    least = max(FLOOR_GONE_BELOW * before, LEAST_OWED / evidence.panel.allowance("silence"))
    return bool(floors[-age:].mean() < least and evidence.readings["levels"][-age:].any())


def rate_shift(evidence: Evidence, thinned: bool) -> list[Finding]:
    """Counts that are halved or less lose their ones, which the noise floor may show first."""
    if not (branch := evidence.raised("gain") or (thinned and evidence.raised("dead", "silence"))):
        return []
    levels = evidence.recent(branch, POOLED_FRAMES)["levels"].sum(0)
    factor, gain, misfit = evidence.panel.histograms.factor(levels, 0.5 if thinned else np.inf)
    explained = gain > -misfit if thinned else gain > max(LEAST_GAIN, misfit)
    if not explained or misfit > MOST_MISFIT:
        return []
    return [Finding("event_rate_shift", branch, {"factor": factor})]


def noise(evidence: Evidence) -> list[Finding]:
    """Noise is steady, from frame to frame and from bin to bin."""
    if not evidence.raised("background"):
        return []
    recent = evidence.recent("background", POOLED_FRAMES // 2)
    bins = recent["channels"].reshape(-1, 2, BINS).sum(1)
    rates = recent["background"]
    if (
        rates.mean() < evidence.panel.allowance("background")
        or rates.max() > STEADY_WITHIN * rates.mean()
        or (bins.max(1) >= STEADY_WITHIN * bins.mean(1)).any()
    ):
        return []
    rate, tile_pixels = float(rates.mean()), evidence.maps.cells.size / TILES**2
    rate += QUIET_TILE_DEVIATIONS * math.sqrt(math.expm1(rate) / tile_pixels)
    size = {"events_per_pixel_s": rate / FRAME_S}
    return [Finding("background_noise", "background", size)]
