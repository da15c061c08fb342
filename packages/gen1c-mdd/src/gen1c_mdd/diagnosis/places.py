"""The faults that have a place: hot pixels, floods, dropout and dead lines."""

import math

import numpy as np
from numpy.typing import NDArray

from gen1c_mdd.diagnosis.evidence import Evidence
from gen1c_mdd.diagnosis.findings import Finding, Mask
from gen1c_mdd.gauges import Maps, dead
from gen1c_mdd.gauges.hot import MOST_HEAT
from gen1c_mdd.gauges.tally import SATURATED_CELLS, SATURATED_EVENTS
from gen1c_mdd.recordings import FRAME_S
from snncore.jit import kernel

FLOOD_SIDE = 3
MOSTLY = 0.7
SURELY_DEAD_FRAMES = 32


@kernel
def within_squares(mask: Mask, side: int) -> Mask:
    """The pixels that lie in a square of this side that `mask` fills."""
    height, width = mask.shape
    sizes = np.zeros((height + 2, width + 2), np.int16)
    for y in range(height):  # The largest square that ends at each pixel.
        above, row, filled = sizes[y], sizes[y + 1], mask[y]
        for x in range(width):
            if filled[x]:
                row[x + 1] = 1 + min(above[x], above[x + 1], row[x])
    covered = np.zeros((height, width), np.bool_)
    for y in range(height, 0, -1):  # How far those that are large enough still reach.
        row, below = sizes[y], sizes[y + 1]
        for x in range(width, 0, -1):
            if row[x]:
                reach = side if row[x] >= side else max(row[x + 1], below[x], below[x + 1]) - 1
                row[x], covered[y - 1, x - 1] = max(reach, 0), reach > 0
    return covered


def loud_pixels(evidence: Evidence, amplified: bool) -> list[Finding]:
    """A flood fills whole squares; hot pixels stand alone.

    Args:
        amplified: Whether counts are multiplied, which saturates sharp edges too.
    """
    many = evidence.readings[-1]["saturated"] > evidence.panel.allowance("saturated")
    if not (branch := evidence.raised("saturated", "hot") or ("saturated" if many else None)):
        return []
    maps, found = evidence.maps, []
    full = maps.cells >= SATURATED_CELLS
    flood = within_squares(full if amplified else maps.saturated > 0, FLOOD_SIDE)
    # A sharp edge can fill a pixel's cells too, but neither past the cap nor for long.
    hot, lone = (maps.heat >= MOST_HEAT) & ~flood, np.flatnonzero(full & ~flood)
    hot.reshape(-1)[lone[_events(evidence, lone) > SATURATED_EVENTS]] = True
    if area := int(np.count_nonzero(flood)):
        size = {"area_px": area * evidence.pitch**2, "events_per_s": _rate(evidence, flood)}
        found.append(Finding("event_flood", branch, size, flood, evidence.pitch))
    pixels = int(np.count_nonzero(hot))
    if pixels > evidence.panel.allowance("saturated") or (pixels and evidence.raised("hot")):
        size = {"pixels": pixels, "events_per_s": _rate(evidence, hot)}
        branch = evidence.raised("hot") or branch
        found.append(Finding("hot_pixel", branch, size, hot, evidence.pitch))
    return found


def silent_square(maps: Maps) -> tuple[int, int]:
    """The side and the age of the silent square with the largest area × age."""
    best = int((np.square(dead.SIDES) * maps.longest).argmax())
    return dead.SIDES[best], int(maps.longest[best])


def silent_pixels(evidence: Evidence) -> list[Finding]:
    """A band of dead lines holds silent squares too, and is still one fault."""
    regions, lines = _dropout(evidence), _dead_lines(evidence)
    if regions and lines:
        silent, dead_lines = np.asarray(regions[0].pixels), np.asarray(lines[0].pixels)
        if np.count_nonzero(silent & dead_lines) > MOSTLY * np.count_nonzero(silent):
            return lines
    return regions + lines


def _dropout(evidence: Evidence) -> list[Finding]:
    if not (branch := evidence.raised("dead", "silence")):
        return []
    if evidence.readings[-1][branch] < evidence.panel.allowance(branch):
        return []
    side, age = silent_square(evidence.maps)
    # The best square is older than its region by luck. As silence lasts, smaller squares show.
    age = math.ceil(0.85 * age)
    side = min(
        math.ceil(0.8 * side), math.ceil(math.sqrt(evidence.panel.allowance("silence") / age))
    )
    silent = within_squares(evidence.maps.ages[:, :-1] >= age, max(side, 2))
    area = int(np.count_nonzero(silent))
    size = {"area_px": area * evidence.pitch**2, "sensor_share": area / silent.size}
    return [Finding("spatial_dropout", branch, size, silent, evidence.pitch)]


def _dead_lines(evidence: Evidence) -> list[Finding]:
    if not evidence.raised("line"):
        return []
    maps, least = evidence.maps, evidence.panel.allowance("line")
    # A line that works may be owed as much for a moment, but has not been silent for as long.
    old = maps.ages[:, :-1] >= min(evidence.runs["line"], SURELY_DEAD_FRAMES)
    rows, columns = (maps.rows > least) & old.all(1), (maps.columns > least) & old.all(0)
    size = {"rows": float(rows.sum()), "columns": float(columns.sum())}
    found = Finding("dead_line", "line", size, rows[:, None] | columns, evidence.pitch)
    return [found] if any(size.values()) else []


def _events(evidence: Evidence, places: NDArray[np.intp]) -> NDArray[np.int64]:
    return np.asarray(evidence.frame.reshape(len(evidence.frame), -1)[:, places].sum(0, np.int64))


def _rate(evidence: Evidence, pixels: Mask) -> float:
    """The median events a second, over a sample of these pixels."""
    places = np.flatnonzero(pixels)
    events = np.sort(_events(evidence, places[:: 1 + len(places) // 64]))
    return round(int(events[len(events) // 2]) / FRAME_S)
