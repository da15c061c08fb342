"""A block's convolution and neurons. A program takes a tile of one frame through all steps.

Counts and spikes are exact in float16, and each weight is the sum of two such numbers. So the
matrix units give float32's result. With TF32, a monitor would depend on where it was fitted.
"""

from typing import NamedTuple

import numpy as np
import torch
import triton
import triton.language as tl
from torch import Tensor

from gen1c_mdd.descriptors.summary import Floats, Size
from snncore.arithmetic import Dynamics
from snncore.kernels.cuda.launch import launch
from snncore.kernels.cuda.step import constants, load, step

TILE_PIXELS = 128
MAX_TILE_CHANNELS = 128
TILE_INPUTS = 32
STAGES = 4


class _Layout(NamedTuple):
    """What the kernel is compiled for. `inputs` is 9 × `in_channels`, in whole tiles."""

    in_channels: int
    channels: int
    inputs: int
    stride: int
    recurrent: bool
    tile_pixels: int
    tile_channels: int
    tile_inputs: int


class TiledBlock:
    """A 3×3 convolution `[out, in, 3, 3]` with its norm folded in, and the neurons after it."""

    def __init__(
        self,
        weight: Floats,
        bias: Floats,
        stride: int,
        neurons: tuple[bool, float, Dynamics],
        input_size: Size,
        device: torch.device,
    ) -> None:
        self.channels, in_channels = weight.shape[:2]
        self.size = (input_size[0] // stride, input_size[1] // stride)
        self.device = device
        recurrent, self._leak, dynamics = neurons
        self._dynamics = constants(dynamics)
        tile_channels = min(max(triton.next_power_of_2(self.channels), 16), MAX_TILE_CHANNELS)
        rows = weight.transpose(0, 2, 3, 1).reshape(self.channels, -1)
        rows = np.pad(rows, [(0, -len(rows) % tile_channels), (0, -rows.shape[1] % TILE_INPUTS)])
        tile = (TILE_PIXELS, tile_channels, TILE_INPUTS)
        self._layout = _Layout(in_channels, self.channels, rows.shape[1], stride, recurrent, *tile)
        self._tensors = [torch.tensor(each, device=device) for each in (*_halves(rows), bias)]

    def __call__(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Membranes after reset and spikes, `[n, T, C, h, w]`, for inputs `[n, T, C, H, W]`.

        The inputs are whole numbers up to 255, and zero beyond their height and width.
        """
        layout, pixels = self._layout, self.size[0] * self.size[1]
        flat = inputs.flatten(3)
        shape = (*inputs.shape[:2], *self.size, self.channels)
        membranes = inputs.new_empty(shape, dtype=torch.float32)
        spikes = inputs.new_empty(shape, dtype=torch.float16)
        tiles = triton.cdiv(self.channels, layout.tile_channels)
        launch(
            *(_run, (tiles * triton.cdiv(pixels, layout.tile_pixels), len(inputs))),
            *(flat, *self._tensors, membranes, spikes, self._leak, *flat.stride()),
            *(inputs.shape[1], *inputs.shape[3:], self.size[1], pixels, layout, self._dynamics),
            num_warps=8 if layout.tile_channels > 32 else 4,
            num_stages=STAGES,
        )
        return membranes.permute(0, 1, 4, 2, 3), spikes.permute(0, 1, 4, 2, 3)


def _halves(rows: Floats) -> tuple[Floats, ...]:
    """Two float16 parts and a power of two for each row, whose `(high + low) * scale` is it."""
    scale = np.ldexp(1.0, np.frexp(np.abs(rows).max(1, keepdims=True))[1] - 14)
    scaled = rows / scale
    high = scaled.astype(np.float16)
    return high, (scaled - high).astype(np.float16), scale.astype(np.float32)


@triton.jit
def _run(
    inputs: tl.tensor,
    highs: tl.tensor,
    lows: tl.tensor,
    scales: tl.tensor,
    biases: tl.tensor,
    membranes: tl.tensor,
    spikes: tl.tensor,
    leak: tl.tensor,
    frame_stride: tl.tensor,
    step_stride: tl.tensor,
    channel_stride: tl.tensor,
    pixel_stride: tl.tensor,
    steps: tl.tensor,
    in_height: tl.tensor,
    in_width: tl.tensor,
    width: tl.tensor,
    pixels: tl.tensor,
    layout: tl.constexpr,
    dynamics: tl.constexpr,
) -> None:
    frame, tiles = tl.program_id(1).to(tl.int64), tl.cdiv(layout.channels, layout.tile_channels)
    pixel = tl.program_id(0) // tiles * layout.tile_pixels + tl.arange(0, layout.tile_pixels)
    channel = tl.program_id(0) % tiles * layout.tile_channels + tl.arange(0, layout.tile_channels)
    pixel, channel, lane = pixel[:, None], channel[None, :], tl.arange(0, layout.tile_inputs)
    top, left = pixel // width * layout.stride - 1, pixel % width * layout.stride - 1
    scale = load(scales, channel, channel < layout.channels)
    bias = load(biases, channel, channel < layout.channels)
    neuron = pixel * layout.channels + channel
    has_neuron = (pixel < pixels) & (channel < layout.channels)
    inputs += frame * frame_stride
    membranes += frame * steps * pixels * layout.channels
    spikes += frame * steps * pixels * layout.channels
    voltage = tl.zeros(neuron.shape, tl.float32)
    for _ in range(steps):
        sums = tl.zeros(neuron.shape, tl.float32)
        for first in range(0, layout.inputs, layout.tile_inputs):
            if layout.in_channels % layout.tile_inputs == 0:  # One tap, so the loads can be wide.
                tap = first // layout.in_channels
                source = first % layout.in_channels + lane[None, :]
            else:
                tap = (first + lane[None, :]) // layout.in_channels
                source = (first + lane[None, :]) % layout.in_channels
            row, column = top + tap // 3, left + tap % 3
            inside = (tap < 9) & (row >= 0) & (row < in_height) & (column >= 0)
            at = (row * in_width + column) * pixel_stride + source * channel_stride
            values = tl.load(inputs + at, inside & (column < in_width), 0).to(tl.float16)
            weight = channel * layout.inputs + first + lane[:, None]
            sums = tl.dot(values, tl.load(lows + weight), sums)
            sums = tl.dot(values, tl.load(highs + weight), sums)
        _membrane, spike, after = step(voltage, sums * scale + bias, leak, dynamics)
        tl.store(membranes + neuron, after, has_neuron)
        tl.store(spikes + neuron, spike, has_neuron)
        if layout.recurrent:
            voltage = after
        inputs += step_stride
        membranes += pixels * layout.channels
        spikes += pixels * layout.channels
