"""Noise in the features. The edges stay as they are."""

import copy
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor

from snncore.errors import InputError
from ssel_gnn.attacks.pairs import check_ratio
from ssel_gnn.baselines.inputs import compact_rows
from ssel_gnn.graphs.fields import AnyGraph

MAX_DENSE_ENTRIES = 1 << 29  # 2 GiB


def gaussian_noise(data: AnyGraph, ratio: float, rng: np.random.Generator) -> AnyGraph:
    """Add to each entry noise whose standard deviation is `ratio` times that of its feature."""
    x = _dense(data, ratio)
    noise = rng.standard_normal(x.shape, dtype=np.float32)
    noise *= ratio * x.std(axis=0)
    x += noise
    return _with_features(data, torch.from_numpy(x))


def salt_and_pepper(data: AnyGraph, ratio: float, rng: np.random.Generator) -> AnyGraph:
    """With probability `ratio`, an entry becomes its feature's largest or its smallest value."""
    x = _dense(data, ratio)
    least, most = x.min(axis=0), x.max(axis=0)
    draw = rng.random(x.shape, dtype=np.float32)
    np.copyto(x, least, where=draw < ratio)
    np.copyto(x, most, where=draw < ratio / 2)
    return _with_features(data, torch.from_numpy(x))


def sparse_salt_and_pepper(data: AnyGraph, ratio: float, rng: np.random.Generator) -> AnyGraph:
    """Salt and pepper that keeps the density.

    With probability `ratio`, a non-zero value leaves its entry (pepper) for one that is drawn
    evenly from all that are then empty (salt).
    """
    rows = sparse.coo_array(_rows(data, ratio))
    (nodes, width), moves = rows.shape, rng.random(rows.nnz) < ratio
    places = rows.row.astype(np.int64) * width + rows.col
    drawn = rng.choice(nodes * width, rows.nnz, replace=False)
    places[moves] = drawn[~np.isin(drawn, places[~moves])][: moves.sum()]
    indices = torch.from_numpy(np.stack(np.divmod(places, width)))
    with torch.sparse.check_sparse_tensor_invariants(False):
        x = torch.sparse_coo_tensor(indices, torch.from_numpy(rows.data), rows.shape).coalesce()
    return _with_features(data, x.to_dense() if data.x.layout == torch.strided else x)


def fits_densely(data: AnyGraph) -> bool:
    return bool(data.x.shape.numel() <= MAX_DENSE_ENTRIES)


def _rows(data: AnyGraph, ratio: float) -> Any:
    check_ratio(ratio)
    if data.x is None:
        raise InputError("the graph has no features to add noise to; choose an attack on edges")
    return compact_rows(data.x)


def _dense(data: AnyGraph, ratio: float) -> NDArray[np.float32]:
    rows = _rows(data, ratio)
    if not fits_densely(data):
        raise InputError(
            f"this noise fills all {data.x.shape.numel():,} feature entries, and the limit is "
            f"{MAX_DENSE_ENTRIES:,}; use the salt and pepper that keeps the density"
        )
    dense: NDArray[np.float32] = rows.toarray() if sparse.issparse(rows) else rows.copy()
    return dense


def _with_features(data: AnyGraph, x: Tensor) -> AnyGraph:
    changed = copy.copy(data)
    changed.x = x
    return changed
