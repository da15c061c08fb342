"""Summarising membranes on their GPU. Only the summaries leave it."""

import functools
from collections.abc import Callable, Sequence
from itertools import product

import torch
from torch import Tensor

from gen1c_mdd.descriptors.summary import (
    DEVIATION_FLOOR,
    PATCH_GRID,
    WINDOW_SCALES,
    Floats,
    LayerSummary,
    Size,
    window,
)
from gen1c_mdd.kernels.cuda.maps import contrast, moment_maps, pool

Span = tuple[int, int]  # the first and the length


def summarise(membranes: Tensor, valid: Size) -> LayerSummary:
    """As `plain.summarise`, for a CUDA tensor."""
    rates = membranes.new_zeros((1, membranes.shape[1]), dtype=torch.float32)
    return LayerSummary(*fetch([*summary_tensors(membranes[None], valid), rates])())


def summary_tensors(membranes: Tensor, valid: Size) -> list[Tensor]:
    """The fields of a `LayerSummary` but the spike rates, for frames `[n, T, C, H, W]`."""
    frames, _, channels, *size = membranes.shape
    bands, boxes, counts = _boxes(*size, valid, membranes.device)
    maps, kurtosis = moment_maps(membranes)
    by_column = (each.view(frames, 2, -1, channels) for each in pool(maps.flatten(3), None, bands))
    means, variances = pool(next(by_column), next(by_column), boxes)
    whole, _, patches, *_ = means.split(counts, 2)
    spread, within_valid, _, *windows = variances.split(counts, 2)

    (mean, variance), (of_mean, of_variance) = whole[:, :, 0].unbind(1), spread[:, :, 0].unbind(1)
    participation = 1 / (1 + of_variance / variance.square())
    inverse = 1 / within_valid.clamp(min=DEVIATION_FLOOR**2)
    minima = maps.new_zeros((frames, 2, len(WINDOW_SCALES)))
    for scale, each in enumerate(windows):
        torch.amin((each * inverse).sqrt_().mean(3), 2, out=minima[..., scale])
    moments = torch.stack([mean, variance, kurtosis, of_mean, participation], 1)
    return [moments, minima.flatten(1), contrast(maps, inverse, valid), patches[:, 0]]


def fetch(tensors: Sequence[Tensor]) -> Callable[[], list[Floats]]:
    """Start copying from the GPU. The function waits for these, and for no later work."""
    copies = [each.to("cpu", non_blocking=True) for each in tensors]
    device = tensors[0].device  # The CPU, under Triton's interpreter.
    done = torch.cuda.current_stream(device).record_event() if device.type == "cuda" else None

    def arrays() -> list[Floats]:
        if done is not None:
            done.synchronize()
        return [each.numpy() for each in copies]

    return arrays


@functools.lru_cache(maxsize=256)
def _boxes(
    height: int, width: int, valid: Size, device: torch.device
) -> tuple[Tensor, Tensor, list[int]]:
    """The whole map, its valid region, the patches and the windows, as grids of boxes.

    Rows are pooled into bands first, and each box is then a span of one band's columns.
    """
    grids = [[[(0, side)] for side in sides] for sides in ((height, width), valid)]
    grids.append([_patch_spans(side) for side in valid])
    for scale in WINDOW_SCALES if min(valid) >= 2 else ():
        grids.append([_window_spans(side, scale) for side in valid])
    bands: list[Span] = []
    boxes: list[Span] = []
    for down, across in grids:
        places = product(range(len(bands), len(bands) + len(down)), across)
        boxes += [(band * width + left, length) for band, (left, length) in places]
        bands += down
    counts = [len(down) * len(across) for down, across in grids]
    as_tensor = functools.partial(torch.tensor, dtype=torch.int32, device=device)
    return as_tensor(bands), as_tensor(boxes), counts


def _patch_spans(side: int) -> list[Span]:
    firsts = [cell * side // PATCH_GRID for cell in range(PATCH_GRID)]
    ends = [-(-(cell + 1) * side // PATCH_GRID) for cell in range(PATCH_GRID)]
    return [(first, end - first) for first, end in zip(firsts, ends, strict=True)]


def _window_spans(side: int, scale: float) -> list[Span]:
    length, stride = window(side, scale)
    return [(first, length) for first in range(0, side - length + 1, stride)]
