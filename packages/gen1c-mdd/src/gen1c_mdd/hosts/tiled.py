"""Running the front end on a GPU, many frames at once."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from gen1c_mdd.descriptors.features import Features
from gen1c_mdd.descriptors.summary import Floats, LayerSummary, Size
from gen1c_mdd.efficient.layout import SampledLayer
from gen1c_mdd.hosts.sampled import check_grids, grid_samples
from gen1c_mdd.kernels.cuda.block import TiledBlock
from gen1c_mdd.kernels.cuda.membranes import fetch, summary_tensors
from gen1c_mdd.kernels.spike_lists import STEPS

BATCH_NEURONS = 1 << 28  # in the first block, over all steps: about 2.5 GB in all
MAX_BATCH = 1024


def features_of(
    blocks: Sequence[TiledBlock],
    frames: NDArray[np.uint8],
    valid: Sequence[Size],
    grids: Sequence[SampledLayer] = (),
) -> tuple[Features, Floats]:
    shapes = [(STEPS, block.channels, *block.size) for block in blocks]
    check_grids(shapes, grids)
    batch = min(max(1, BATCH_NEURONS // int(np.prod(shapes[0]))), MAX_BATCH)
    pieces = np.array_split(frames, -(-len(frames) // batch))
    parts, samples = zip(*(_run(blocks, piece, valid, grids) for piece in pieces), strict=True)
    return Features.join(parts), np.concatenate(samples)


def _run(
    blocks: Sequence[TiledBlock],
    frames: NDArray[np.uint8],
    valid: Sequence[Size],
    grids: Sequence[SampledLayer],
) -> tuple[Features, Floats]:
    spikes = _sent(frames, blocks[0].device).unflatten(1, (2, STEPS)).transpose(1, 2)
    summaries, samples = [], {}
    for depth, (block, size) in enumerate(zip(blocks, valid, strict=True)):
        membranes, spikes = block(spikes)
        rates = spikes.mean((1, 3, 4), dtype=torch.float32)
        summaries.append(fetch([*summary_tensors(membranes, size), rates]))
        for grid in grids:
            if grid.host_layer == depth:
                samples[depth] = fetch([grid_samples(membranes, grid)])
        del membranes
    # The CPU sorts the first layer's maps while the GPU is at the later layers.
    features = Features.of(LayerSummary(*arrays()) for arrays in summaries)
    columns = [samples[grid.host_layer]()[0] for grid in grids]
    return features, np.hstack([np.empty((len(frames), 0), np.float32), *columns])


def _sent(frames: NDArray[np.uint8], device: torch.device) -> Tensor:
    staged = torch.empty(frames.shape, dtype=torch.uint8, pin_memory=device.type == "cuda")
    np.copyto(staged.numpy(), frames)
    return staged.to(device, non_blocking=True)
