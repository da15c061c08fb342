"""Undirected edges as sorted whole numbers, `low * nodes + high`, whatever their order was."""

import copy
from typing import TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from snncore.errors import InputError
from ssel_gnn.graphs.fields import AnyGraph
from ssel_gnn.sparse.adjacency import check_edges

Pairs: TypeAlias = NDArray[np.int64]


def pairs_of(data: AnyGraph) -> Pairs:
    """Each linked pair once, without loops."""
    check_edges(data.edge_index, data.num_nodes)
    source, target = data.edge_index.cpu().long().numpy()
    pairs: Pairs = np.unique(pair(source, target, data.num_nodes)[source != target])
    return pairs


def pair(one: Pairs, other: Pairs, nodes: int) -> Pairs:
    pairs: Pairs = np.minimum(one, other) * nodes + np.maximum(one, other)
    return pairs


def both_ways(pairs: Pairs, nodes: int) -> Tensor:
    """An `edge_index` whose first half is the pairs in order, and whose second half turns them."""
    ends = torch.from_numpy(np.stack(np.divmod(pairs, nodes)))
    return torch.cat([ends, ends.flip(0)], dim=1)


def with_pairs(data: AnyGraph, pairs: Pairs) -> AnyGraph:
    """A copy with these edges, which shares all that describes the nodes."""
    changed = copy.copy(data)
    changed.num_nodes = data.num_nodes
    changed.edge_index = both_ways(np.sort(pairs), data.num_nodes)
    changed.edge_attr = changed.edge_weight = None
    return changed


def budget(pairs: Pairs, ratio: float) -> int:
    check_ratio(ratio)
    return round(ratio * len(pairs))


def check_ratio(ratio: float) -> None:
    if not 0 <= ratio <= 1:
        raise InputError(f"the attack's level is {ratio}; give a share from 0 to 1, such as 0.25")
