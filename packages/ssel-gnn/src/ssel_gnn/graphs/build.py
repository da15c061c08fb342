"""The one shape that every source's graph takes, and the limits on its size."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor

from snncore.errors import InputError
from ssel_gnn.graphs.fields import Fields

MASKS = ("train_mask", "val_mask", "test_mask")
LIMITS = {
    "nodes": 50_000_000,
    "edges": 500_000_000,
    "features": 1_000_000,
    "classes": 10_000,
    "bytes": 32 << 30,
}
SPARSE_BELOW = 0.1  # of entries that are not zero; a sparse one takes five times the room

Matrix = Any  # a NumPy array or a SciPy sparse array, [nodes, features]


def check_size(where: object, **counts: int) -> None:
    for kind, count in counts.items():
        if count > LIMITS[kind]:
            raise InputError(
                f"{where}: has {count:,} {kind}, over the limit of {LIMITS[kind]:,}; "
                "check the file, or use a part of the graph"
            )


def numbered(count: int) -> list[str]:
    """Names for nodes, classes or features that have only a position."""
    return list(map(str, range(count)))


def names_of(data: Fields, field_name: str) -> list[str] | None:
    if (names := getattr(data, field_name, None)) is None:
        return None
    return list(map(str, names.tolist() if hasattr(names, "tolist") else names))


def build_graph(
    nodes: int,
    ends: tuple[NDArray[Any], NDArray[Any]],
    features: Matrix | None,
    labels: NDArray[Any],
    masks: Mapping[str, NDArray[np.bool_]],
    *,
    node_ids: list[str] | None = None,
    class_names: list[str] | None = None,
    feature_names: list[str] | None = None,
) -> Fields:
    """The graph with each edge in both directions, sorted, and with no repeats or loops."""
    data = Fields(
        x=None if features is None else feature_tensor(features),
        edge_index=edge_index_of(undirected(*ends, nodes)),
        y=torch.from_numpy(labels.astype(np.int64)),
        num_nodes=nodes,
        **{name: torch.from_numpy(mask & (labels >= 0)) for name, mask in masks.items()},
    )
    data.node_ids = node_ids or numbered(nodes)
    data.class_names = class_names or numbered(int(labels.max(initial=-1)) + 1)
    data.feature_names = feature_names or numbered(0 if features is None else features.shape[1])
    return data


def undirected(source: NDArray[Any], target: NDArray[Any], nodes: int) -> sparse.csr_array:
    """True for both directions of each edge, without repeats or loops, whatever their order."""
    ends = source.astype(np.int32, copy=False), target.astype(np.int32, copy=False)
    given = sparse.csr_array((source != target, ends), (nodes, nodes))
    return given + given.T


def edge_index_of(links: sparse.csr_array) -> Tensor:
    return torch.from_numpy(np.stack(links.tocoo().coords, dtype=np.int64))


def mostly_zero(matrix: Matrix) -> bool:
    filled = matrix.nnz if sparse.issparse(matrix) else np.count_nonzero(matrix)
    return bool(filled < SPARSE_BELOW * matrix.shape[0] * matrix.shape[1])


def feature_tensor(matrix: Matrix) -> Tensor:
    """Float32 features: sparse COO if they are mostly zero, else dense."""
    if not mostly_zero(matrix):
        dense = matrix.toarray() if sparse.issparse(matrix) else matrix
        return torch.from_numpy(np.ascontiguousarray(dense, np.float32))
    rows = sparse.csr_array(matrix, dtype=np.float32)
    rows.sum_duplicates()
    entries = rows.tocoo()
    with torch.sparse.check_sparse_tensor_invariants(False):  # torch 2.11 warns without this.
        return torch.sparse_coo_tensor(
            torch.from_numpy(np.stack(entries.coords, dtype=np.int64)),
            torch.from_numpy(entries.data),
            entries.shape,
            is_coalesced=True,
        )
