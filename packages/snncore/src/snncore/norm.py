"""BatchNorm as a scale and a shift, from moments that were measured frame by frame."""

import torch
from torch import Tensor, nn

from snncore.errors import InputError


def fold_batch(
    norm: nn.BatchNorm2d, mean: Tensor, variance: Tensor, pixels: int
) -> tuple[Tensor, Tensor]:
    """The scale and shift of `norm` in training, which also updates its running statistics.

    Args:
        mean, variance: [U, F, C]: U batches, in order, of F frames of `pixels` pixels each.

    Returns:
        Scale and shift, [U, 1, C].
    """
    count = mean.shape[1] * pixels
    if count < 2:
        raise InputError(
            "batch norm cannot train on one value per channel; use a larger batch or input"
        )
    batch_mean = mean.mean(1, keepdim=True)
    between = mean - batch_mean
    batch_variance = torch.addcmul(variance, between, between).mean(1, keepdim=True)
    _track(norm, batch_mean.detach()[:, 0], batch_variance.detach()[:, 0] * (count / (count - 1)))
    return _fold(norm, batch_mean, batch_variance)


def fold_running(norm: nn.BatchNorm2d, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    """The scale and shift of `norm` in evaluation, [1, 1, C]."""
    assert norm.running_mean is not None
    assert norm.running_var is not None
    mean, variance = norm.running_mean.to(dtype), norm.running_var.to(dtype)
    return _fold(norm, mean, variance.view(1, 1, -1))


def _fold(norm: nn.BatchNorm2d, mean: Tensor, variance: Tensor) -> tuple[Tensor, Tensor]:
    scale = norm.weight * (variance + norm.eps).rsqrt()
    return scale, torch.addcmul(norm.bias, mean, scale, value=-1)


def _track(norm: nn.BatchNorm2d, means: Tensor, variances: Tensor) -> None:
    assert norm.running_mean is not None
    assert norm.running_var is not None
    assert norm.num_batches_tracked is not None
    dtype = norm.running_mean.dtype
    for mean, variance in zip(means.to(dtype), variances.to(dtype), strict=True):
        norm.num_batches_tracked.add_(1)
        # As in torch, no momentum means a plain average over all batches.
        momentum = 1 / int(norm.num_batches_tracked) if norm.momentum is None else norm.momentum
        norm.running_mean.lerp_(mean, momentum)
        norm.running_var.lerp_(variance, momentum)
