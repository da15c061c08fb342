"""From a PyG `Data` to what the model takes. Its nodes and edges are checked here."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array, issparse
from torch import Tensor

from snncore.errors import InputError
from ssel_gnn.features import FeatureScale, Rows, as_rows
from ssel_gnn.graphs.build import names_of, undirected
from ssel_gnn.graphs.fields import AnyGraph, is_graph
from ssel_gnn.sparse.adjacency import check_edges
from ssel_gnn.sparse.matrix import Matrix, SparseRows
from ssel_gnn.topology.evidence import Candidates, Likeness, Topology, alike_cosine


@dataclass(frozen=True, eq=False)
class Reader:
    """How the training graph's nodes were described, so that later graphs are read alike.

    With no features, each training node has an input of its own, found by its id. A new node has
    none, and is judged by its neighbours.
    """

    scale: FeatureScale | None
    node_ids: list[str]
    alike: float
    _last: dict[tuple[bytes, bytes], "Graph"] = field(default_factory=dict, repr=False)

    @classmethod
    def fit(cls, data: AnyGraph) -> "Reader":
        rows = _feature_rows(data)
        if rows is None or not (scale := FeatureScale.fit(rows)).weight.any():  # All are constant.
            return cls(None, _node_ids(data), 1.0)
        return cls(scale, [], alike_cosine(scale.for_comparing(rows)))

    @property
    def channels(self) -> int:
        return len(self.node_ids if self.scale is None else self.scale.weight)

    def read(self, data: AnyGraph) -> "Graph":
        """The last graph is kept by its content, and its features' neighbours for other edges."""
        links, rows = _links(data), self._rows(data)
        key = _digest(rows), _digest(links)
        if (graph := self._last.get(key)) is None:
            nodes = next((last.nodes for old, last in self._last.items() if old[0] == key[0]), None)
            self._last.clear()
            graph = self._last[key] = Graph(nodes or self._nodes(rows), links)
        return graph

    # Tensors that are made in inference mode could not serve a later gradient.
    @torch.inference_mode(False)
    def _nodes(self, rows: Rows) -> "Nodes":
        compared = None if self.scale is None else self.scale.for_comparing(rows)
        rows = rows if self.scale is None else self.scale.for_network(rows)
        x = SparseRows.of(rows) if issparse(rows) else torch.from_numpy(rows)
        return Nodes(x, self.channels, Likeness(rows.shape[0], compared, self.alike))

    def _rows(self, data: AnyGraph) -> Rows:
        if self.scale is None:
            number = {name: index for index, name in enumerate(self.node_ids)}
            columns = np.array([number.get(name, -1) for name in _node_ids(data)])
            if not len(known := np.flatnonzero(columns >= 0)):
                raise InputError(
                    "no node of this graph was in the training graph, and the model knows nodes "
                    "only by their ids; keep the ids, or train with features"
                )
            ones = np.ones(len(known), np.float32), (known, columns[known])
            return csr_array(ones, (len(columns), self.channels))
        if (rows := _feature_rows(data)) is None:
            raise InputError(f"the graph has no features; give the {self.channels:,} of training")
        if rows.shape[1] != self.channels:
            raise InputError(
                f"the graph has {rows.shape[1]:,} features, and the model was trained on "
                f"{self.channels:,}; give the same columns in the same order"
            )
        return csr_array(rows) if self.scale.counts else rows


class Nodes(NamedTuple):
    """What follows from the features alone."""

    x: Matrix
    channels: int
    likeness: Likeness


@dataclass(frozen=True, eq=False)
class Graph:
    nodes: Nodes
    links: csr_array

    @property
    def x(self) -> Matrix:
        return self.nodes.x

    @property
    def topology(self) -> Topology:
        return Topology(self.links, self.nodes.likeness)

    @cached_property
    @torch.inference_mode(False)
    @torch.autocast("cpu", enabled=False)
    def candidates(self) -> Candidates:
        return self.topology.candidates()


def node_count(data: AnyGraph) -> int:
    if not is_graph(data):
        raise InputError(f"the graph is a {type(data).__name__}; give a torch_geometric Data")
    # PyG would guess from the edges, and miss isolated nodes.
    sized = [each for each in (data.x, data.y) if isinstance(each, Tensor) and each.ndim]
    if not (nodes := len(sized[0]) if sized and "num_nodes" not in data else data.num_nodes):
        raise InputError("the graph has no nodes; set its num_nodes")
    return int(nodes)


def edges_of(data: AnyGraph) -> Tensor:
    if not isinstance(data.edge_index, Tensor):
        raise InputError("the graph has no edge_index; give a tensor [2, E], which may be empty")
    return data.edge_index.detach().cpu().as_subclass(Tensor)


def _digest(rows: Rows) -> bytes:
    digest = hashlib.sha256(repr(rows.shape).encode())
    for part in (rows.indptr, rows.indices, rows.data) if issparse(rows) else (rows,):
        digest.update(np.ascontiguousarray(part).data)
    return digest.digest()


def _links(data: AnyGraph) -> csr_array:
    edge_index, nodes = edges_of(data), node_count(data)
    check_edges(edge_index, nodes)
    source, target = edge_index.numpy()
    return undirected(source, target, nodes).astype(np.float32)


def _feature_rows(data: AnyGraph) -> Rows | None:
    nodes = node_count(data)
    if data.x is None or not (rows := as_rows(data.x)).shape[1]:
        return None
    if rows.shape[0] != nodes:
        raise InputError(f"x has {rows.shape[0]:,} rows for {nodes:,} nodes; give one for each")
    return rows


def _node_ids(data: AnyGraph) -> list[str]:
    nodes, ids = node_count(data), names_of(data, "node_ids")
    if ids is not None and len(ids) != nodes:
        raise InputError(f"there are {len(ids):,} node_ids for {nodes:,} nodes; give one for each")
    return ids or list(map(str, range(nodes)))
