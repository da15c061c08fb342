"""The kernels' loops for CPUs, compiled by Numba."""

from snncore.kernels.cpu.fire_pool import fire_pool_backward, fire_pool_forward
from snncore.kernels.cpu.moments import moments_backward, moments_forward
from snncore.kernels.cpu.neuron import neuron_backward, neuron_forward
from snncore.kernels.cpu.thin_conv import patch_moments

__all__ = [
    "fire_pool_backward",
    "fire_pool_forward",
    "moments_backward",
    "moments_forward",
    "neuron_backward",
    "neuron_forward",
    "patch_moments",
]
