"""Whether the families change the input, and the descriptors, in the same way (Appendix B)."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gen1c_mdd.benchmark.analyses.auroc import mean, median
from gen1c_mdd.benchmark.outcomes import WORST, Outcome
from gen1c_mdd.benchmark.passes import chunks_with_rows
from gen1c_mdd.benchmark.yardstick import columns
from gen1c_mdd.corruptions import FAMILIES, draw_corruption
from gen1c_mdd.recordings import Frames, Recording

RECORDINGS = 6
SEEDS = 3
GRID = 8  # Stretches of the recording, rows and columns.


def input_residuals(recording: Recording, frames: int, index: int, seed: int) -> NDArray[np.int64]:
    """`[SEEDS, families, GRID, 20, GRID, GRID]`: corrupted minus clean counts, summed in cells."""
    shape = (frames, *recording.frame_shape)
    corruptions = [
        draw_corruption(family, WORST, shape, seed=seed + offset, recording=index)
        for offset in range(SEEDS)
        for family in FAMILIES
    ]
    residuals = np.zeros((len(corruptions), GRID, shape[1], GRID, GRID), np.int64)
    buffer = np.empty(0, np.uint8)
    for rows, chunk in chunks_with_rows(recording):
        if len(buffer) < len(chunk):
            buffer = np.empty_like(chunk)
        stretches = np.arange(rows.start, rows.stop) * GRID // frames
        clean = _pooled(chunk, stretches)
        for residual, corruption in zip(residuals, corruptions, strict=True):
            if corruption.frames[rows].any():
                damaged = corruption.apply(chunk, rows.start, out=buffer[: len(chunk)])
                residual += _pooled(damaged, stretches) - clean
    return residuals.reshape(SEEDS, len(FAMILIES), *residuals.shape[1:])


def _pooled(chunk: Frames, stretches: NDArray[np.intp]) -> NDArray[np.int64]:
    _, channels, height, width = chunk.shape
    down, across = (
        np.eye(GRID)[np.arange(side) * GRID // side] for side in (height, width)
    )  # Which cell each row, and each column, belongs to.
    grid = np.zeros((GRID, channels, GRID, GRID), np.int64)
    for stretch in np.unique(stretches):
        start, stop = stretches.searchsorted([stretch, stretch + 1])
        # The narrowest type that holds the sum is the fastest.
        total = chunk[start:stop].sum(0, dtype=np.min_scalar_type(255 * (stop - start)))
        grid[stretch] = down.T @ total @ across
    return grid


def input_overlap(residuals: Sequence[NDArray[np.int64]]) -> dict[str, Any]:
    """Mean absolute cosines at one seed; on the diagonal, those between a family's seeds."""
    vectors = np.reshape(residuals, (len(residuals), SEEDS, len(FAMILIES), -1)).astype(float)
    matrix = _mean_cosines(vectors.reshape(-1, *vectors.shape[2:]))
    for index, family in enumerate(FAMILIES):
        cosines = _cosines(vectors[:, :, index])
        pairs = [cosines[:, first, second] for first, second in combinations(range(SEEDS), 2)]
        matrix[family][family] = mean(np.concatenate(pairs))
    return matrix


def descriptor_overlap(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """The directions and the median sizes (Table 8) of the shifts in recordings' means."""
    shifts = np.stack([_shifts(each) for each in outcomes])
    where = columns(outcomes[0].reference["channels"].tolist(), shifts.shape[2])
    found: dict[str, Any] = {"norms": {family: {} for family in FAMILIES}}
    for name in ("phi", "phi_spatial"):
        part = shifts[..., where[name]]
        found[name] = _mean_cosines(part)
        for family, norms in zip(FAMILIES, np.linalg.norm(part, axis=2).T, strict=True):
            found["norms"][family][name] = median(norms)
    return found


def _shifts(outcome: Outcome) -> NDArray[np.float64]:
    """`[families, features]`. A feature without spread has no scale, and is left at zero."""
    spread = outcome.reference["spread"]
    means = np.stack([outcome.damaged[family, WORST]["mean"] for family in FAMILIES])
    blank = np.full(means.shape, 0.0 if spread.any() else np.nan)
    return np.asarray(np.divide(means - outcome.clean["mean"], spread, blank, where=spread > 0))


def _cosines(vectors: NDArray[np.float64]) -> NDArray[np.float64]:
    """Absolute cosines `[n, k, k]` within each group of `[n, k, D]`. NaN for a zero vector."""
    norms = np.linalg.norm(vectors, axis=2, keepdims=True)
    units = vectors / np.where(norms > 0, norms, np.nan)
    return np.asarray(np.abs(units @ units.mT).clip(max=1))


def _mean_cosines(vectors: NDArray[np.float64]) -> dict[str, dict[str, float]]:
    cosines = _cosines(vectors)
    return {
        family: {other: mean(cosines[:, row, column]) for column, other in enumerate(FAMILIES)}
        for row, family in enumerate(FAMILIES)
    }
