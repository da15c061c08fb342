"""Dividing labelled nodes into training, validation and test parts."""

import copy
from collections.abc import Mapping
from itertools import combinations

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from snncore.errors import InputError
from ssel_gnn.graphs.build import MASKS
from ssel_gnn.graphs.fields import AnyGraph

HELD_OUT = 0.2


def with_split(data: AnyGraph, seed: int = 0, *, test: bool = False) -> AnyGraph:
    """A shallow copy with `train_mask` and `val_mask`, and with `test=True` a `test_mask`.

    Each missing part takes a fifth of every class from the training nodes, or for the test part
    from labelled nodes that are in no part, if there are more of those. Without `train_mask`,
    all other labelled nodes train. A class always keeps a training node.
    """
    check_masks(data)
    labels = data.y.cpu().numpy()
    given = {
        part: data[f"{part}_mask"].cpu().numpy()
        for part in ("train", "val", "test")
        if f"{part}_mask" in data
    }
    unused = labels >= 0
    for mask in given.values():
        unused &= ~mask
    parts = {"train": unused, **given}
    rng = np.random.default_rng(seed)
    if test and "test" not in given and unused.sum() > parts["train"].sum():
        parts["test"] = unused
    pool = np.flatnonzero(parts["train"] & (labels >= 0))
    missing = [part for part in ("val", "test")[: 1 + test] if part not in parts]
    for part, nodes in zip(missing, _held_out(pool, labels, len(missing), rng), strict=True):
        parts[part] = np.zeros(len(labels), bool)
        parts[part][nodes] = True
        parts["train"] = parts["train"] & ~parts[part]
    result = copy.copy(data)
    for part, mask in parts.items():
        result[f"{part}_mask"] = torch.from_numpy(mask).to(data.y.device)
    return result


def without_test_labels(data: AnyGraph) -> AnyGraph:
    hidden = copy.copy(data)
    if "test_mask" in data:
        hidden.y = data.y.masked_fill(data.test_mask, -1)
    return hidden


def blind(data: AnyGraph) -> AnyGraph:
    """A copy that has labels only for the training and validation nodes."""
    hidden = without_test_labels(data)
    hidden.y = hidden.y.where(data.train_mask | data.val_mask, -1)
    return hidden


def check_masks(data: AnyGraph) -> None:
    """Each mask marks nodes, and no labelled node is under two."""
    masks = {name: mask_of(data, name, len(data.y)) for name in MASKS if name in data}
    check_apart({name: mask & (data.y.cpu() >= 0) for name, mask in masks.items()})


def mask_of(data: AnyGraph, name: str, nodes: int) -> Tensor:
    mask = data[name]
    if not isinstance(mask, Tensor) or mask.dtype != torch.bool or mask.shape != (nodes,):
        raise InputError(
            f"{name} is not one boolean for each of the {nodes:,} nodes; "
            "give such a tensor, and of several splits choose one"
        )
    return mask.cpu()


def check_apart(masks: Mapping[str, Tensor]) -> None:
    for first, second in combinations(masks, 2):
        if shared := int((masks[first] & masks[second]).sum()):
            raise InputError(f"{first} and {second} share {shared:,} nodes; keep them apart")


def _held_out(
    pool: NDArray[np.intp], labels: NDArray[np.int64], parts: int, rng: np.random.Generator
) -> list[NDArray[np.intp]]:
    pool = rng.permutation(pool)
    pool = pool[np.argsort(labels[pool], kind="stable")]
    _, starts, sizes = np.unique(labels[pool], return_index=True, return_counts=True)
    rank, size = np.arange(len(pool)) - starts.repeat(sizes), sizes.repeat(sizes)
    part = rank // np.maximum(1, np.round(HELD_OUT * size))
    return [pool[(part == each) & (rank < size - 1)] for each in range(parts)]
