"""The kernels' loops for NVIDIA GPUs, compiled by Triton."""

from snncore.kernels.cuda.fire_pool import fire_pool_backward, fire_pool_forward
from snncore.kernels.cuda.moments import moments_backward, moments_forward
from snncore.kernels.cuda.neuron import neuron_backward, neuron_forward

__all__ = [
    "fire_pool_backward",
    "fire_pool_forward",
    "moments_backward",
    "moments_forward",
    "neuron_backward",
    "neuron_forward",
]
