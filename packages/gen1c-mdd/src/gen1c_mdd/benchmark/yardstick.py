"""The clean scales in which descriptors are compared, apart from any detector."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cholesky, solve_triangular
from sklearn.covariance import ledoit_wolf

from gen1c_mdd.benchmark.analyses.representations import columns
from gen1c_mdd.benchmark.store import Arrays
from gen1c_mdd.descriptors.history import Descriptors
from gen1c_mdd.descriptors.summary import Floats
from gen1c_mdd.detectors.clean import CleanFrames
from gen1c_mdd.detectors.organization import FLATNESS_FLOOR
from gen1c_mdd.detectors.scaling import CONSTANT_BELOW, Moments, Scaler

FITTING_FRAMES = 8192
RIDGE = 1e-6


def vectors(descriptors: Descriptors) -> Floats:
    """Each frame's whole descriptor: φ, then φ_spatial."""
    return np.hstack([descriptors.phi, descriptors.phi_spatial])


def mean_vector(descriptors: Descriptors) -> NDArray[np.float64]:
    return np.asarray(vectors(descriptors).mean(0, dtype=np.float64))


def spread_of_means(recordings: Sequence[Descriptors]) -> NDArray[np.float64]:
    """Each feature's deviation among the recordings' means; zero where that is only rounding."""
    means = np.array(list(map(mean_vector, recordings)))
    spread = means.std(0)
    return np.where(spread > CONSTANT_BELOW * np.abs(means).max(0), spread, 0.0)


class Yardstick:
    """A Ledoit–Wolf Gaussian in each representation, from a sample of clean fitting frames."""

    def __init__(self, fitting: Sequence[Descriptors]) -> None:
        frames = CleanFrames.for_fitting(fitting)
        chosen = frames.sample(vectors, FITTING_FRAMES)
        self.scaler = _standardiser(chosen, frames.channels)
        sample = self.scaler(chosen)
        self.columns = columns(frames.channels, sample.shape[1])
        self.factors = {}
        for name, where in self.columns.items():
            covariance, _ = ledoit_wolf(sample[:, where], assume_centered=True)
            covariance[np.diag_indices(len(where))] += RIDGE  # All of them may be constant.
            self.factors[name] = cholesky(covariance, lower=True, overwrite_a=True)

    def measure(self, descriptors: Descriptors) -> Arrays:
        """The standardised `sample`, and its Mahalanobis `distance/NAME` in each representation."""
        sample = self.scaler(vectors(descriptors))
        found: Arrays = {"sample": sample.astype(np.float32)}
        for name, where in self.columns.items():
            white = solve_triangular(self.factors[name], sample[:, where].T, lower=True)
            found[f"distance/{name}"] = np.linalg.norm(white, axis=0)
        return found


def _standardiser(sample: Floats, channels: tuple[int, ...]) -> Scaler:
    """With the floors that MDD puts on the scales of constant features."""
    parts = [Moments() for _ in range(3)]
    for moments, rows in zip(
        parts, np.hsplit(sample, np.multiply([3, 5], sum(channels))), strict=True
    ):
        moments.add(rows)
    scales = [each.standardiser(channels, "their membranes").scale for each in parts[:2]]
    scales.append(np.maximum(parts[2].deviation, FLATNESS_FLOOR))
    return Scaler(np.concatenate([each.mean for each in parts]), np.concatenate(scales))
