"""The specification of a layer's summary, in PyTorch. It also serves float64 and other devices."""

import torch
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d, avg_pool2d

from gen1c_mdd.descriptors.summary import (
    DEVIATION_FLOOR,
    PATCH_GRID,
    VARIANCE_FLOOR,
    WINDOW_SCALES,
    LayerSummary,
    Size,
    blank_summary,
    window,
)


def moment_maps(membranes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The mean, variance and excess kurtosis `[C, H, W]` over time of `[T, C, H, W]` (Eq. 1)."""
    membranes = membranes.to(torch.promote_types(membranes.dtype, torch.float32))
    # Measured from the first step, a constant membrane has no variance, however large it is.
    mean = membranes[0] + (membranes - membranes[0]).mean(0)
    squares = (membranes - mean).square_()
    variance = squares.mean(0).clamp_(min=VARIANCE_FLOOR)
    return mean, variance, squares.div_(variance).square_().mean(0) - 3


def summarise(membranes: Tensor, valid: Size) -> LayerSummary:
    """One frame's summary of a layer `[T, C, H, W]`, with no spike rates."""
    # In float32, E[x²] - E[x]² would leave noise where a map is flat. Apple's GPUs have no float64.
    home = "cpu" if membranes.is_mps else membranes.device
    mean, variance, kurtosis = (each.to(home).double() for each in moment_maps(membranes.detach()))
    pooled = [each.mean((1, 2)) for each in (mean, variance, kurtosis)]
    participation = pooled[1].square() / variance.square().mean((1, 2))
    summary = blank_summary(1, len(mean), valid)
    moments = [*pooled, mean.var((1, 2), correction=0), participation]
    summary.moments[0] = torch.stack(moments).float().cpu().numpy()

    maps = torch.stack([mean, variance])[:, :, : valid[0], : valid[1]]
    summary.patches[0] = adaptive_avg_pool2d(maps[0], PATCH_GRID).flatten(1).T.cpu().numpy()
    maps = maps - maps[:, :, :1, :1]
    maps /= maps.std((2, 3), correction=0, keepdim=True).clamp(min=DEVIATION_FLOOR)
    for index, scale in enumerate(WINDOW_SCALES if min(valid) >= 2 else ()):
        (height, down), (width, across) = (window(side, scale) for side in valid)
        ratios = _deviations(maps, (height, width), (down, across))
        summary.window_minima[0, index::2] = ratios.mean(1).amin((1, 2)).cpu().numpy()
    if min(valid) >= 3:
        summary.contrast[0] = _deviations(maps, (3, 3), (1, 1)).amax(1).flatten(1).cpu().numpy()
    return summary


def _deviations(maps: Tensor, size: Size, stride: Size) -> Tensor:
    squares = avg_pool2d(maps.square(), size, stride)
    return (squares - avg_pool2d(maps, size, stride).square()).clamp(min=0).sqrt()
