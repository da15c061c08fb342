"""Descriptors of membranes that the caller already has."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from gen1c_mdd.descriptors import plain
from gen1c_mdd.descriptors.features import Features
from gen1c_mdd.descriptors.history import History
from gen1c_mdd.descriptors.summary import Floats, LayerSummary, Size
from gen1c_mdd.kernels import membranes as fused
from snncore.errors import InputError
from snncore.kernels import choice


class Describer:
    """φ and φ_spatial for the frames of one recording, in order: it holds persistence.

    Args:
        valid: For each layer, the height and width that padding did not add, from the top left.
            By default all of each map.
    """

    def __init__(self, valid: Sequence[Size] | None = None) -> None:
        if valid is not None and not all(np.shape(size) == (2,) for size in valid):
            raise InputError(f"valid is {valid}; give a list with (height, width) for each layer")
        self.valid = valid
        self._history = History()
        self._shapes: list[list[int]] = []

    def __call__(self, membranes: Sequence[Tensor | ArrayLike]) -> tuple[Floats, Floats]:
        """φ and φ_spatial of the next frame, from a `[T, C, H, W]` tensor for each layer."""
        features = frame_features(membranes, self.valid)
        shapes = [list(np.shape(layer)) for layer in membranes]
        self._shapes = self._shapes or shapes
        if shapes != self._shapes:
            raise InputError(
                f"the membranes have the shapes {shapes}, and earlier frames had {self._shapes}; "
                "make a new Describer for a new recording"
            )
        descriptors = self._history.describe(features)
        return descriptors.phi[0], descriptors.phi_spatial[0]


def frame_features(
    membranes: Sequence[Tensor | ArrayLike],
    valid: Sequence[Size] | None = None,
    spike_rates: Sequence[Tensor] | None = None,
) -> Features:
    """One frame's features, from each layer's membranes `[T, C, H, W]` and spike rates `[C]`."""
    if not isinstance(membranes, Sequence):
        raise InputError(f"the membranes are a {type(membranes).__name__}; pass a list of layers")
    layers = [each if torch.is_tensor(each) else torch.tensor(np.array(each)) for each in membranes]
    sizes = checked_sizes(layers, valid)
    summaries = [_summarise(layer, size) for layer, size in zip(layers, sizes, strict=True)]
    for summary, rates in zip(summaries, spike_rates or (), strict=False):
        summary.spike_rates[0] = rates.detach().float().cpu().numpy()
    return Features.of(summaries)


def _summarise(layer: Tensor, valid: Size) -> LayerSummary:
    layer = layer.detach()
    if not choice.fusable(layer):
        return plain.summarise(layer, valid)
    if choice.takes_triton(layer):
        from gen1c_mdd.kernels.cuda.membranes import summarise

        return summarise(layer, valid)
    return fused.summarise(layer, valid)


def checked_sizes(layers: Sequence[Tensor], valid: Sequence[Size] | None) -> list[Size]:
    """Each layer's valid region, once it is known to lie within the layer."""
    if not layers or (valid is not None and len(valid) != len(layers)):
        wanted = "one or more" if valid is None else len(valid)
        raise InputError(f"there are membranes of {len(layers)} layers; pass a list of {wanted}")
    sizes = []
    for index, layer in enumerate(layers):
        if layer.ndim != 4 or not layer.numel():
            raise InputError(
                f"the membranes of layer {index + 1} have the shape {list(layer.shape)}; "
                "pass [T, C, H, W], with no batch axis"
            )
        height, width = map(int, layer.shape[2:] if valid is None else valid[index])
        if not (0 < height <= layer.shape[2] and 0 < width <= layer.shape[3]):
            raise InputError(
                f"the valid region of layer {index + 1} is {height} high and {width} wide, but its "
                f"membranes have the shape {list(layer.shape)}; give (height, width) within them"
            )
        sizes.append((height, width))
    return sizes
