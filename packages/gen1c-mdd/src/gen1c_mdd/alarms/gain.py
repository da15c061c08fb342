"""Counts that have been multiplied: the histogram of a frame's counts, against clean ones."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import xlogy

from gen1c_mdd.descriptors.summary import Floats
from gen1c_mdd.detectors.clean import Doubles, evenly_spaced
from gen1c_mdd.gauges.tally import LEVELS

# Nearer to 1, small counts round back to themselves.
FACTORS: Doubles = np.concatenate([np.arange(2, 17), np.arange(24, 61)]) / 20
POOLED_FRAMES, MOST_POOLS, MOST_SHAPES = 16, 4096, 24
LEAST_SHARE = 2e-4  # of any count, so that one stray cell decides nothing
SOFTENING_CELLS = 100
TILTS = (-1, -0.5, 0, 0.5, 1, 1.5, 2, 3)  # Sensors differ in how bursty they are.


@dataclass(frozen=True, eq=False)
class Histograms:
    """`shapes` `[K, 32]`: histograms that span the clean ones. Each adds up to 1."""

    shapes: Doubles

    @classmethod
    def fit(cls, levels: Floats) -> "Histograms":
        """From clean frames' histograms `[N, 32]`, by k-means on the square roots of shares."""
        pools = np.add.reduceat(levels, np.arange(0, len(levels), POOLED_FRAMES), dtype=np.float64)
        pools = pools[evenly_spaced(len(pools), MOST_POOLS)]
        pools[:, 0] += 1
        roots = np.sqrt(pools / pools.sum(1, keepdims=True))
        centres, distances = [], np.ones(len(roots))
        for _ in range(min(MOST_SHAPES, len(roots))):  # The farthest first, to cover rare ones.
            centres.append(roots[distances.argmax()])
            distances = np.minimum(distances, 1 - roots @ centres[-1])
        shapes = np.square(centres)
        for _ in range(4):
            nearest = (roots @ np.sqrt(shapes).T).argmax(1)
            shapes = np.array([pools[nearest == each].sum(0) for each in np.unique(nearest)])
            shapes /= shapes.sum(1, keepdims=True)
        return cls(shapes)

    def evidence(self, levels: Floats) -> Doubles:
        """`[n]`: how much better some factor explains each histogram `[n, 32]` than none does."""
        fits, cells = self._fits(levels), levels.sum(1, dtype=np.float64)
        best = fits[:, 1:].max(1)
        # What the factor leaves unexplained counts against it: the shape may just be a new one.
        ratios = (best - fits[:, 0]) - (_best_possible(levels) - best)
        # Cells are far from independent, so their weight grows as the root of their number.
        evidence: Doubles = ratios / np.sqrt(cells + SOFTENING_CELLS)
        return evidence

    def factor(self, levels: Floats, most: float = np.inf) -> tuple[float, float, float]:
        """The best factor for one histogram `[32]`; its gain and its misfit, in nats a cell."""
        row = self._fits(levels[None])[0]
        clean, fits = row[0], np.where(most >= FACTORS, row[1:], -np.inf)
        best, cells = float(fits.max()), max(float(levels.sum()), 1)
        misfit = (_best_possible(levels[None])[0] - best) / cells
        alike = FACTORS[fits >= best - 1]
        return float(alike[len(alike) // 2]), float(best - clean) / cells, float(misfit)

    def _fits(self, levels: Floats) -> Doubles:
        """`[n, 1 + factors]`: the log-likelihood under the best shape; no factor comes first."""
        (clean, scaled), fits = self._log_shares, np.empty((len(levels), 1 + len(FACTORS)))
        for start in range(0, len(levels), 64):
            piece, rows = levels[start : start + 64].astype(np.float64), fits[start : start + 64]
            rows[:, 0] = (piece @ clean).max(1)
            rows[:, 1:] = (piece @ scaled).reshape(len(piece), -1, len(FACTORS)).max(1)
        return fits

    @cached_property
    def _log_shares(self) -> tuple[Doubles, Doubles]:
        """`[32, K · tilts]` with no factor, and `[32, K · factors]`."""
        counts = np.arange(1.0, LEVELS + 1)
        tilted = np.einsum("kl,tl->lkt", self.shapes, counts ** -np.array(TILTS)[:, None])
        moved = np.rint(FACTORS[:, None] * counts).clip(max=LEVELS)
        scaled = np.einsum("kc,fcl->lkf", self.shapes, moved[..., None] == counts)
        return _logs(tilted), _logs(scaled)


def _logs(weights: Doubles) -> Doubles:
    shares = weights / np.maximum(weights.sum(0), 1e-12) + LEAST_SHARE
    logs: Doubles = np.log(shares / shares.sum(0)).reshape(LEVELS, -1)
    return logs


def _best_possible(levels: Floats) -> Doubles:
    """The log-likelihood of each histogram under its own shares."""
    counts = levels.astype(np.float64)
    fits: Doubles = xlogy(counts, counts / np.maximum(counts.sum(1, keepdims=True), 1)).sum(1)
    return fits
