"""Edges sorted by their target, which is the order that the kernels read."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
import torch
from scipy.sparse import csc_array
from torch import Tensor

from snncore.checks import is_eager
from snncore.errors import InputError

MAX_NODES = 2**31 - 1


@dataclass(frozen=True, eq=False)
class Adjacency:
    """Edges from `source` to `target`. Layers take one in place of `edge_index`, and skip a sort.

    Attributes:
        source: int32 `[E]`.
        pointers: int64 `[targets + 1]`: where each target's edges start.
        sources: How many nodes can send. A matrix of features has one for each column.
    """

    source: Tensor
    pointers: Tensor
    sources: int

    @classmethod
    def of(cls, edge_index: Tensor, num_nodes: int) -> tuple["Adjacency", Tensor]:
        """The adjacency, and for each of its edges the column of `edge_index` that it was."""
        check_edges(edge_index, num_nodes)
        source, target = edge_index.int()
        by_source, _ = _grouped(source, num_nodes)
        by_target, pointers = _grouped(target.index_select(0, by_source), num_nodes)
        order = by_source.index_select(0, by_target).long()
        return cls(source.index_select(0, order).int(), pointers, num_nodes), order

    def __len__(self) -> int:
        return self.source.shape[0]

    @property
    def targets(self) -> int:
        return self.pointers.shape[0] - 1

    @cached_property
    def target(self) -> Tensor:
        return torch.repeat_interleave(self.pointers.diff().int(), output_size=len(self))

    @cached_property
    def is_loop(self) -> Tensor:
        return self.source == self.target

    @property
    def edge_index(self) -> Tensor:
        return torch.stack([self.source, self.target]).long()

    @cached_property
    def reversed(self) -> tuple["Adjacency", Tensor]:
        """The same edges turned round, and for each of those its position here."""
        order, pointers = _grouped(self.source, self.sources)
        return Adjacency(self.target.index_select(0, order), pointers, self.targets), order

    def rows(self, targets: Tensor) -> tuple["Adjacency", Tensor]:
        """The edges into these targets, numbered anew, and each one's position here."""
        starts = self.pointers[targets]
        counts = self.pointers[targets + 1] - starts
        pointers = torch.nn.functional.pad(counts.cumsum(0), (1, 0))
        chosen = (starts - pointers[:-1]).repeat_interleave(counts)
        chosen += torch.arange(len(chosen), device=chosen.device)
        return Adjacency(self.source[chosen], pointers, self.sources), chosen

    def among(self, nodes: Tensor) -> tuple["Adjacency", Tensor]:
        """The edges with both ends in `nodes`, numbered anew, and each one's position here."""
        into, chosen = self.rows(nodes)
        number = into.source.new_full((self.sources,), -1)
        number[nodes] = torch.arange(len(nodes), dtype=number.dtype, device=number.device)
        source = number[into.source]
        kept = source >= 0
        pointers = _pointers(into.target[kept], len(nodes))
        return Adjacency(source[kept], pointers, len(nodes)), chosen[kept]

    def only(self, kept: Tensor) -> tuple["Adjacency", Tensor]:
        """The edges that are True in `kept`, and each one's position here."""
        chosen = kept.nonzero()[:, 0]
        pointers = torch.searchsorted(chosen, self.pointers)
        return Adjacency(self.source[chosen], pointers, self.sources), chosen

    def to(self, device: torch.device) -> "Adjacency":
        if device == self.source.device:
            return self
        return Adjacency(self.source.to(device), self.pointers.to(device), self.sources)


Edges: TypeAlias = Tensor | Adjacency


def sorted_edges(edges: Edges, weight: Tensor | None, like: Tensor) -> tuple[Adjacency, Tensor]:
    """The edges among the nodes of `like` `[..., N, D]`, and their weights in the same order."""
    order = None
    if not isinstance(edges, Adjacency):
        edges, order = Adjacency.of(edges, like.shape[-2])
    if not edges.sources == edges.targets == like.shape[-2]:
        raise InputError(
            f"the edges are among {edges.targets:,} nodes, and the values of {like.shape[-2]:,}"
        )
    if weight is None:
        return edges, like.new_ones(len(edges))
    if weight.shape != (len(edges),):
        raise InputError(
            f"edge_weight has the shape {list(weight.shape)} for {len(edges):,} edges; "
            "give one weight for each column of edge_index"
        )
    return edges, (weight if order is None else weight[order]).to(like.dtype)


def check_edges(edge_index: Tensor, num_nodes: int) -> None:
    if edge_index.ndim != 2 or len(edge_index) != 2 or edge_index.is_floating_point():
        raise InputError(
            f"edge_index is {edge_index.dtype} {list(edge_index.shape)}; give whole numbers [2, E]"
        )
    if num_nodes > MAX_NODES:
        raise InputError(f"the graph has {num_nodes:,} nodes, and the limit is {MAX_NODES:,}")
    if edge_index.numel():
        least, most = map(int, edge_index.aminmax())
        if least < 0 or most >= num_nodes:
            raise InputError(
                f"edge_index names node {least if least < 0 else most}, but the nodes are 0 to "
                f"{num_nodes - 1}; number them from 0, and give features for all"
            )


def _grouped(nodes: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The order that sorts `nodes` stably, and where each node starts in it."""
    if not (nodes.is_cpu and is_eager(nodes)):
        return nodes.argsort(stable=True).int(), _pointers(nodes, count)
    # To transpose is a counting sort, which is several times as fast.
    length = len(nodes)
    columns = np.arange(length + 1, dtype=np.int32)
    rows = csc_array((np.ones(length, bool), nodes.numpy(), columns), (count, length)).tocsr()
    return torch.from_numpy(rows.indices).int(), torch.from_numpy(rows.indptr).long()


def _pointers(target: Tensor, count: int) -> Tensor:
    return torch.nn.functional.pad(torch.bincount(target, minlength=count).cumsum(0), (1, 0))
