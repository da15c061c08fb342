"""The Dirichlet energy (Eq. 28) of the signal on a plastic model's graphs."""

import torch
from torch import Tensor

from morphsnn.model import ModelConfig, Trace
from morphsnn.model.graph import diffused_shares, dirichlet_energy, prune


def dirichlet_energies(trace: Trace, config: ModelConfig) -> Tensor:
    """[B, 2]: before diffusion and after it, per value of a node's map, over steps and stages.

    Each row of the signal is the source's output times that node's share. So its energy is the
    energy of the shares, times the square of that output, and no map has to be diffused.
    """
    energies = []
    for stage in trace.stages:
        assert stage.graphs is not None
        # The energy of a smooth signal is a small difference, which float32 would lose.
        graphs = prune(stage.graphs.cpu(), config.top_k).double()
        after = diffused_shares(graphs, config.diffusion_steps, config.symmetric)
        before = torch.zeros_like(after)
        before[..., 0, :] = 1
        power = stage.signal.square().mean((2, 3, 4)).cpu()
        energies.append(dirichlet_energy(graphs, torch.stack([before, after])) * power)
    return torch.stack(energies).mean((0, 2)).T
