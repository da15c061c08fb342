"""How closely the C core's results must follow Python's."""

import numpy as np

from gen1c_mdd.detectors.clean import Doubles
from gen1c_mdd.efficient import EfficientMDD, Precision
from gen1c_mdd.efficient.layout import STATISTICS, split
from gen1c_mdd.export.vectors import Vectors

TOLERANCES: dict[Precision, float] = {"float32": 1e-4, "int16": 1e-3}
_EXACT = ("fault", "window_complete", "alarm", "frames")
_CLOSE = ("features", "branches", "score", "window_mean")


def largest_errors(model: EfficientMDD, expected: Vectors, found: Vectors) -> dict[str, float]:
    """The largest relative error in the features, the branches, the score and the window mean.

    Three values are differences that pass through zero, where no rounding is relatively small. So
    a mean's error is relative to at least its channel's spatial deviation, an excess kurtosis's to
    at least 1, and a branch's or score's to at least 1, which is one clean deviation.
    """
    least = {"features": _least_sizes(model, expected.features)}
    errors = {}
    for name in _CLOSE + (("sequential_branches",) if model.sequential else ()):
        wanted = expected[name].astype(np.float64)
        sizes = np.maximum(np.abs(wanted), least.get(name, 1))
        errors[name] = float(np.max(np.abs(found[name] - wanted) / np.maximum(sizes, 1e-300)))
    return errors


def disagreements(
    model: EfficientMDD, precision: Precision, expected: Vectors, found: Vectors
) -> list[str]:
    """A line for each way in which `found` differs by more than it may; none if it matches."""
    if len(found) != len(expected):
        return [f"there are {len(found)} results for {len(expected)} frames"]
    exact = _EXACT + (("standing", "onset") if model.sequential else ())
    differing = {name: np.flatnonzero(found[name] != expected[name]) for name in exact}
    lines = [f"{name} differs in record {at[0]}" for name, at in differing.items() if len(at)]
    errors = largest_errors(model, expected, found).items()
    most = TOLERANCES[precision]
    return lines + [f"{name}: off by {error:.2g}" for name, error in errors if not error <= most]


def _least_sizes(model: EfficientMDD, features: Doubles) -> Doubles:
    least, sizes = np.zeros(features.shape), [layer.features for layer in model.layers]
    for own, values in zip(split(least, sizes), split(features, sizes), strict=True):
        mean, _, kurtosis, _, _ = np.split(own, len(STATISTICS), axis=1)
        mean[:] = np.sqrt(np.split(values, len(STATISTICS), axis=1)[3])
        kurtosis[:] = 1
    return least
