"""All that it takes to go from a host's membranes to the features that a scorer reads."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from gen1c_mdd.descriptors.summary import Floats, Size
from gen1c_mdd.detectors.clean import Doubles
from gen1c_mdd.efficient.features import layer_features
from gen1c_mdd.efficient.layout import SampledLayer, by_layer, split
from gen1c_mdd.efficient.persistence import Persistence
from snncore.errors import InputError

if TYPE_CHECKING:
    from gen1c_mdd.hosts.host import Host

Precision = Literal["float32", "int16"]
PRECISIONS: tuple[Precision, ...] = get_args(Precision)
INT16_LIMIT = 32_767


def in_steps(values: NDArray[Any], scales: Floats) -> NDArray[np.int16]:
    """Values as whole steps of `scales`, halves to even, cut off at ±32,767."""
    limits = scales * INT16_LIMIT
    steps: Floats = np.rint(np.clip(values, -limits, limits) / scales)
    return steps.astype(np.int16)


@dataclass(frozen=True, eq=False)
class Descriptor:
    """A frame's samples are one flat array, ordered `[layer][channel][y][x][t]`.

    Attributes:
        frame_size: The height and width of the frames that the host gets.
        scales: What one int16 step stands for, in each channel of each layer in turn. They are
            powers of two, so scaling by them is exact.
        variance_floor_steps: The least variance, in squared int16 steps, in both precisions.
        flat_below: A window is flat if its deviation is below this share of its map's.
        persistent_above_percent, history_frames, warm_up_frames: See `Persistence`.
    """

    frame_size: Size
    layers: tuple[SampledLayer, ...]
    scales: Floats
    variance_floor_steps: int
    flat_below: float
    persistent_above_percent: int
    history_frames: int
    warm_up_frames: int

    @property
    def values(self) -> int:
        """The samples in a frame."""
        return sum(layer.values for layer in self.layers)

    @property
    def features(self) -> int:
        return sum(layer.features + 1 for layer in self.layers)

    @property
    def patches(self) -> int:
        """The 3×3 windows in a frame, over both maps of all channels."""
        return sum(2 * len(layer.channels) * layer.locations for layer in self.layers)

    @property
    def variance_floors(self) -> Doubles:
        """For each channel, as `scales`."""
        return self.variance_floor_steps * np.square(self.scales, dtype=np.float64)

    def sample(self, host: "Host", frames: NDArray[np.uint8]) -> Floats:
        """`[n, values]`: the sampled membranes of frames `[n, 20, H, W]`."""
        from gen1c_mdd.efficient.sampling import sample

        frames = np.asarray(frames)
        if frames.shape[1:] != (20, *self.frame_size) or not len(frames):
            raise InputError(
                f"the frames have the shape {list(frames.shape)}; pass "
                f"[n, 20, {self.frame_size[0]}, {self.frame_size[1]}], as the fitting frames were"
            )
        return sample(host, frames, self.layers)

    def quantise(self, samples: Floats) -> NDArray[np.int16]:
        """Samples `[..., values]` in steps of `scales`, halves to even, cut off at ±32,767."""
        if np.shape(samples)[-1:] != (self.values,):
            raise InputError(
                f"the samples have the shape {list(np.shape(samples))}; pass [n, {self.values}]"
            )
        if not np.isfinite(samples).all():
            raise InputError("the samples hold NaN or infinity, which int16 cannot; check the host")
        return in_steps(samples, self._value_scales)

    def frame_features(
        self, samples: NDArray[Any], precision: Precision
    ) -> tuple[Doubles, NDArray[np.bool_]]:
        """One frame's features without persistence, and which locations are flat in it.

        Those of int16 samples are the features of the values that they stand for.
        """
        samples = np.asarray(samples)
        if samples.dtype.name != precision or samples.shape != (self.values,):
            raise InputError(
                f"the samples are {samples.dtype} {list(samples.shape)}; "
                f"pass one frame's, as {precision} [{self.values}]"
            )
        values = samples.astype(np.float64) * (self._value_scales if precision == "int16" else 1)
        floors = split(self.variance_floors, [len(layer.channels) for layer in self.layers])
        parts = zip(by_layer(values, self.layers), self.layers, floors, strict=True)
        features, flat = zip(*(layer_features(*p, self.flat_below) for p in parts), strict=True)
        return np.concatenate(features), np.concatenate(flat)

    def persistence(self) -> Persistence:
        """The counters for a new recording."""
        return Persistence(
            self.layers, self.persistent_above_percent, self.history_frames, self.warm_up_frames
        )

    @cached_property
    def _value_scales(self) -> Floats:
        runs = [each.values // len(each.channels) for each in self.layers for _ in each.channels]
        return np.repeat(self.scales, runs)
