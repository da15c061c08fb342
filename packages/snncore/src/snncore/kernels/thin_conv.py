"""A first layer whose currents never reach memory.

With two or three input channels, writing the convolution's output costs far more than computing
it. So the kernel computes it a few rows at a time, in both passes. BatchNorm's statistics follow
from those of the input's 3×3 patches, since the convolution is linear.
"""

import torch
from torch import Tensor, nn

from snncore.arithmetic import Dynamics
from snncore.kernels import fire_pool, ops
from snncore.kernels.choice import fusable
from snncore.norms import Moments

MAX_CHANNELS = 4
MIN_WIDTH = 4


def suits(maps: Tensor, weight: Tensor) -> bool:
    """Whether this path serves the layer. It gives no gradient for the input."""
    return (
        maps.is_cpu
        and weight.is_cpu
        and maps.shape[-1] <= MAX_CHANNELS
        and weight.shape[1:] == (maps.shape[-1], 3, 3)
        and maps.shape[3] >= MIN_WIDTH
        and not maps.requires_grad
        and fusable(maps)
    )


def padded_images(maps: Tensor) -> Tensor:
    """[T, B, H, W, C] as [T, B, C, H + 2, W + 2]."""
    return nn.functional.pad(maps.permute(0, 1, 4, 2, 3), (1, 1, 1, 1)).contiguous()


def moments(images: Tensor, weight: Tensor) -> Moments:
    """The mean and variance of each frame's currents, [T, B, C']."""
    steps, batch, channels, padded_height, padded_width = images.shape
    pixels, taps = (padded_height - 2) * (padded_width - 2), 9 * channels
    sums = images.new_empty((steps, batch, taps), dtype=torch.float64)
    products = sums.new_empty((steps, batch, taps, taps))
    ops.patch_moments(images.float(), sums, products)
    mean = sums / pixels
    covariance = products / pixels - mean[..., :, None] * mean[..., None, :]
    filters = weight.flatten(1).T.double()
    variance = (covariance @ filters * filters).sum(-2).clamp_min(0)
    return Moments((mean @ filters).float(), variance.float())


def fire_and_pool(
    images: Tensor,
    weight: Tensor,
    scale: Tensor,
    shift: Tensor,
    leak: Tensor,
    voltage: Tensor | None,
    dynamics: Dynamics,
    pool: int,
    keep_voltage: bool,
) -> tuple[Tensor, Tensor, Tensor | None]:
    """`fire_pool.fire_and_pool` on the convolution of `images`, which is taken in float32."""
    autocast = torch.is_autocast_enabled("cpu") and torch.get_autocast_dtype("cpu")
    return fire_pool.fire_and_pool(
        *(images.float(), scale.float(), shift.float(), leak, torch.ones_like(leak)),
        *(voltage, dynamics, pool),
        keep_voltage=keep_voltage,
        filters=weight.flatten(1).T.float(),
        dtype=torch.bfloat16 if autocast == torch.bfloat16 else images.dtype,
    )
