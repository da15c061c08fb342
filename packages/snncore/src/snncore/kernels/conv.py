"""A large 3×3 convolution on a CPU, a few frames at a time.

The library's convolution always allocates its own output, and a large fresh one costs more in page
faults than in arithmetic. Small pieces reuse memory, and are gathered in one of our kept buffers.
"""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from snncore.kernels import buffers
from snncore.kernels.choice import fusable

PIECE_BYTES = 8 << 20
MIN_PIECES = 3


def convolve(frames: Tensor, weight: Tensor) -> Tensor:
    """`conv2d` with padding 1, of channels-last frames [N, C, H, W]."""
    dtype = frames.dtype
    if torch.is_autocast_enabled("cpu"):
        dtype = torch.get_autocast_dtype("cpu")
    frame_bytes = max(weight.shape[:2]) * frames.shape[2] * frames.shape[3] * dtype.itemsize
    if (
        not frames.is_cpu
        or torch.compiler.is_compiling()
        or not fusable(frames)
        or len(frames) * frame_bytes < MIN_PIECES * PIECE_BYTES
    ):
        return nn.functional.conv2d(frames, weight, padding=1)
    piece = max(1, PIECE_BYTES // frame_bytes)
    return _InPieces.apply(frames.to(dtype), weight.to(dtype), piece).permute(0, 3, 1, 2)  # type: ignore[no-any-return]


def _gather(pieces: Iterator[Tensor], like: Tensor, channels: int, piece: int) -> Tensor:
    whole = buffers.empty(like, (len(like), *like.shape[2:], channels))
    for part, values in zip(whole.split(piece), pieces, strict=True):
        part.copy_(values.permute(0, 2, 3, 1))
    return whole


class _InPieces(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, frames: Tensor, weight: Tensor, piece: int) -> Tensor:
        ctx.save_for_backward(frames, weight)
        ctx.piece = piece
        pieces = (nn.functional.conv2d(part, weight, padding=1) for part in frames.split(piece))
        return _gather(pieces, frames, len(weight), piece)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, Tensor | None, None]:
        frames, weight = ctx.saved_tensors
        grad = grad.permute(0, 3, 1, 2)

        def gradient(grad: Tensor, frames: Tensor, of: int) -> Any:
            wanted = [of == 0, of == 1, False]
            geometry = ([1, 1], [1, 1], [1, 1], False, [0, 0], 1)
            return torch.ops.aten.convolution_backward(
                grad, frames, weight, None, *geometry, wanted
            )[of]

        grad_frames = None
        if ctx.needs_input_grad[0]:
            parts = zip(grad.split(ctx.piece), frames.split(ctx.piece), strict=True)
            pieces = (gradient(*part, of=0) for part in parts)
            grad_frames = _gather(pieces, frames, frames.shape[1], ctx.piece).permute(0, 3, 1, 2)
        return grad_frames, gradient(grad, frames, of=1) if ctx.needs_input_grad[1] else None, None
