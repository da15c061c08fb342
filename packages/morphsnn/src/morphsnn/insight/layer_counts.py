"""What can be counted of one traced layer, summed over its batch."""

import torch
from torch import Tensor, nn

from morphsnn.model.trace import Layer
from morphsnn.model.units import distinct_steps


def nonzero(values: Tensor) -> int:
    return int(values.count_nonzero())


def updates(layer: Layer) -> int:
    """Neurons times steps."""
    return layer.rates.numel() * _output_pixels(layer)


def spikes(layer: Layer) -> int:
    return round(float(layer.rates.cpu().double().sum()) * _output_pixels(layer))


def fan_out(conv: nn.Conv2d) -> int:
    """The synapses of one input, far from the edge of a convolution with a stride of 1."""
    return conv.weight[:, 0].numel()


def dense_macs(layer: Layer) -> int:
    """Eq. 45: all the synapses, those that read padding included."""
    return len(distinct_steps(layer.inputs)) * (
        layer.inputs.shape[1] * _output_pixels(layer) * layer.conv.weight.numel()
    )


def synapses(conv: nn.Conv2d, active: Tensor) -> int:
    """The synapses that leave the true places of `active`, [T, B, H, W, C]. Edges have fewer."""
    counts = active.sum((0, 1)).sum(-1).cpu().double()[None, None]
    window = torch.ones(1, 1, *conv.kernel_size, dtype=torch.float64)
    reached = nn.functional.conv2d(counts, window, None, conv.stride, conv.padding)
    return round(float(reached.sum())) * conv.out_channels


def _output_pixels(layer: Layer) -> int:
    height, width = (-(-side // layer.conv.stride[0]) for side in layer.inputs.shape[2:4])
    return height * width
