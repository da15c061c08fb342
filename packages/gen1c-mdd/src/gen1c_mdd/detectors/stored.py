"""MDD's reference as named arrays, and the checks on arrays that come back from a file."""

from collections.abc import Mapping
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from gen1c_mdd.detectors.clean import Doubles
from gen1c_mdd.detectors.covariance import Mahalanobis, squared_norms
from gen1c_mdd.detectors.organization import FLATNESS_ENTRIES, Organization
from gen1c_mdd.detectors.reference import Reference
from gen1c_mdd.detectors.scaling import Scaler
from snncore.errors import InputError

# Far outside what a fit gives, and near enough that scores stay finite.
SMALLEST_SCALE = 1e-12
LARGEST_WEIGHT = 1e12


def reference_arrays(reference: Reference) -> dict[str, NDArray[Any]]:
    scalers = {
        "pooled": reference.pooled,
        "deep": reference.deep,
        "dispersion": reference.dispersion,
        "flatness": reference.organization.flatness,
    }
    return {
        **{f"{name}.mean": scaler.mean for name, scaler in scalers.items()},
        **{f"{name}.scale": scaler.scale for name, scaler in scalers.items()},
        "pooled.axes": reference.axes,
        "deep.whitening": reference.deep_distance.packed(),
        "dispersion.whitening": reference.dispersion_distance.packed(),
        "organization.references": reference.organization.references,
    }


class StoredArrays:
    """Hands out each array only if it is what a fit would have given."""

    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self._arrays = arrays

    def reference(self, channels: tuple[int, ...]) -> Reference:
        pooled, deep, dispersion = 3 * sum(channels), 3 * channels[-1], 2 * sum(channels)
        axes = self.floats("pooled.axes", None, pooled)
        if np.abs(axes).max(initial=0) > 1.001 or not np.allclose(squared_norms(axes), 1):
            refuse("pooled.axes", "does not hold unit vectors")
        references = self.floats("organization.references", len(channels) + 1, None)
        if not references.size or (references[:, 1:] < references[:, :-1]).any():
            refuse("organization.references", "is empty or not sorted")
        return Reference(
            self.scaler("pooled", pooled),
            axes,
            self.scaler("deep", deep),
            self._mahalanobis("deep.whitening", deep),
            self.scaler("dispersion", dispersion),
            self._mahalanobis("dispersion.whitening", dispersion),
            Organization(self.scaler("flatness", len(channels), FLATNESS_ENTRIES), references),
        )

    def counts(self, name: str, least: int) -> tuple[int, ...]:
        array = self._array(name, "iu", (None,))
        if not array.size or array.min() < least:
            refuse(name, f"is empty or has an entry below {least}")
        return tuple(array.tolist())

    def floats(self, name: str, *shape: int | None) -> Doubles:
        """A copy of a finite array. None in `shape` stands for any length."""
        return np.array(self._array(name, "f", shape), np.float64, order="C")

    def scaler(self, name: str, *shape: int) -> Scaler:
        scale = self.floats(f"{name}.scale", *shape)
        if scale.min() < SMALLEST_SCALE:
            refuse(f"{name}.scale", "has an entry that is zero or negative")
        return Scaler(self.floats(f"{name}.mean", *shape), scale)

    def _mahalanobis(self, name: str, features: int) -> Mahalanobis:
        packed = self._array(name, "f", (features * (features + 1) // 2,))
        diagonal = packed[np.arange(1, features + 1).cumsum() - 1]
        if diagonal.min() <= 0 or float(np.abs(packed).max()) > LARGEST_WEIGHT:
            refuse(name, "does not come from a covariance")
        return Mahalanobis.unpack(packed, features)

    def _array(self, name: str, kinds: str, shape: tuple[int | None, ...]) -> NDArray[Any]:
        if name not in self._arrays:
            refuse(name, "is missing")
        array = np.asarray(self._arrays[name])
        if array.dtype.kind not in kinds:
            refuse(name, f"has the type {array.dtype}")
        sides = zip(shape, array.shape, strict=False)
        if array.ndim != len(shape) or any(want not in (None, have) for want, have in sides):
            refuse(name, f"has the shape {list(array.shape)}, which does not fit the others")
        if not np.isfinite(array).all():
            refuse(name, "holds NaN or infinity")
        return array


def refuse(name: str, cause: str) -> NoReturn:
    """Raise the error for a saved array that no fit would have given."""
    raise InputError(f"the saved detector's array {name} {cause}; copy it again, or fit anew")
