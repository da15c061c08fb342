"""PyG's PRBCD (Geisler et al. 2021), which follows the gradient of the model that it attacks."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ssel_gnn.attacks.guessing import guess_labels
from ssel_gnn.attacks.pairs import both_ways, budget, pairs_of, with_pairs
from ssel_gnn.graphs.fields import AnyGraph, Fields

STEPS = 40
PAIRS_PER_CHANGE = 40  # in the block of pairs that is searched at a time
LEARNING_RATE = 500.0


def prbcd(
    data: AnyGraph,
    ratio: float,
    rng: np.random.Generator,
    victims: Tensor,
    model: nn.Module,
    steps: int = STEPS,
) -> AnyGraph:
    """Change up to `ratio` times the edges, so that the victims' predictions change.

    Args:
        data: The attacker knows the labels in `data.y`, and guesses those that are -1.
        victims: A mask of nodes.
        model: A fitted classifier's `differentiable(data)`.
    """
    from ssel_gnn.attacks.block_search import BlockSearch  # PyG is slow to import.

    pairs, nodes = pairs_of(data), data.num_nodes
    changes = budget(pairs, ratio)
    edge_index, target = both_ways(pairs, nodes), _OnEdges(model, data.x).eval()
    only_counts_nodes = torch.empty(nodes, 0)
    with torch.no_grad():
        predicted = target(only_counts_nodes, edge_index).argmax(dim=1)
    # To change a prediction that is already wrong would waste edges, and might put it right.
    labels = torch.from_numpy(guess_labels(data)[0])
    aimed_at = (victims & (predicted == labels)).nonzero()[:, 0]
    if not changes or not len(aimed_at):
        return with_pairs(data, pairs)
    attack = BlockSearch(target, **search_settings(changes, steps))
    with torch.random.fork_rng(devices=[]):  # It draws from torch's own generator.
        torch.default_generator.manual_seed(int(rng.integers(1 << 62)))
        attacked, _ = attack.attack(only_counts_nodes, edge_index, labels, changes, aimed_at)
    return with_pairs(data, pairs_of(Fields(edge_index=attacked, num_nodes=nodes)))


def search_settings(changes: int, steps: int) -> dict[str, Any]:
    return {
        "block_size": changes * PAIRS_PER_CHANGE,
        "epochs": steps,
        "epochs_resampling": steps - steps // 5,
        "loss": "tanh_margin",
        "lr": LEARNING_RATE,
        "log": False,
    }


class _OnEdges(nn.Module):
    """Holds the features, since PRBCD cannot hand on `None`."""

    def __init__(self, model: nn.Module, x: Tensor | None) -> None:
        super().__init__()
        self.model, self.x = model, x

    def forward(self, _: Tensor, edge_index: Tensor, edge_weight: Tensor | None = None) -> Tensor:
        logits: Tensor = self.model(self.x, edge_index, edge_weight)
        return logits.cpu()
