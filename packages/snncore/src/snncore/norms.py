"""BatchNorm as a scale and a shift, from moments that were measured frame by frame."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from snncore.errors import InputError


class Moments(NamedTuple):
    """A mean and a variance for each channel, [..., C]."""

    mean: Tensor
    variance: Tensor


def over_frames(frames: Moments) -> Moments:
    """The moments of U batches, [U, 1, C], from those of their equal frames, [U, F, C]."""
    mean = frames.mean.mean(1, keepdim=True)
    between = frames.mean - mean
    return Moments(mean, torch.addcmul(frames.variance, between, between).mean(1, keepdim=True))


def running(norm: nn.BatchNorm2d, dtype: torch.dtype) -> Moments:
    """The moments that `norm` uses in evaluation, [1, 1, C]."""
    assert norm.running_mean is not None
    assert norm.running_var is not None
    return Moments(norm.running_mean.to(dtype), norm.running_var.to(dtype).view(1, 1, -1))


def fold(norm: nn.BatchNorm2d, moments: Moments) -> tuple[Tensor, Tensor]:
    """The scale and the shift that `norm` applies to values with these moments."""
    scale = norm.weight * (moments.variance + norm.eps).rsqrt()
    return scale, torch.addcmul(norm.bias, moments.mean, scale, value=-1)


@torch.no_grad()
def track(norm: nn.BatchNorm2d, batches: Moments, count: int) -> None:
    """Update the running statistics as U batches [U, 1, C] of `count` values would, in order."""
    if count < 2:
        raise InputError(
            "batch norm cannot train on one value per channel; use a larger batch or input"
        )
    assert norm.running_mean is not None
    assert norm.running_var is not None
    assert norm.num_batches_tracked is not None
    updates = batches.mean.shape[0]
    norm.num_batches_tracked.add_(updates)
    weights = batches.mean.new_ones((updates, 1, 1))
    if norm.momentum is None:  # As in torch, this means a plain average over all batches.
        weights /= norm.num_batches_tracked
    else:
        ages = torch.arange(updates - 1, -1, -1, dtype=weights.dtype, device=weights.device)
        weights *= norm.momentum * (1 - norm.momentum) ** ages.view(-1, 1, 1)
    kept = 1 - weights.sum()
    norm.running_mean.mul_(kept).add_((weights * batches.mean).sum((0, 1)))
    unbiased = count / (count - 1)
    norm.running_var.mul_(kept).add_((weights * batches.variance).sum((0, 1)), alpha=unbiased)
