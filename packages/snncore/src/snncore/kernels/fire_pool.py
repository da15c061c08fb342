"""Scale, shift, neuron, pooling and mixing in one pass. The backward pass replays the neurons."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from snncore.arithmetic import Dynamics
from snncore.kernels import buffers, ops
from snncore.kernels.moments import room_for_gradient
from snncore.kernels.ops import contiguous


def fire_and_pool(
    source: Tensor,
    scale: Tensor,
    shift: Tensor,
    leak: Tensor,
    mix: Tensor,
    voltage: Tensor | None,
    dynamics: Dynamics,
    pool: int,
    *,
    keep_voltage: bool,
    filters: Tensor | None = None,
    dtype: torch.dtype | None = None,
) -> tuple[Tensor, Tensor, Tensor | None]:
    """The fused form of `snncore.plain.fire_and_pool`.

    `source` holds the currents, or with `filters` the images to make them from (see `thin_conv`).
    `dtype` is that of the pooled output, where it is not the source's.
    """
    settings = (dynamics, pool, keep_voltage, dtype or source.dtype)
    return _FirePool.apply(source, filters, scale, shift, leak, mix, voltage, settings)  # type: ignore[no-any-return]


def map_shape(source: Tensor, filters: Tensor | None) -> tuple[int, ...]:
    """The (T, B, H, W, C) of the currents."""
    if filters is None:
        return tuple(source.shape)
    steps, batch, _, padded_height, padded_width = source.shape
    return steps, batch, padded_height - 2, padded_width - 2, filters.shape[1]


class _FirePool(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        source: Tensor,
        filters: Tensor | None,
        scale: Tensor,
        shift: Tensor,
        leak: Tensor,
        mix: Tensor,
        voltage: Tensor | None,
        settings: tuple[Dynamics, int, bool, torch.dtype],
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        dynamics, pool, keep_voltage, dtype = settings
        steps, batch, height, width, channels = map_shape(source, filters)
        by_frame = (steps, batch, channels)
        given = (
            source,
            filters,
            scale.expand(by_frame),
            shift.expand(by_frame),
            leak,
            mix,
            voltage,
        )
        inputs = [contiguous(tensor) for tensor in given]
        pooled_shape = (steps, batch, height // pool, width // pool, channels // mix.shape[0])
        pooled = buffers.empty(scale, pooled_shape, dtype)
        counts = scale.new_empty(by_frame)
        final = buffers.empty(scale, (batch, height, width, channels)) if keep_voltage else None
        ctx.settings, ctx.pixels = (list(map(float, dynamics)), pool), height * width
        ctx.affine_shapes = (scale.shape, shift.shape)
        ops.fire_pool_forward(*inputs, *ctx.settings, pooled, counts, final)
        ctx.save_for_backward(*inputs)
        ctx.set_materialize_grads(False)
        return pooled, counts / ctx.pixels, final

    @staticmethod
    @once_differentiable
    def backward(
        ctx: Any, grad_pooled: Tensor | None, grad_rates: Tensor | None, grad_final: Tensor | None
    ) -> tuple[Tensor | None, ...]:
        inputs = source, filters, scale, _, _, mix, voltage = ctx.saved_tensors
        grad_counts = None if grad_rates is None else grad_rates / ctx.pixels
        grads = [contiguous(grad) for grad in (grad_pooled, grad_counts, grad_final)]
        grad_origin = room_for_gradient(source) if filters is None else torch.empty_like(filters)
        channel_grads = scale.new_empty((*scale.shape[:2], 4, scale.shape[2]))
        grad_voltage = None if voltage is None else buffers.empty(voltage)
        ops.fire_pool_backward(
            *inputs, *ctx.settings, *grads, grad_origin, channel_grads, grad_voltage
        )
        grad_leak, grad_mix = channel_grads[:, :, 2:].unflatten(-1, (len(mix), -1)).sum((0, 1, 4))
        return (
            grad_origin if filters is None else None,
            None if filters is None else grad_origin,
            channel_grads[:, :, 0].sum_to_size(ctx.affine_shapes[0]),
            channel_grads[:, :, 1].sum_to_size(ctx.affine_shapes[1]),
            grad_leak,
            grad_mix,
            grad_voltage,
            None,
        )
