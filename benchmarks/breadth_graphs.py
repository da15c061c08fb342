"""Simulated graphs as CSV files, runs trained on them, and their peers: polars and PyG."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
import torch
from torch.nn import functional
from torch_geometric.data import Data
from torch_geometric.nn.models import GCN

import ssel_gnn
from breadth_cases import SEED, Work
from breadth_jobs import Call
from ssel_gnn.attacks.block_search import PRBCDAttack
from ssel_gnn.attacks.gradient import search_settings
from ssel_gnn.graphs.synthetic import citation_like

EPOCHS, CLASSES = 10, 5


class Kind(NamedTuple):
    name: str
    nodes: int
    edges: int
    features: int

    def described(self, work: Work) -> str:
        nodes, edges = self.nodes * work.scale, self.edges * work.scale
        return f"{nodes:,} nodes, {edges:,} edges, {self.features} {self.name}"


WORDS = Kind("words", 1000, 4000, 500)  # the demo's size
NUMBERS = Kind("numbers", 3000, 30_000, 64)


@cache
def graph(work: Work, kind: Kind) -> Data:
    sizes = {"edges": kind.edges * work.scale, "features": kind.features}
    nodes = kind.nodes * work.scale
    return citation_like(nodes, CLASSES, seed=SEED, gaussian=kind is NUMBERS, **sizes)


def csv_files(work: Work, kind: Kind) -> Path:
    def write(folder: Path) -> None:
        data = graph(work, kind)
        ids = np.array([f"node-{node}" for node in range(data.num_nodes)])
        ends = data.edge_index.numpy()
        x = data.x.to_dense().numpy().astype(np.float32 if kind is NUMBERS else np.uint8)
        parts = np.where(data.train_mask, "train", np.where(data.val_mask, "val", "test"))
        tables = {
            "edges": dict(zip(("source", "target"), ids[ends[:, ends[0] < ends[1]]], strict=True)),
            "features": {"id": ids} | {f"f{number}": each for number, each in enumerate(x.T)},
            "labels": {"id": ids, "label": data.y.numpy(), "split": parts},
        }
        folder.mkdir()
        for name, columns in tables.items():
            pl.DataFrame(columns).write_csv(folder / f"{name}.csv")

    return work.kept(f"graph-of-{kind.name}", write)


def trained(work: Work, kind: Kind) -> Path:
    files = csv_files(work.usual, kind)
    return work.usual.kept(
        f"run-on-{kind.name}", lambda out: ssel_gnn.train(files, out, epochs=EPOCHS)
    )


def parsing(folder: Path) -> Call:
    return Call(lambda: [pl.read_csv(path) for path in folder.iterdir()], "polars")


def gcn(data: Data, epochs: int = 0) -> Call:
    """So many steps of training, each with a pass to validate; or else one pass."""
    model, x = GCN(data.num_features, 64, 2, CLASSES, cached=bool(epochs)), data.x.to_dense()
    step, predict = training(model, x, data), torch.no_grad()(lambda: model(x, data.edge_index))
    if epochs:
        return Call(lambda: (step(), predict()), f"{epochs} epochs of PyG's GCN", epochs)
    return Call(predict, "a pass of PyG's GCN")


def pyg_prbcd(data: Data, ratio: float, steps: int) -> Call:
    """With the budget, block and steps of ours, against a GCN that is trained beforehand."""
    model, x = GCN(data.num_features, 64, 2, CLASSES), data.x.to_dense()
    step, changes = training(model, x, data), round(ratio * data.num_edges / 2)
    for _ in range(EPOCHS):
        step()
    attack = PRBCDAttack(model.requires_grad_(False), **search_settings(changes, steps))
    victims = data.test_mask.nonzero()[:, 0]
    return Call(
        lambda: attack.attack(x, data.edge_index, data.y, changes, victims),
        "PyG's PRBCD on PyG's GCN",
    )


def training(model: GCN, x: torch.Tensor, data: Data) -> Callable[[], None]:
    optimizer, mask = torch.optim.Adam(model.parameters()), data.train_mask

    def step() -> None:
        optimizer.zero_grad()
        functional.cross_entropy(model(x, data.edge_index)[mask], data.y[mask]).backward()
        optimizer.step()

    return step
