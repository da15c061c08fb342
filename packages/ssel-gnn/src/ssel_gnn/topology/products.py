"""The products of chosen pairs of rows."""

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import issparse

from snncore.jit import kernel
from ssel_gnn.features import Rows
from ssel_gnn.sparse.adjacency import Adjacency
from ssel_gnn.sparse.ops import edge_dot

Indices = NDArray[np.integer]

HUB = 8  # times as long as its partner, from which a row is searched and not read whole


def pair_products(rows: Rows, first: Indices, second: Indices) -> NDArray[np.float32]:
    """`rows[first[k]] · rows[second[k]]` for each k. It is fastest if `first` is sorted."""
    products = np.empty(len(first), np.float32)
    if issparse(rows):
        rows.sort_indices()  # A pair's two directions then add up in the same order.
        ends = (np.asarray(each, np.int64) for each in (first, second))
        cells = rows.indptr.astype(np.int64), rows.indices.astype(np.int32, copy=False), rows.data
        _sparse_products(*cells, *ends, np.zeros(rows.shape[1], rows.dtype), products)
        return products
    values = torch.from_numpy(rows)
    edges, order = Adjacency.of(torch.from_numpy(np.stack([second, first])), len(values))
    products[order.numpy()] = edge_dot(edges, values, values).numpy()
    return products


@kernel
def _sparse_products(
    starts: Indices,
    columns: Indices,
    values: NDArray[np.float32],
    first: Indices,
    second: Indices,
    spread: NDArray[np.float32],
    products: NDArray[np.float32],
) -> None:
    """The row that `spread` holds densely stays there for as long as `first` repeats it."""
    held = range(0)
    for pair in range(len(first)):
        ours = range(starts[first[pair]], starts[first[pair] + 1])
        theirs = range(starts[second[pair]], starts[second[pair] + 1])
        total = 0.0
        if max(len(ours), len(theirs)) >= HUB * min(len(ours), len(theirs)):
            short, long = (ours, theirs) if len(ours) < len(theirs) else (theirs, ours)
            for cell in short:
                low, high = long.start, long.stop - 1
                while low < high:
                    middle = (low + high) // 2
                    low, high = (
                        (middle + 1, high) if columns[middle] < columns[cell] else (low, middle)
                    )
                if columns[low] == columns[cell]:
                    total += values[cell] * values[low]
        else:
            if ours.stop != held.stop:
                for cell in held:
                    spread[columns[cell]] = 0
                for cell in ours:
                    spread[columns[cell]] = values[cell]
                held = ours
            for cell in theirs:
                total += values[cell] * spread[columns[cell]]
        products[pair] = total
