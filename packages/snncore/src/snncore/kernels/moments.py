"""Each frame's mean and variance, with a backward pass that writes the currents' gradient once."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from snncore.kernels import ops


def split_with_moments(currents: Tensor, steps: int) -> tuple[tuple[Tensor, ...], Tensor, Tensor]:
    """The fused form of `snncore.functional.split_with_moments`."""
    mean, variance, *runs = _SplitWithMoments.apply(currents.contiguous(), steps)
    return tuple(runs), mean, variance


class _SplitWithMoments(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, currents: Tensor, steps: int) -> tuple[Tensor, ...]:
        by_frame = (*currents.shape[:2], currents.shape[-1])
        mean = currents.new_empty(by_frame, dtype=torch.float32)
        variance = torch.empty_like(mean)
        ops.moments_forward(currents, mean, variance)
        ctx.save_for_backward(currents, mean)
        return mean, variance, *currents.split(steps)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor, None]:
        currents, mean = ctx.saved_tensors
        grad_mean, grad_variance, *grad_runs = [grad.contiguous() for grad in grads]
        grad_currents = torch.empty_like(currents)
        ops.moments_backward(currents, grad_runs, mean, grad_mean, grad_variance, grad_currents)
        return grad_currents, None
