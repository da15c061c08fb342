"""The candidate edges of A′, and the evidence on each."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array
from torch import Tensor

from ssel_gnn.features import Rows
from ssel_gnn.sparse.adjacency import Adjacency
from ssel_gnn.topology.neighbours import feature_neighbours
from ssel_gnn.topology.products import Indices, pair_products

NEIGHBOURS = 6
RANDOM_PAIRS = 20_000
ALIKE_QUANTILE = 0.9
MOST_LIKENESS = 3


class Candidates(NamedTuple):
    """Observed edges, feature neighbours and self-loops, in both directions. A pair may be two.

    Attributes:
        observed: `[E]`: the weight of an observed edge, else 0.
        neighbour: `[E]`: about 1 for feature neighbours, less if only one chose the other, else 0.
        evidence: `[2, E]`: the ends' likeness, and log(1 + the neighbours that they share).
        nearness: The mean cosine of all the graph's feature neighbours.
    """

    edges: Adjacency
    observed: Tensor
    neighbour: Tensor
    evidence: Tensor
    nearness: Tensor

    def among(self, nodes: Tensor) -> "Candidates":
        return self._part(*self.edges.among(nodes))

    def without_neighbours(self) -> "Candidates":
        return self._part(*self.edges.only((self.observed > 0) | self.edges.is_loop))

    def without_edges_at(self, nodes: Tensor) -> "Candidates":
        """With no observed edge at the `nodes` that are True."""
        touching = nodes[self.edges.source] | nodes[self.edges.target]
        return self._replace(observed=self.observed * ~touching)

    def to(self, device: torch.device) -> "Candidates":
        return Candidates._make(each.to(device) for each in self)

    def _part(self, edges: Adjacency, kept: Tensor) -> "Candidates":
        return Candidates(
            edges, self.observed[kept], self.neighbour[kept], self.evidence[:, kept], self.nearness
        )


def alike_cosine(rows: Rows) -> float:
    """What one random pair in ten reaches. Equal rows, such as missing ones, do not count."""
    first, second = np.random.default_rng(0).integers(rows.shape[0], size=(2, RANDOM_PAIRS))
    cosines = pair_products(rows, first, second)
    return max(float(np.quantile(cosines * (cosines < 0.9999), ALIKE_QUANTILE)), 0.01)


@dataclass(frozen=True, eq=False)
class Likeness:
    """The nodes' `similarity_rows` if they have features, whatever the edges are."""

    nodes: int
    rows: Rows | None
    alike: float

    def of(self, first: Indices, second: Indices) -> NDArray[np.float32]:
        """Each pair's cosine, in units of `alike`."""
        if self.rows is None:
            return np.zeros(len(first), np.float32)
        return (pair_products(self.rows, first, second) / self.alike).clip(0, MOST_LIKENESS)

    @cached_property
    def neighbours(self) -> tuple[coo_array, float]:
        """The weights of the feature neighbours, and their mean cosine."""
        if self.rows is None:
            return coo_array((self.nodes, self.nodes), dtype=np.float32), 1.0
        chosen = feature_neighbours(self.rows, NEIGHBOURS)
        nearness = float(chosen.data.mean()) if chosen.nnz else 1.0
        chosen.data /= 2 * nearness
        return (chosen + chosen.T).tocoo(), nearness


@dataclass(frozen=True, eq=False)
class Topology:
    """A graph's links, and how alike its nodes are."""

    links: csr_array
    likeness: Likeness

    def evidence(self, first: Indices, second: Indices) -> NDArray[np.float32]:
        """`[2, pairs]`: the ends' likeness, and log(1 + the neighbours that they share)."""
        shared = np.log1p(pair_products(self.links, first, second))
        return np.stack([self.likeness.of(first, second), shared], dtype=np.float32)

    def candidates(
        self, edge_index: Tensor | None = None, weight: Tensor | None = None
    ) -> Candidates:
        """The graph's own; or with other observed edges, whose `weight` may need a gradient."""
        if edge_index is None:
            edge_index = torch.from_numpy(np.stack(self.links.nonzero()))
        (neighbours, nearness), nodes = self.likeness.neighbours, self.links.shape[0]
        loops = torch.arange(nodes, dtype=torch.int32).expand(2, -1)
        parts = edge_index.int(), torch.from_numpy(np.stack(neighbours.coords)).int(), loops
        edges, order = Adjacency.of(torch.cat(parts, 1), nodes)
        given, added = edge_index.shape[1], neighbours.nnz + nodes

        def placed(values: Tensor, before: int, after: int) -> Tensor:
            return torch.nn.functional.pad(values, (before, after)).index_select(-1, order)

        evidence, seen = (
            np.zeros((2, len(edges)), np.float32),
            np.flatnonzero(order.numpy() < given),
        )
        evidence[:, seen] = self.evidence(edges.target.numpy()[seen], edges.source.numpy()[seen])
        return Candidates(
            edges,
            placed(torch.ones(given, dtype=torch.float32) if weight is None else weight, 0, added),
            placed(torch.from_numpy(neighbours.data), given, nodes),
            torch.from_numpy(evidence),
            torch.tensor(nearness, dtype=torch.float32),
        )
