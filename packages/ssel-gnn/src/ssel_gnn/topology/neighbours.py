"""Each node's nearest neighbours by features, in memory linear in the nodes."""

import math
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse
from torch import Tensor

from ssel_gnn.features import Rows
from ssel_gnn.sparse.matrix import SparseRows
from ssel_gnn.topology.products import pair_products

EXACT_UP_TO = 25_000
BLOCK = 64  # nodes that are compared with all others at a time
DENSE_FROM = 0.4  # of entries that are not zero, as in counts under noise
GROUP = 32  # rows that one maximum stands for
SKETCH_WIDTH = 128
CELLS_SEARCHED = 4
JITTER = 0.02
SHORTLIST = 4  # times the neighbours wanted, which the exact cosine then ranks


def feature_neighbours(rows: Rows, count: int) -> csr_array:
    """`[N, N]`: each row holds the cosines of up to `count` other nodes that are most like it."""
    nodes = rows.shape[0]
    count = min(count, nodes - 1)
    if count < 1:
        return csr_array((nodes, nodes), dtype=np.float32)
    cosines, others = (_exact if nodes <= EXACT_UP_TO else _approximate)(rows, count)
    found = cosines > 1e-5
    return csr_array((cosines[found], (found.nonzero()[0], others[found])), (nodes, nodes))


def _exact(rows: Rows, count: int) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    if issparse(rows) and rows.nnz > DENSE_FROM * math.prod(rows.shape):
        rows = rows.toarray()
    sparse = issparse(rows)
    everyone = SparseRows.of(rows) if sparse else torch.from_numpy(rows)
    best, nodes = [], rows.shape[0]
    # Ties would otherwise all go to the first few of many equal nodes, and make hubs of them.
    ties = torch.from_numpy(np.random.default_rng(0).random((2 * nodes, BLOCK), np.float32)) * 1e-6
    for start in range(0, rows.shape[0], BLOCK):
        block = rows[start : start + BLOCK]
        cosines = everyone @ torch.from_numpy(block.T.toarray("C") if sparse else block.T)
        cosines += ties[start : start + nodes, : cosines.shape[1]]
        cosines.diagonal(-start).fill_(-1)
        best.append(_largest(cosines, count))
    values, indices = (torch.cat(column).numpy() for column in zip(*best, strict=True))
    return values, indices


def _largest(values: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Each column's `topk`. It lies in the groups with the largest maxima, which come cheap."""
    if (groups := len(values) // GROUP) <= count:
        return values.T.topk(count)
    maxima = values[: groups * GROUP].view(groups, GROUP, -1).amax(1)
    rows = (maxima.T.topk(count).indices[..., None] * GROUP + torch.arange(GROUP)).flatten(1)
    rows = torch.cat([rows, torch.arange(groups * GROUP, len(values)).expand(len(rows), -1)], 1)
    largest, places = values.T.gather(1, rows).topk(count)
    return largest, rows.gather(1, places)


def _approximate(rows: Rows, count: int) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    """An inverted file of about √N cells. Wide or sparse rows are searched through a sketch."""
    import faiss

    nodes, sketch, listed = rows.shape[0], rows, count + 1
    if rows.shape[1] > SKETCH_WIDTH:
        from sklearn.decomposition import TruncatedSVD

        sample = rows[:: max(1, nodes // EXACT_UP_TO)]
        sketch = TruncatedSVD(SKETCH_WIDTH, n_iter=2, random_state=0).fit(sample).transform(rows)
        listed *= SHORTLIST
    sketch = np.array(sketch.toarray() if issparse(sketch) else sketch, np.float32, order="C")
    faiss.normalize_L2(sketch)
    cells = 2 * math.isqrt(nodes)
    index: Any = faiss.index_factory(
        sketch.shape[1], f"IVF{cells},Flat", faiss.METRIC_INNER_PRODUCT
    )
    index.cp.max_points_per_centroid, index.cp.min_points_per_centroid = 40, 1
    index.nprobe = CELLS_SEARCHED
    # Nodes with no features are like no other, and would crowd one cell.
    searchable = np.flatnonzero(sketch.any(1))
    others = np.full((nodes, listed), -1)
    if len(searchable) >= cells:
        sketch = sketch[searchable]
        # A little noise spreads equal rows over cells, which would else be searched in n² time.
        sketch += (
            np.random.default_rng(0).random(sketch.shape, np.float32)
            * JITTER
            / sketch.shape[1] ** 0.5
        )
        faiss.normalize_L2(sketch)
        index.train(sketch)
        index.add_with_ids(sketch, searchable)
        # In the order of their cells, queries find what they read in the cache.
        order = index.quantizer.assign(sketch, 1)[:, 0].argsort(stable=True)
        others[searchable[order]] = index.search(sketch[order], listed)[1]
    own = np.arange(nodes)[:, None]
    others = np.where(others < 0, own, others)
    cosines = pair_products(rows, own.repeat(listed), others.ravel()).reshape(nodes, listed)
    cosines[others == own] = -1
    values, places = torch.from_numpy(cosines).topk(count)
    return values.numpy(), np.take_along_axis(others, places.numpy(), 1)
