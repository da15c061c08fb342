"""The graphs of a report: the user's, the published ones, and each attack's version of them."""

import hashlib
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from ssel_gnn import attacks
from ssel_gnn.attacks.pairs import pairs_of
from ssel_gnn.baselines.inputs import compact_rows
from ssel_gnn.graphs.fields import AnyGraph
from ssel_gnn.graphs.published import nettack_targets, published_graph
from ssel_gnn.graphs.splits import blind
from ssel_gnn.report.catalogue import CLEAN, POISONING, PUBLISHED_FOLDERS, Condition

AT_RANDOM: dict[str, Callable[[AnyGraph, float, np.random.Generator], AnyGraph]] = {
    "gaussian": attacks.gaussian_noise,
    "salt-pepper": attacks.salt_and_pepper,
    "salt-pepper-sparse": attacks.sparse_salt_and_pepper,
    "add": attacks.add_edges,
    "remove": attacks.remove_edges,
    "flip": attacks.flip_edges,
}


@dataclass(frozen=True)
class Study:
    data: AnyGraph
    published: Path | None
    published_name: str
    epochs: int | None
    prbcd_steps: int

    def clean(self, condition: Condition) -> AnyGraph:
        """The graph that the attack starts from, with all its labels."""
        if condition.attack in PUBLISHED_FOLDERS:
            assert self.published is not None
            return published_graph(self.published, self.published_name)
        return self.data

    def attacked(self, condition: Condition, seed: int, classifier: Any = None) -> AnyGraph:
        """What a model gets to see: no test label is in it. Only PRBCD needs the classifier."""
        attack, mode, level = condition
        if condition == CLEAN or not level:
            return blind(self.clean(condition))
        if attack in PUBLISHED_FOLDERS:
            assert self.published is not None
            kind = PUBLISHED_FOLDERS[attack]
            return blind(published_graph(self.published, self.published_name, kind, level))
        data = blind(self.data)
        rng = np.random.default_rng([seed, zlib.crc32(f"{attack} {level}".encode())])
        victims = data.train_mask if mode == POISONING else self.data.test_mask
        if attack == "look-alike":
            return attacks.look_alike_edges(data, level, rng, victims)
        if attack == "prbcd":
            model = classifier.differentiable(data)
            return attacks.prbcd(data, level, rng, victims, model, self.prbcd_steps)
        return AT_RANDOM[attack](data, level, rng)

    def accuracy(self, condition: Condition, predicted: Tensor) -> float:
        """The one place where test labels are read."""
        data = self.clean(condition)
        scored = data.test_mask & (data.y >= 0)
        if condition.attack == "nettack":
            assert self.published is not None
            scored = torch.as_tensor(nettack_targets(self.published, self.published_name))
        return float((predicted.cpu() == data.y)[scored].double().mean())


def describe(data: AnyGraph) -> dict[str, Any]:
    """Sizes, and a digest of the graph and its split that ignores the order of the edges."""
    pairs, masks = pairs_of(data), (data.train_mask, data.val_mask, data.test_mask)
    parts = [pairs, data.y.numpy(), *(mask.numpy() for mask in masks)]
    if data.x is not None:
        rows = compact_rows(data.x)
        parts += (
            [rows.data, *(each.astype(np.int64) for each in rows.nonzero())]
            if sparse.issparse(rows)
            else [rows]
        )
    digest = hashlib.sha256()
    for part in parts:
        digest.update(np.ascontiguousarray(part).data)
    train, validation, test = (int((mask & (data.y >= 0)).sum()) for mask in masks)
    return {
        "nodes": data.num_nodes,
        "edges": len(pairs),
        "features": 0 if data.x is None else data.x.shape[1],
        "classes": len(data.y[data.y >= 0].unique()),
        "train": train,
        "validation": validation,
        "test": test,
        "sha256": digest.hexdigest(),
    }
