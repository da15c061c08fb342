"""`features.layer_features` for many frames at once, compiled."""

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from gen1c_mdd.descriptors.summary import Floats
from gen1c_mdd.detectors.clean import Doubles
from gen1c_mdd.efficient.descriptor import INT16_LIMIT
from snncore.jit import kernel

_FAST = {"error_model": "numpy", "fastmath": {"reassoc", "contract"}}


@register_jitable(**_FAST)
def _moments(values: Doubles, rows: int, columns: int) -> tuple[float, float]:
    """The mean and variance of a map's top left. Numba's own take seconds to compile."""
    total = squares = 0.0
    for y in range(rows):
        for x in range(columns):
            total += values[y, x]
    mean = total / (rows * columns)
    for y in range(rows):
        for x in range(columns):
            squares += (values[y, x] - mean) * (values[y, x] - mean)
    return mean, squares / (rows * columns)


@register_jitable
def _unflag(values: Doubles, floor: float, flat_share: float, flat: NDArray[np.bool_]) -> None:
    """Clear the flags `[rows − 2, columns − 2]` of windows that are not flat in this map."""
    if not flat.size:
        return
    rows, columns = flat.shape[0] + 2, flat.shape[1] + 2
    limit = flat_share * max(_moments(values, rows, columns)[1], floor)
    for y in range(rows - 2):
        for x in range(columns - 2):
            if flat[y, x]:
                total = squares = 0.0
                for down in range(3):
                    for across in range(3):
                        difference = values[y + down, x + across] - values[y + 1, x + 1]
                        total, squares = total + difference, squares + difference * difference
                flat[y, x] = squares / 9 - (total / 9) ** 2 < limit


def _layer_features(
    samples: Floats,
    start: int,
    shape: tuple[int, int, int, int],
    scales: Doubles,
    floors: Doubles,
    quantised: bool,
    flat_share: float,
    features: Doubles,
    flat: NDArray[np.bool_],
) -> None:
    """Fill `features` `[n, 5, C]`, and clear `flat` `[n, h, w]`, for the layer at `start`."""
    channels, rows, columns, steps = shape
    cells = rows * columns
    values = np.empty((steps, cells))  # Time outermost, so that the loops over cells vectorise.
    mean, variance, fourth = np.empty(cells), np.empty(cells), np.empty(cells)
    mean_map, variance_map = mean.reshape(rows, columns), variance.reshape(rows, columns)
    for frame in range(len(samples)):
        for channel in range(channels):
            first, floor, scale = start + channel * cells * steps, floors[channel], scales[channel]
            given = samples[frame, first : first + cells * steps].reshape(cells, steps)
            for cell in range(cells):
                mean[cell] = variance[cell] = fourth[cell] = 0
            for step in range(steps):
                for cell in range(cells):
                    values[step, cell] = given[cell, step]
                if quantised:
                    for cell in range(cells):
                        whole = np.rint(values[step, cell] * (1 / scale))
                        values[step, cell] = min(max(whole, -INT16_LIMIT), INT16_LIMIT) * scale
                for cell in range(cells):
                    mean[cell] += values[step, cell]
            for cell in range(cells):
                mean[cell] /= steps
            for step in range(steps):
                for cell in range(cells):
                    square = (values[step, cell] - mean[cell]) ** 2
                    variance[cell] += square
                    fourth[cell] += square * square
            kurtoses = 0.0
            for cell in range(cells):
                variance[cell] = max(variance[cell] / steps, floor)
                kurtoses += fourth[cell] / (steps * variance[cell] ** 2)
            level, spatial = _moments(mean_map, rows, columns)
            pooled, scatter = _moments(variance_map, rows, columns)
            features[frame, 0, channel] = level
            features[frame, 1, channel] = pooled
            features[frame, 2, channel] = kurtoses / cells - 3
            features[frame, 3, channel] = max(spatial, floor)
            features[frame, 4, channel] = 1 / (1 + scatter / pooled**2)
            _unflag(mean_map, floor, flat_share, flat[frame])
            _unflag(variance_map, floor**2, flat_share, flat[frame])


layer_features = kernel(_layer_features, **_FAST)
