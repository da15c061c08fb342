"""The part of the descriptors that each frame has by itself, whatever came before it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gen1c_mdd.descriptors.summary import Floats, LayerSummary
from snncore.errors import InputError

CONTRAST_QUANTILES = (0.001, 0.005, 0.02)
FLAT_BELOW = (0.02, 0.05, 0.1)
PERSISTENTLY_FLAT_BELOW = 0.05
ARRAYS = ("phi", "dispersion", "flatness", "flat", "patches", "spike_rates", "extra")


@dataclass(frozen=True, eq=False)
class Features:
    """n frames of L layers with C channels in all. Equal frames give equal rows.

    Attributes:
        channels: Of each layer.
        locations: Each layer's number of 3×3 windows.
        phi: `[n, 3C]`.
        dispersion: `[n, 2C]`.
        flatness: `[n, L, 16]`: the first sixteen entries of each organization block.
        flat: `[n, sum(locations)]`: the windows that are flat in both moment maps (Eq. 6).
        patches: `[n, 16, channels[-1]]`: the last layer's mean map on a 4×4 grid.
        spike_rates: `[n, C]`. Zero where the spikes are not known.
        extra: `[n, ...]`: what another detector takes from the same pass. Empty by default.
    """

    channels: tuple[int, ...]
    locations: tuple[int, ...]
    phi: Floats
    dispersion: Floats
    flatness: Floats
    flat: NDArray[np.bool_]
    patches: Floats
    spike_rates: Floats
    extra: Floats

    def __len__(self) -> int:
        return len(self.phi)

    @classmethod
    def of(cls, summaries: Iterable[LayerSummary]) -> "Features":
        """Most of the work on a layer is done before the next is asked for."""
        layers, flatness, flat = [], [], []
        for number, layer in enumerate(summaries, 1):
            if not np.isfinite(layer.moments).all():
                raise InputError(
                    f"the membranes of layer {number} hold NaN or infinity, or are too large to "
                    "square; check the host's weights and its input"
                )
            layers.append(layer)
            flatness.append(_flatness(layer))
            flat.append(layer.contrast.max(1) < PERSISTENTLY_FLAT_BELOW)
        frames = len(layers[0].moments)
        return cls(
            channels=tuple(layer.moments.shape[2] for layer in layers),
            locations=tuple(layer.contrast.shape[2] for layer in layers),
            phi=np.hstack([layer.moments[:, :3].reshape(frames, -1) for layer in layers]),
            dispersion=np.hstack([layer.moments[:, 3:].reshape(frames, -1) for layer in layers]),
            flatness=np.stack(flatness, axis=1),
            flat=np.hstack(flat),
            patches=layers[-1].patches,
            spike_rates=np.hstack([layer.spike_rates for layer in layers]),
            extra=np.zeros((frames, 0), np.float32),
        )

    @classmethod
    def join(cls, parts: Sequence["Features"]) -> "Features":
        joined: dict[str, Any]
        joined = {name: np.concatenate([getattr(part, name) for part in parts]) for name in ARRAYS}
        return replace(parts[0], **joined)

    def __getitem__(self, rows: slice | NDArray[np.bool_] | NDArray[np.intp]) -> "Features":
        return replace(self, **{name: getattr(self, name)[rows] for name in ARRAYS})

    def with_rows(self, rows: NDArray[np.bool_], others: "Features") -> "Features":
        """A copy in which `others` take the place of the frames that `rows` marks."""
        arrays = {name: getattr(self, name).copy() for name in ARRAYS}
        for name, array in arrays.items():
            array[rows] = getattr(others, name)
        return replace(self, **arrays)


def quantiles_of_sorted(
    ordered: NDArray[np.generic], levels: Sequence[float]
) -> NDArray[np.float64]:
    """Linear quantiles along the last axis. Sorting first is several times as fast as NumPy's."""
    position = np.multiply(levels, ordered.shape[-1] - 1)
    low, high = (
        ordered[..., way(position).astype(int)].astype(float) for way in (np.floor, np.ceil)
    )
    result: NDArray[np.float64] = low + (high - low) * (position % 1)
    return result


def _flatness(layer: LayerSummary) -> Floats:
    entries = np.zeros((len(layer.contrast), 16), np.float32)
    entries[:, :4] = layer.window_minima
    if locations := layer.contrast.shape[2]:
        ordered = np.sort(layer.contrast)
        entries[:, 4:10] = quantiles_of_sorted(ordered, CONTRAST_QUANTILES).reshape(-1, 6)
        limits = np.array(FLAT_BELOW, np.float32)
        below = [row.searchsorted(limits) for row in ordered.reshape(-1, locations)]
        entries[:, 10:] = np.reshape(below, (-1, 6)) / locations
    return entries
