"""The clean scales in which descriptors are compared, apart from any detector."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gen1c_mdd.benchmark.store import Arrays
from gen1c_mdd.descriptors.history import Descriptors
from gen1c_mdd.descriptors.summary import Floats
from gen1c_mdd.detectors.clean import CleanFrames
from gen1c_mdd.detectors.covariance import Scatter
from gen1c_mdd.detectors.organization import FLATNESS_FLOOR
from gen1c_mdd.detectors.scaling import CONSTANT_BELOW, Moments, Scaler

FITTING_FRAMES = 8192
RIDGE = 1e-6  # All features of a representation may be constant.


def vectors(descriptors: Descriptors) -> Floats:
    """Each frame's whole descriptor: φ, then φ_spatial."""
    return np.hstack([descriptors.phi, descriptors.phi_spatial])


def columns(channels: Sequence[int], features: int) -> dict[str, NDArray[np.intp]]:
    """Where each representation lies in φ followed by φ_spatial."""
    moment = np.concatenate([np.repeat(np.arange(3), count) for count in channels])
    return {
        "phi": np.arange(len(moment)),
        "mean": np.flatnonzero(moment == 0),
        "variance": np.flatnonzero(moment == 1),
        "kurtosis": np.flatnonzero(moment == 2),
        "phi_spatial": np.arange(len(moment), features),
        "both": np.arange(features),
    }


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
        self.distances = {}
        for name, where in self.columns.items():
            scatter = Scatter(len(where))
            scatter.add(sample.take(where, 1))
            self.distances[name] = scatter.mahalanobis("the descriptors", RIDGE)

    def measure(self, descriptors: Descriptors) -> Arrays:
        """The standardised `sample`, and its Mahalanobis `distance/NAME` in each representation."""
        sample = self.scaler(vectors(descriptors))
        found: Arrays = {"sample": sample.astype(np.float32)}
        for name, where in self.columns.items():
            found[f"distance/{name}"] = np.sqrt(self.distances[name](sample.take(where, 1)))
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
