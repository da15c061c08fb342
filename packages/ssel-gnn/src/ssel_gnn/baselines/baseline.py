"""What the baselines share: a small grid of settings, and the best epoch, both by validation."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, ClassVar, Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from snncore.adam import Adam
from snncore.errors import InputError
from ssel_gnn.baselines.inputs import compact_rows
from ssel_gnn.baselines.networks import Graph, Network, Setting
from ssel_gnn.graphs import with_split
from ssel_gnn.graphs.build import edge_index_of, undirected
from ssel_gnn.graphs.fields import AnyGraph
from ssel_gnn.sparse.adjacency import check_edges

EPOCHS = 200
VALIDATE_EVERY = 4
PATIENCE = 48  # epochs without a better validation accuracy


class Baseline:
    """A classifier with the `fit` and `predict` of `SSELClassifier`. It runs on the CPU."""

    network_type: ClassVar[type[Network]]
    grid: ClassVar[Sequence[Setting]]

    def __init__(self, seed: int = 0, *, epochs: int | None = None) -> None:
        if epochs is not None and epochs < 1:
            raise InputError(f"epochs is {epochs}; train for at least one")
        self.seed, self.epochs = seed, epochs or EPOCHS

    def fit(self, data: AnyGraph) -> Self:
        """Learn from the labels in `train_mask`, and choose by those in `val_mask`."""
        data = with_split(data, self.seed)
        graph, y = _graph(data), data.y.cpu()
        train, held = (
            (mask.cpu() & (y >= 0)).nonzero()[:, 0] for mask in (data.train_mask, data.val_mask)
        )
        if not len(train) or not len(held):
            raise InputError("train_mask or val_mask holds no labelled node; give both some")
        classes, self.features_ = int(y[torch.cat([train, held])].max()) + 1, graph.rows.shape[1]
        self.validation_accuracy_ = -1.0
        for setting in self.settings(data):
            rng = np.random.default_rng(self.seed)
            network = self.network_type(setting, graph.rows, classes, rng)
            accuracy, epoch = self._train(network, graph, y, train, held, rng)
            if accuracy > self.validation_accuracy_:
                self.network_, self.validation_accuracy_ = network.requires_grad_(False), accuracy
                self.choices_ = {**asdict(setting), "epoch": epoch}
        return self

    def predict(self, data: AnyGraph) -> Tensor:
        graph = _graph(data)
        if graph.rows.shape[1] != self.features_:
            raise InputError(
                f"the graph has {graph.rows.shape[1]:,} features, and the model was fitted on "
                f"{self.features_:,}; give the same features"
            )
        return self.network_.on(graph, torch.arange(data.num_nodes))(None).argmax(dim=1)

    def settings(self, data: AnyGraph) -> Sequence[Setting]:
        return self.grid

    def _train(
        self,
        network: Network,
        graph: Graph,
        y: Tensor,
        train: Tensor,
        held: Tensor,
        rng: np.random.Generator,
    ) -> tuple[float, int]:
        """Leave the network at its best epoch. Return that validation accuracy, and the epoch."""
        on_train, on_held, setting = (
            network.on(graph, train),
            network.on(graph, held),
            network.setting,
        )
        optimiser = Adam(network.parameters(), setting.learning_rate, setting.weight_decay)
        best, best_epoch, last_gain, best_state, labels = (-1.0, 0.0), 0, 0, {}, y[train]
        for epoch in range(1, self.epochs + 1):
            optimiser.zero_grad()
            network.loss(on_train(rng), labels).backward()
            optimiser.step()
            if epoch % VALIDATE_EVERY and epoch < self.epochs:
                continue
            with torch.no_grad():
                scores = on_held(None)
            accuracy = float((scores.argmax(dim=1) == y[held]).double().mean())
            if accuracy > best[0]:
                last_gain = epoch
            # Few validation nodes give many ties, which the loss settles.
            if (merit := (accuracy, -float(network.loss(scores, y[held])))) > best:
                best, best_epoch = merit, epoch
                best_state = {name: value.clone() for name, value in network.state_dict().items()}
            if epoch - last_gain >= PATIENCE:
                break
        network.load_state_dict(best_state)
        return best[0], best_epoch


class DifferentiableBaseline(Baseline):
    def differentiable(self, data: AnyGraph) -> nn.Module:
        """A module `(x, edge_index, edge_weight=None) -> logits`, with gradients for weights."""
        return _Differentiable(self.network_, data)


class _Differentiable(nn.Module):
    def __init__(self, network: Network, data: AnyGraph) -> None:
        super().__init__()
        self.network, self.x, self.nodes = network, data.x, data.num_nodes
        self.rows = _rows(data.x, self.nodes)

    def forward(
        self, x: Tensor | None, edge_index: Tensor, edge_weight: Tensor | None = None
    ) -> Tensor:
        rows = self.rows if x is self.x else _rows(x, self.nodes)
        graph = Graph(rows, edge_index, edge_weight)
        return self.network.on(graph, torch.arange(rows.shape[0]))(None)


def _graph(data: AnyGraph) -> Graph:
    check_edges(data.edge_index, data.num_nodes)
    source, target = data.edge_index.cpu().numpy()
    links = undirected(source, target, data.num_nodes)
    return Graph(_rows(data.x, data.num_nodes), edge_index_of(links))


def _rows(x: Tensor | None, nodes: int) -> Any:
    """Without features, each node is its own one."""
    return sparse.eye_array(nodes, dtype=np.float32, format="csr") if x is None else compact_rows(x)
