"""Each frame's mean and variance, with a backward pass that writes the currents' gradient once."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from snncore.kernels import buffers, ops
from snncore.norms import Moments

_FIRST_RUN = 2  # The outputs before it are the mean and the variance.


def split_with_moments(currents: Tensor, steps: int) -> tuple[list[Tensor], Moments]:
    """The fused form of `snncore.functional.split_with_moments`."""
    mean, variance, *runs = _SplitWithMoments.apply(currents.contiguous(), steps)
    return runs, Moments(mean, variance)


def room_for_gradient(run: Tensor) -> Tensor:
    """Memory for a run's gradient: its part of the gradient of all currents, where it has one.

    Joining the runs' gradients is then done in place, and spares the largest buffer of a step.
    """
    split: Any = None if torch.compiler.is_compiling() else run.grad_fn
    if not hasattr(split, "rooms"):
        return buffers.empty(run)
    if split.joined is None:
        split.joined = buffers.empty(run, split.shape)
        split.rooms = dict(enumerate(split.joined.split(split.steps), _FIRST_RUN))
    # A room is given once: the run may have been used twice.
    room: Tensor | None = split.rooms.pop(run.output_nr, None)
    return buffers.empty(run) if room is None else room


class _SplitWithMoments(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, currents: Tensor, steps: int) -> tuple[Tensor, ...]:
        by_frame = (*currents.shape[:2], currents.shape[-1])
        mean = currents.new_empty(by_frame, dtype=torch.float32)
        variance = torch.empty_like(mean)
        ops.moments_forward(currents, mean, variance)
        ctx.save_for_backward(currents, mean)
        ctx.shape, ctx.steps, ctx.joined, ctx.rooms = currents.shape, steps, None, None
        return mean, variance, *currents.split(steps)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor, None]:
        currents, mean = ctx.saved_tensors
        grad_mean, grad_variance, *grad_runs = grads
        if _fill_their_rooms(grad_runs, ctx):
            joined = ctx.joined
        else:
            joined = torch.cat(grad_runs).contiguous()
        ctx.joined = ctx.rooms = None
        grad_moments = (grad_mean.contiguous(), grad_variance.contiguous())
        ops.moments_backward(currents, mean, *grad_moments, joined)
        return joined, None


def _fill_their_rooms(grad_runs: list[Tensor], split: Any) -> bool:
    return split.joined is not None and all(
        grad.is_set_to(room)
        for grad, room in zip(grad_runs, split.joined.split(split.steps), strict=True)
    )
