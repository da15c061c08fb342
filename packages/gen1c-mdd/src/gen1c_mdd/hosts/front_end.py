"""The paper's host: four blocks of convolution, BatchNorm and PLIF neurons."""

import hashlib
import json
import math
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise
from operator import mul
from typing import Any, Literal, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gen1c_mdd.descriptors.describer import frame_features
from gen1c_mdd.descriptors.features import Features
from gen1c_mdd.descriptors.summary import Floats, Size
from gen1c_mdd.efficient.layout import SampledLayer
from gen1c_mdd.hosts.conv_block import ConvBlock
from gen1c_mdd.hosts.event_driven import FoldedBlock, features_of
from gen1c_mdd.hosts.sampled import gather
from gen1c_mdd.kernels.spike_lists import STEPS
from gen1c_mdd.recordings import Frames, Source, find_recordings
from gen1c_mdd.recordings.sampling import evenly_spaced_frames
from snncore.devices import without_tf32
from snncore.errors import InputError
from snncore.kernels import choice
from snncore.neurons import Recording as Activity

Time = Literal["independent", "recurrent"]

WIDTHS = (1, 2, 4, 4)
STRIDES = (2, 2, 2, 1)
PADDED_TO = 32
MAX_WIDTH = 512
MAX_NEURONS = 1 << 27  # in the first block; a 1280×720 sensor at the paper's width has 15 million
CALIBRATION_FRAMES = 128


class FrontEnd(nn.Module):
    """Four blocks of `width` × (1, 2, 4, 4) channels with seeded filters. Call `calibrate` first.

    Args:
        time: "independent" gives each of a frame's ten bins one step from rest, as the published
            detector does. "recurrent" carries the voltage from bin to bin.
    """

    def __init__(self, width: int = 64, *, time: Time = "independent", seed: int = 0) -> None:
        super().__init__()
        if not isinstance(width, int | np.integer) or not 1 <= width <= MAX_WIDTH:
            raise InputError(f"the host's width is {width}; use 1 to {MAX_WIDTH} channels")
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise InputError(f"the seed is {seed}; use a whole number from 0")
        width = int(width)
        if time not in ("independent", "recurrent"):
            raise InputError(f"time is {time!r}; use 'independent' or 'recurrent'")
        self.width, self.time = width, time
        self.origin = f"untrained, seed {seed}"
        channels = [2, *(width * factor for factor in WIDTHS)]
        with torch.random.fork_rng(devices=[]):
            self.blocks: Any = nn.ModuleList(
                ConvBlock(channels[index], channels[index + 1], stride, bias=index == 3)
                for index, stride in enumerate(STRIDES)
            )
        rng = np.random.default_rng(seed)  # Its draws are the same on every machine.
        with torch.no_grad():
            for block, inputs in zip(self.blocks, channels, strict=False):
                for values in block.get_submodule("conv").parameters():
                    bound = 1 / math.sqrt(9 * inputs)
                    values.copy_(torch.from_numpy(rng.uniform(-bound, bound, values.shape)))
        self.eval()

    @property
    def description(self) -> str:
        return f"the paper's front end at width {self.width}, {self.time} bins, {self.origin}"

    def valid(self, height: int, width: int) -> list[Size]:
        """The part of each block's maps that the padding did not add."""
        return [(-(-height // step), -(-width // step)) for step in accumulate(STRIDES, mul)]

    def shapes(self, frame: Frames) -> list[tuple[int, ...]]:
        """Those of `membranes(frame)`, which this does not compute."""
        sizes = self.valid(*self._checked_size(frame[None]))
        return [(STEPS, self.width * n, *size) for n, size in zip(WIDTHS, sizes, strict=True)]

    def calibrate(self, clean: Source | Sequence[Source]) -> Self:
        """Set each norm's mean and variance from up to 128 evenly spaced clean frames."""
        return self.set_norms(evenly_spaced_frames(find_recordings(clean), CALIBRATION_FRAMES))

    def set_norms(self, frames: Frames) -> Self:
        """`calibrate` on all of these frames `[n, 20, H, W]`, which are not copied.

        This runs on the CPU, so that the same frames give the same host on any device.
        """
        if not frames.any():
            raise InputError("the calibration frames hold no events; give recordings with activity")
        folded: list[FoldedBlock] = []
        size, valid = self._padded_size(frames), self.valid(*frames.shape[2:])
        for block in self.blocks:
            block.calibrate(features_of([*folded, block.probe(size)], frames, valid)[0])
            folded.append(block.folded(FoldedBlock, self.time == "recurrent", size))
            size = folded[-1].size
        return self

    def forward(self, counts: Tensor) -> Tensor:
        """The last block's spikes `[T, B, C, h, w]` for event counts `[T, B, 2, H, W]`."""
        *_, last = self._activity(counts)
        return last.spikes

    def membranes(self, frame: Frames) -> list[Tensor]:
        """Each block's membranes `[T, C, h, w]` after reset, for one frame `[20, H, W]`."""
        return [layer.membranes[:, 0] for layer in self._activity_in(frame)]

    def features(self, frames: Frames) -> Features:
        """The features of frames `[n, 20, H, W]`."""
        return self.sampled_features(frames, ())[0]

    def sampled_features(
        self, frames: Frames, grids: Sequence[SampledLayer]
    ) -> tuple[Features, Floats]:
        """`features`, and from the same pass Efficient MDD's samples `[n, values]`."""
        size, weight = self._checked_size(frames), self.blocks[0].conv.weight
        if not choice.fusable(weight, weight):
            parts, rows = zip(*(self._plain_features(each, grids) for each in frames), strict=True)
            return Features.join(parts), np.stack(rows)
        valid = self.valid(*frames.shape[2:])
        if choice.takes_triton(weight):
            from gen1c_mdd.hosts import tiled
            from gen1c_mdd.kernels.cuda.block import TiledBlock

            blocks = self._folded(TiledBlock, size, weight.device)
            return tiled.features_of(blocks, frames, valid, grids)
        return features_of(self._folded(FoldedBlock, size), frames, valid, grids)

    def fingerprint(self) -> str:
        digest = hashlib.sha256(
            json.dumps([self.width, self.time, self._fixed_settings()]).encode()
        )
        for block in self.blocks:
            for values in block.arrays().values():
                digest.update(values.tobytes())
        return digest.hexdigest()

    def is_standard(self) -> bool:
        """Whether `width`, `time` and the weights are all that it takes to build this again."""
        return self._fixed_settings() == FrontEnd(1)._fixed_settings()

    def _fixed_settings(self) -> list[tuple[Any, ...]]:
        return [block.fixed_settings() for block in self.blocks]

    def _folded(self, form: Callable[..., Any], size: Size, *more: object) -> list[Any]:
        folded = []
        for block in self.blocks:
            folded.append(block.folded(form, self.time == "recurrent", size, *more))
            size = folded[-1].size
        return folded

    def _plain_features(
        self, frame: Frames, grids: Sequence[SampledLayer]
    ) -> tuple[Features, Floats]:
        layers = self._activity_in(frame)
        membranes = [layer.membranes[:, 0] for layer in layers]
        rates = [layer.spikes.mean((0, 1, 3, 4)) for layer in layers]
        features = frame_features(membranes, self.valid(*frame.shape[1:]), rates)
        return features, gather(membranes, grids)

    @torch.no_grad()
    def _activity_in(self, frame: Frames) -> list[Activity]:
        self._checked_size(frame[None])
        counts = torch.tensor(np.ascontiguousarray(frame)).to(self.blocks[0].conv.weight)
        with without_tf32():
            return list(self._activity(counts.unflatten(0, (2, 1, STEPS)).permute(2, 1, 0, 3, 4)))

    def _activity(self, counts: Tensor) -> Iterator[Activity]:
        if counts.ndim != 5 or counts.shape[2] != 2:
            raise InputError(
                f"the counts have the shape {list(counts.shape)}; pass [T, B, 2, H, W]"
            )
        height, width = counts.shape[3:]
        counts = counts.to(self.blocks[0].conv.weight.dtype)
        spikes = functional.pad(counts, (0, -width % PADDED_TO, 0, -height % PADDED_TO))
        for block in self.blocks:
            currents = block.currents(spikes.flatten(0, 1)).unflatten(0, counts.shape[:2])
            if self.time == "recurrent":
                activity = block.neuron.record(currents)
            else:
                one_step = block.neuron.record(currents[None])
                activity = Activity(one_step.spikes[0], one_step.membranes[0], one_step.voltage)
            yield activity
            spikes = activity.spikes

    def _checked_size(self, frames: Frames) -> Size:
        if not all(block.is_calibrated() for block in self.blocks):
            raise InputError("the host's norms are not set; call calibrate(clean_frames) first")
        if (
            frames.dtype != np.uint8
            or frames.ndim != 4
            or frames.shape[1] != 2 * STEPS
            or not frames.size
        ):
            raise InputError(
                f"the frames are {frames.dtype} {list(frames.shape)}; pass uint8 [N, 20, H, W]"
            )
        return self._padded_size(frames)

    def _padded_size(self, frames: Frames) -> Size:
        # The kernels check no bounds, and know only this geometry.
        channels = [2, *(self.width * factor for factor in WIDTHS)]
        expected = [
            ((out, into, 3, 3), (stride, stride), (1, 1), (1, 1), "zeros")
            for (into, out), stride in zip(pairwise(channels), STRIDES, strict=True)
        ]
        if [block.geometry() for block in self.blocks] != expected:
            raise InputError(
                "the front end's convolutions were changed; use Tap(front_end) as the host"
            )
        height, width = (side + -side % PADDED_TO for side in frames.shape[2:])
        if height * width // 4 * max(self.width, 16) > MAX_NEURONS:
            raise InputError(
                f"frames of {frames.shape[3]}×{frames.shape[2]} at width {self.width} need over "
                f"{MAX_NEURONS:,} neurons in one layer; downsample them, or narrow the host"
            )
        return height, width
