"""Bringing features of any kind and scale to rows of unit length, which neurons fire on."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse
from torch import Tensor

from snncore.errors import InputError

Rows: TypeAlias = Any  # a float32 array or a SciPy CSR array, [N, F]

COUNTS_DENSITY = 0.25
TABLE_COLUMNS = 1024
MAX_DEVIATIONS = 10
FEW_COLUMNS = 16


@dataclass(frozen=True, eq=False)
class FeatureScale:
    """Each column's `centre`, the `weight` that frees it of its unit, and its `rarity`.

    Mostly-zero features are taken as counts, and stay sparse, unless they are a narrow table with
    some well-filled column. Others are standardised.
    """

    counts: bool
    centre: NDArray[np.float64]
    weight: NDArray[np.float64]
    rarity: NDArray[np.float64]

    @classmethod
    def fit(cls, rows: Rows) -> "FeatureScale":
        nodes, columns = rows.shape
        users = np.asarray((rows != 0).sum(0))
        is_table = columns <= TABLE_COLUMNS and users.max() > nodes / 2
        if users.sum() <= COUNTS_DENSITY * nodes * columns and not is_table:
            totals = abs(csr_array(rows)).sum(0, dtype=float)
            weight = np.divide(users, totals, out=np.zeros(columns), where=users > 0)
            weight[users == 0] = np.median(weight[users > 0]) if users.any() else 0
            return cls(True, np.zeros(columns), weight, np.log((1 + nodes) / (1 + users)) + 1)
        rows = _dense(rows)
        centre = rows.mean(0, dtype=float)
        deviation = np.array([column.std(dtype=float) for column in rows.T])
        varies = deviation > 1e-6 * np.abs(centre)
        return cls(False, centre, varies / np.where(varies, deviation, 1), np.ones(columns))

    def for_network(self, rows: Rows) -> Rows:
        """Rows of unit length: each one if they are counts, else on average."""
        if self.counts:
            return _unit_rows(self._roots(rows))
        scaled = self._standardised(rows)
        scaled /= np.float32(np.count_nonzero(self.weight)) ** 0.5
        return scaled

    def for_comparing(self, rows: Rows) -> Rows:
        """Rows of unit length, in which rare words count more."""
        if self.counts:
            scaled = self._roots(rows)
            scaled.data *= self.rarity[scaled.indices]
            return _unit_rows(scaled)
        scaled = self._standardised(rows)
        if scaled.shape[1] < FEW_COLUMNS:  # A constant lets the cosine see length as well as angle.
            scaled = np.pad(scaled, [(0, 0), (0, 1)], constant_values=1)
        return _unit_rows(scaled)

    def _roots(self, rows: Rows) -> csr_array:
        """The root tames a word that is repeated. Below the usual count it would amplify noise."""
        scaled = csr_array(rows, dtype=np.float64, copy=True)
        values = scaled.data * self.weight[scaled.indices]
        scaled.data = values / np.sqrt(np.abs(values).clip(min=1))
        return scaled

    def _standardised(self, rows: Rows) -> NDArray[np.float32]:
        scaled: NDArray[np.float32] = _dense(rows) - self.centre.astype(np.float32)
        scaled *= self.weight.astype(np.float32)
        return scaled.clip(-MAX_DEVIATIONS, MAX_DEVIATIONS, out=scaled)


def similarity_rows(x: Tensor) -> Rows:
    """The rows whose cosine says how alike two nodes are: TF-IDF for counts."""
    rows = as_rows(x)
    return FeatureScale.fit(rows).for_comparing(rows)


def as_rows(x: Tensor) -> Rows:
    """A dense or sparse tensor `[N, F]` of finite numbers, on the CPU."""
    if not isinstance(x, Tensor) or x.ndim != 2 or x.is_complex():
        found = f"{x.dtype} {list(x.shape)}" if isinstance(x, Tensor) else type(x).__name__
        raise InputError(f"x is {found}; give a tensor [nodes, features]")
    x = x.detach().to("cpu", torch.float32)
    if x.layout == torch.strided:
        rows = values = x.numpy()
    else:
        cells = x.to_sparse_coo().coalesce()
        rows = csr_array((cells.values().numpy(), tuple(cells.indices().numpy())), tuple(x.shape))
        rows.eliminate_zeros()
        values = rows.data
    if not np.isfinite(values).all():
        raise InputError(
            "x holds NaN, infinity or a value beyond 3e38; fill in or drop the missing features"
        )
    return rows


def _unit_rows(rows: Rows) -> Rows:
    """In place; empty rows stay so. scikit-learn has this, but takes over a second to import."""
    sparse = issparse(rows)
    lengths = np.sqrt(rows.power(2).sum(1) if sparse else np.einsum("ij,ij->i", rows, rows))
    lengths[lengths == 0] = 1
    if sparse:
        rows.data /= lengths.repeat(np.diff(rows.indptr))
    else:
        rows /= lengths[:, None]
    return rows.astype(np.float32, copy=False)


def _dense(rows: Rows) -> NDArray[np.float32]:
    return np.asarray(rows.toarray() if issparse(rows) else rows)
