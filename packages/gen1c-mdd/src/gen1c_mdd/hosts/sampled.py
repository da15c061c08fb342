"""Efficient MDD's samples, from membranes that are in memory."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from gen1c_mdd.descriptors.summary import Floats
from gen1c_mdd.efficient.layout import SampledLayer, sampled_size
from snncore.errors import InputError


def gather(membranes: Sequence[Tensor], layers: Sequence[SampledLayer]) -> Floats:
    """One frame's samples `[values]`. Only they leave the membranes' device."""
    check_grids([each.shape for each in membranes], layers)
    parts = [grid_samples(membranes[layer.host_layer][None], layer)[0].cpu() for layer in layers]
    return np.concatenate([np.empty(0, np.float32), *(part.float().numpy() for part in parts)])


def grid_samples(membranes: Tensor, layer: SampledLayer) -> Tensor:
    """One layer's samples `[n, values]` of frames `[n, T, C, H, W]`, with no wait for a GPU."""
    grid = membranes.detach()[..., :: layer.stride, :: layer.stride]
    channels = torch.tensor(layer.channels).to(grid.device, non_blocking=True)
    return grid[:, :, channels].movedim(1, -1).flatten(1)


def check_grids(shapes: Sequence[Sequence[int]], layers: Sequence[SampledLayer]) -> None:
    """Refuse a host, with layers `[T, C, H, W]`, that the grids were not made for."""
    for layer in layers:
        if layer.host_layer < len(shapes):
            steps, channels, *size = shapes[layer.host_layer]
            grid = (*sampled_size(size, layer.stride), steps)
            if grid == layer.shape[1:] and max(layer.channels) < channels:
                continue
        raise InputError(
            f"the host's layers have the shapes {[list(each) for each in shapes]}, which Efficient "
            "MDD was not fitted on; use the host that it was fitted on"
        )
