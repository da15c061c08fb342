"""What a trained model says about a graph's edges."""

from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import coo_array
from torch import Tensor

from ssel_gnn.model import SSEL
from ssel_gnn.topology.evidence import Candidates, Topology
from ssel_gnn.topology.products import pair_products

LEAST_AGREEMENT = 0.05


class RefinedGraph(NamedTuple):
    """Each pair that messages cross, once. `observed` is False for an added feature neighbour."""

    edge_index: Tensor
    weight: Tensor
    observed: Tensor


@torch.no_grad()
def refined_graph(model: SSEL, graph: Candidates) -> RefinedGraph:
    weight = model.edge_weight(graph)
    source, target = graph.edges.source, graph.edges.target
    kept = (source < target) & (weight > 0)
    # An observed pair may be feature neighbours too; the imaginary part marks it through the sum.
    marked = torch.complex(weight[kept], graph.observed[kept]).cpu().numpy()
    ends = tuple(each[kept].cpu().numpy() for each in (source, target))
    pairs = coo_array((marked, ends), (graph.edges.targets,) * 2).tocsr().tocoo()
    return RefinedGraph(
        torch.from_numpy(np.stack(pairs.coords)).long(),
        torch.tensor(pairs.data.real),
        torch.tensor(pairs.data.imag > 0),
    )


def suspicion(topology: Topology, shares: Tensor, edge_index: Tensor) -> Tensor:
    """High where the ends differ in class and features, and share no neighbour. Loops are lowest.

    `shares` `[N, classes]` is how likely each node is to be of each class.
    """
    first, second = np.sort(edge_index.numpy(), axis=0)  # Both directions then round alike.
    agreement = pair_products(shares.numpy(), first, second)
    scores = -np.log(agreement + LEAST_AGREEMENT) - topology.evidence(first, second).sum(0)
    scores[first == second] = scores.min(initial=0) - 1
    return torch.from_numpy(scores)
