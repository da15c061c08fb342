"""Running the front end on a CPU by adding up each spike's weights."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from gen1c_mdd.descriptors.features import Features
from gen1c_mdd.descriptors.summary import Floats, LayerSummary, Size
from gen1c_mdd.efficient.layout import SampledLayer
from gen1c_mdd.hosts.sampled import check_grids
from gen1c_mdd.kernels.block import MAX_GROUP, Block, own_bytes, run_block
from gen1c_mdd.kernels.maps import VECTOR_BYTES
from gen1c_mdd.kernels.results import Results, block_count, scratch
from gen1c_mdd.kernels.samples import SampleTargets, Sampling
from gen1c_mdd.kernels.spike_lists import STEPS, Listing, list_frame, list_spikes
from snncore.arithmetic import Dynamics
from snncore.kernels.cpu.lanes import LANES
from snncore.kernels.cpu.threads import thread_count

# Above this share of non-zero inputs, a dense convolution is faster.
DENSE_ABOVE = 0.7
FRAMES_PER_TASK = 16
MAX_MAP_BYTES = 4 << 20  # for one group: more would leave the cache between making and reading


class FoldedBlock:
    """A 3×3 convolution `[out, in, 3, 3]` with its norm folded in, and the neurons after it."""

    def __init__(
        self,
        weight: Floats,
        bias: Floats,
        stride: int,
        neurons: tuple[bool, float, Dynamics],
        input_size: Size,
    ) -> None:
        self.channels, self.in_channels = weight.shape[:2]
        self.stride, self.input_size = stride, input_size
        self.size = (input_size[0] // stride, input_size[1] // stride)
        self.blocks, self.pixels = block_count(self.channels), self.size[0] * self.size[1]
        most = max(1, MAX_MAP_BYTES // (2 * self.pixels * VECTOR_BYTES))
        self.group = max(n for n in (1, 2, MAX_GROUP) if self.blocks % n == 0 and n <= most)
        extra = self.blocks * LANES - self.channels
        self._weight = np.pad(weight, [(0, extra), (0, 0), (0, 0), (0, 0)])
        self._bias = np.pad(bias, (0, extra))
        grouped = self._weight.reshape(-1, self.group * LANES, self.in_channels, 9)
        self._packed = scratch(grouped.nbytes)  # Aligned, which NumPy's arrays are not.
        np.copyto(
            self._packed.numpy().view(np.float32).reshape(len(grouped), 9, self.in_channels, -1),
            grouped.transpose(0, 3, 2, 1),
        )
        recurrent, leak, dynamics = neurons
        self._weights = (self.group, self._packed.data_ptr(), self._bias.ctypes.data)
        self._neurons = (recurrent, leak, *dynamics[:4])

    def job(self, starts: int, entries: int, dense: int, masks: int, sampling: Sampling) -> Block:
        geometry = (*self.input_size, self.in_channels, self.stride)
        return Block._make(
            (*geometry, starts, entries, dense, *self._weights, masks, *sampling, *self._neurons)
        )

    def convolve(self, cells: NDArray[np.uint8]) -> Tensor:
        """Currents `[T, h, w, channels]` for a dense input `[T, H, W, in_channels]`."""
        maps = torch.from_numpy(cells).float().permute(0, 3, 1, 2)
        with torch.autocast("cpu", enabled=False):
            currents = torch.conv2d(maps, torch.from_numpy(self._weight), None, self.stride, 1)
        return currents.permute(0, 2, 3, 1).contiguous()


def features_of(
    blocks: Sequence[FoldedBlock],
    frames: NDArray[np.uint8],
    valid: Sequence[Size],
    grids: Sequence[SampledLayer] = (),
) -> tuple[Features, Floats]:
    """Threads take whole frames, or share a lone frame's channels. The results are the same."""
    neurons = len(frames) * blocks[0].pixels * blocks[0].channels * STEPS
    threads = thread_count(max(len(frames), blocks[0].blocks), neurons)
    check_grids([(STEPS, block.channels, *block.size) for block in blocks], grids)
    targets = SampleTargets(grids, [block.blocks for block in blocks])
    samples = np.empty((len(frames), sum(grid.values for grid in grids)), np.float32)
    if len(frames) == 1:
        return Features.of(_summaries(blocks, frames, valid, threads, targets, samples)), samples
    tasks = min(len(frames), threads * -(-len(frames) // (threads * FRAMES_PER_TASK)))
    with ThreadPoolExecutor(threads) as pool:
        parts = pool.map(
            lambda piece, rows: Features.of(_summaries(blocks, piece, valid, 1, targets, rows)),
            np.array_split(frames, tasks),
            np.array_split(samples, tasks),
        )
        return Features.join(list(parts)), samples


def _summaries(
    blocks: Sequence[FoldedBlock],
    frames: NDArray[np.uint8],
    valid: Sequence[Size],
    threads: int,
    targets: SampleTargets,
    samples: Floats,
) -> list[LayerSummary]:
    """Each block's summary of frames `[n, 20, H, W]`, with `threads` sharing each frame's work."""
    results = [
        Results(len(frames), b.channels, b.size, size, threads, own_bytes(b.group, b.pixels))
        for b, size in zip(blocks, valid, strict=False)
    ]
    cells = [STEPS * b.in_channels * b.input_size[0] * b.input_size[1] for b in blocks]
    padded = scratch(cells[0]).numpy().reshape(2 * STEPS, *blocks[0].input_size)
    padded[:, frames.shape[2] :] = padded[:, :, frames.shape[3] :] = 0
    # Of the room for entries, only the pages that get used take memory.
    entries = scratch(8 * (int(max(cells) * DENSE_ABOVE * 1.01) + 64))
    starts = scratch(4 * (padded[0].size + 2))
    masks = scratch(max(2 * LANES * b.blocks * b.pixels for b in blocks))
    lists = (starts.data_ptr(), entries.data_ptr())

    for index, frame in enumerate(frames):
        padded[:, : frame.shape[1], : frame.shape[2]] = frame
        activity = int(np.count_nonzero(frame)) / padded.size
        for depth, (block, result) in enumerate(zip(blocks, results, strict=True)):
            first, dense = depth == 0, None
            if activity <= DENSE_ABOVE:
                source = padded.ctypes.data if first else masks.data_ptr()
                listing = Listing(source, *block.input_size, block.in_channels, *lists)
                (list_frame if first else list_spikes)(listing, 0, 1, 1)
            elif first:
                dense = block.convolve(
                    padded.reshape(2, STEPS, *block.input_size).transpose(1, 2, 3, 0)
                )
            else:
                dense = block.convolve(_unpacked(masks, block))
            currents = 0 if dense is None else dense.data_ptr()
            job = block.job(*lists, currents, masks.data_ptr(), targets.of(depth, samples[index]))
            tasks = block.blocks // block.group
            run_block(result.layer(index), job, tasks, min(threads, tasks))
            activity = result.spike_rate(index)
    return [result.summary() for result in results]


def _unpacked(masks: Tensor, reader: FoldedBlock) -> NDArray[np.uint8]:
    """The spikes `[T, H, W, channels]` that `reader` takes in."""
    shape = (block_count(reader.in_channels), *reader.input_size, LANES)
    by_block = masks.numpy().view(np.uint16)[: np.prod(shape)].reshape(shape)
    by_pixel = np.concatenate(by_block, axis=2)[..., : reader.in_channels]
    return np.stack([(by_pixel & 1 << step).astype(bool) for step in range(STEPS)]).view(np.uint8)
