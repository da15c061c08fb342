"""Drawing one view of a scene as log intensities `[W, H]`.

The camera does not roll, so a panel has one depth in each column, and columns are what is stored
together. Every pixel is a mean over its footprint: an edge moves smoothly through it, and fine
detail greys out with distance instead of flickering.
"""

import math
from functools import partial
from typing import Any

import numpy as np
from numba import float32, uint64

from gen1c_mdd.drives.props import BEHIND_M, ROAD, SIGHT_M, SKY, SKYLINE
from gen1c_mdd.drives.textures import QUANTA, TEXELS
from snncore.jit import kernel

FOCAL = 0.95  # in sensor widths: a view of 55° across
_EYE_M = 1.3
_NEAR_M = 0.5
_MARK_SIGHT_M = 45.0
_MOST_LAYERS = 64  # panels in one column

_fast = partial(kernel, fastmath=True, error_model="numpy")


@_fast
def _unit(value: Any) -> Any:
    return min(max(value, float32(0)), float32(1))


@_fast
def _turned(east: float, north: float, sin: float, cos: float) -> tuple[float, float]:
    """A vector as metres to the right of a heading, and ahead."""
    return east * cos - north * sin, east * sin + north * cos


@_fast
def draw_distance(image: Any, heading: float, horizon: float) -> None:
    """The sky, a far skyline that moves only as the camera turns, and the bare road."""
    width, height = image.shape
    focal = FOCAL * width
    for x in range(width):
        bearing = heading + (x - width / 2) / focal
        rise = 0.05 + 0.02 * math.sin(7 * bearing + 3 * math.sin(17 * bearing))
        roofs, ground = float32(horizon - focal * rise), float32(horizon)
        for y in range(height):
            below = float32(np.int32(y + 1))
            skyline = float32(SKYLINE - SKY) * _unit(below - roofs)
            image[x, y] = float32(SKY) + skyline + float32(ROAD - SKYLINE) * _unit(below - ground)


@_fast
def _inside(offset: Any, half: Any, footprint: Any) -> Any:
    """The share of a footprint, `offset` from the middle of a stripe, that lies on the stripe."""
    reach = footprint * float32(0.5)
    return max(min(offset + reach, half) - max(offset - reach, -half), float32(0)) / footprint


@_fast
def draw_marks(image: Any, marks: Any, pose: Any, heading: float, horizon: float) -> None:
    """Add the marks on the road to what `draw_distance` drew."""
    width, height = image.shape
    focal, sin, cos = FOCAL * width, math.sin(heading), math.cos(heading)
    nearest = _EYE_M * focal / max(height - horizon, 1.0)
    for mark in marks:
        fade = _unit((_MARK_SIGHT_M - abs(mark.arc - pose.arc)) / 15)
        if fade == 0:
            continue
        right, ahead = _turned(mark.east - pose.east, mark.north - pose.north, sin, cos)
        s, c = math.sin(mark.heading - heading), math.cos(mark.heading - heading)
        long, wide = mark.long / 2 + mark.blur, mark.wide / 2 + mark.blur
        deep, broad = long * abs(c) + wide * abs(s), long * abs(s) + wide * abs(c)
        near, far = max(ahead - deep, nearest), ahead + deep
        if far <= near:
            continue
        low, high = right - broad, right + broad
        first = max(int(width / 2 + focal * min(low / near, low / far)) - 1, 0)
        last = min(int(width / 2 + focal * max(high / near, high / far)) + 2, width)
        if last <= first:
            continue
        half_long, half_wide, shade = mark.long / 2, mark.wide / 2, fade * mark.shade
        top = max(int(horizon + _EYE_M * focal / far) - 1, int(horizon) + 2, 0)
        for y in range(top, min(int(horizon + _EYE_M * focal / near) + 2, height)):
            depth = _EYE_M * focal / (y + 0.5 - horizon)
            pitch, reach = depth / focal, depth / (y + 0.5 - horizon)  # one pixel, on the road
            blur_across, blur_along = mark.blur + pitch * abs(c), mark.blur + pitch * abs(s)
            for x in range(uint64(first), uint64(last)):
                slope = (x + 0.5 - width / 2) / focal
                across, along = _turned(slope * depth - right, depth - ahead, s, c)
                drift, run = _turned(slope * reach, reach, s, c)
                cover = _inside(across, half_wide, abs(drift) + blur_across)
                cover *= _inside(along, half_long, abs(run) + blur_along)
                image[x, uint64(y)] += shade * cover


@_fast
def _stack_panels(width: int, panels: Any, pose: Any, heading: float) -> tuple[Any, Any]:
    """For each column, the panels in it from far to near, and how many there are.

    A layer is the depth, the panel, its opacity, and the shares of its span at the column's edges.
    """
    layers, counts = np.empty((width, _MOST_LAYERS, 5), np.float32), np.zeros(width, np.int64)
    focal, sin, cos = FOCAL * width, math.sin(heading), math.cos(heading)
    for index, panel in enumerate(panels):
        since, gap = pose.time - panel.meets, 0.0 if panel.leads else panel.arc - pose.arc
        fade = _unit(min((SIGHT_M - gap) / 30, (gap + 2 * BEHIND_M) / 10, panel.lasts - abs(since)))
        if fade == 0:
            continue
        east, north = panel.east + panel.speed_east * since, panel.north + panel.speed_north * since
        if not panel.leads:
            east, north = east - pose.east, north - pose.north
        right, ahead = _turned(east, north, sin, cos)
        across, along = _turned(panel.span_east, panel.span_north, sin, cos)
        if max(ahead, ahead + along) <= _NEAR_M:
            continue
        start = (_NEAR_M - ahead) / along if ahead < _NEAR_M else 0.0
        end = (_NEAR_M - ahead) / along if ahead + along < _NEAR_M else 1.0
        one = (right + start * across) / (ahead + start * along)
        other = (right + end * across) / (ahead + end * along)
        low, high = min(one, other), max(one, other)
        first = max(int(width / 2 + focal * low), 0)
        for x in range(first, min(int(width / 2 + focal * high + 1), width)):
            left = max((x - width / 2) / focal, low)
            beyond = min((x + 1 - width / 2) / focal, high)
            cover, slot = (beyond - left) * focal, counts[x]
            if cover < 1e-3 or slot == _MOST_LAYERS:
                continue
            a = (left * ahead - right) / (across - left * along)
            b = (beyond * ahead - right) / (across - beyond * along)
            depth = ahead + along * (a + b) / 2
            while slot and layers[x, slot - 1, 0] < depth:
                for item in range(5):
                    layers[x, slot, item] = layers[x, slot - 1, item]
                slot -= 1
            layers[x, slot, 0], layers[x, slot, 1], layers[x, slot, 2] = depth, index, fade * cover
            layers[x, slot, 3], layers[x, slot, 4] = _unit(min(a, b)), _unit(max(a, b))
            counts[x] += 1
    return layers, counts


@_fast
def draw_panels(
    image: Any, panels: Any, sums: Any, sizes: Any, pose: Any, heading: float, horizon: float
) -> None:
    """Paint the upright things over the image, from far to near in each column."""
    width, height = image.shape
    layers, counts = _stack_panels(width, panels, pose, heading)
    strip, edges = np.zeros((2, TEXELS + 2), np.float32), np.empty((2, height + 1), np.float32)
    one, focal = uint64(1), FOCAL * width
    for x in range(width):
        # Below the top of the nearest solid wall, nothing behind it needs drawing.
        wall, hidden = 0, height
        for slot in range(counts[x]):
            panel = panels[int(layers[x, slot, 1])]
            if panel.solid and layers[x, slot, 2] == 1:
                roof = horizon - (panel.tall - _EYE_M) * focal / layers[x, slot, 0]
                wall, hidden = slot, min(int(roof) + 1, height)

        for slot in range(counts[x]):
            panel, scale = panels[int(layers[x, slot, 1])], focal / layers[x, slot, 0]
            picture = uint64(panel.picture)
            across, down = sizes[picture, 0], sizes[picture, 1]
            top, bottom = horizon - (panel.tall - _EYE_M) * scale, horizon + _EYE_M * scale
            first, last = max(int(top), 0), min(int(bottom) + 1, hidden if slot < wall else height)
            if last <= first:
                continue

            # The picture's sums down the strip that this column sees.
            a = min(layers[x, slot, 3] * across, across - 0.02)
            b = min(max(layers[x, slot, 4] * across, a + 0.01), across - 0.005)
            i, j = uint64(a), uint64(b)
            past_i, past_j = float32(a - i), float32(b - j)
            for part in range(2):
                for v in range(uint64(down + 1)):
                    at_i, at_j = sums[picture, i, part, v], sums[picture, j, part, v]
                    strip[part, v] = (
                        (at_j - at_i)
                        + past_j * (sums[picture, j + one, part, v] - at_j)
                        - past_i * (sums[picture, i + one, part, v] - at_i)
                    )

            # Those sums at the edges of each row; their differences are the pixels.
            texels, rows = float32(down / (bottom - top)), uint64(last - first)
            origin = float32(first - top) * texels
            for row in range(rows + one):
                place = min(
                    max(origin + float32(np.int32(row)) * texels, float32(0)), float32(down)
                )
                whole = np.int32(place)
                k, past = uint64(np.uint32(whole)), place - float32(whole)
                edges[0, row] = strip[0, k] + past * (strip[0, k + one] - strip[0, k])
                edges[1, row] = strip[1, k] + past * (strip[1, k + one] - strip[1, k])
            weight = float32(layers[x, slot, 2] / ((b - a) * texels))
            shade, contrast = float32(panel.shade), float32(panel.contrast / QUANTA)
            for row in range(rows):
                detail = edges[0, row + one] - edges[0, row]
                cover = edges[1, row + one] - edges[1, row]
                y = uint64(first) + row
                image[x, y] += weight * (cover * (shade - image[x, y]) + contrast * detail)
