"""`SSELClassifier`: from a graph with some labels to all its labels and its suspect edges."""

from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from snncore.devices import choose_device
from snncore.errors import InputError
from snncore.files import AnyPath
from snncore.operations import Operations
from ssel_gnn import saving
from ssel_gnn.edges import RefinedGraph, refined_graph, suspicion
from ssel_gnn.energy import Pass
from ssel_gnn.graphs.build import names_of
from ssel_gnn.graphs.fields import AnyGraph
from ssel_gnn.labels import labels_under, training_labels
from ssel_gnn.model import SSEL
from ssel_gnn.open_to_edges import OpenToEdges
from ssel_gnn.reading import Reader, edges_of, node_count
from ssel_gnn.settings import VARIANTS, Form, Settings
from ssel_gnn.training.batches import Batch
from ssel_gnn.training.selection import choose_model, model_input


class SSELClassifier:
    """Node classification that withstands tampered edges. Graphs are PyG `Data`, and undirected.

    Args:
        form: "diffusion" spreads class scores as numbers; in "spiking", every message is a spike.
        hidden: Neurons for each node, in each of the two layers.
        epochs: For each of the few candidates among which validation chooses.
        variant: "ssel", or an ablation from `ssel_gnn.settings.VARIANTS`.
    """

    def __init__(
        self,
        seed: int = 0,
        *,
        form: Form = "diffusion",
        hidden: int = 64,
        epochs: int | None = None,
        device: str = "auto",
        variant: str = "ssel",
    ) -> None:
        if variant not in VARIANTS:
            raise InputError(f"there is no variant {variant!r}; use one of {', '.join(VARIANTS)}")
        if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**63:
            raise InputError(f"the seed is {seed}; use a whole number from 0")
        settings = Settings(
            form=form, hidden=hidden, epochs=Settings.epochs if epochs is None else epochs
        )
        self.seed, self.form, self.variant = int(seed), form, variant
        self.hidden, self.epochs = int(settings.hidden), int(settings.epochs)
        self.device = choose_device(device)
        self._found: saving.Learned | None = None

    def fit(self, data: AnyGraph) -> Self:
        """Train on `y` under `train_mask`, and choose on `val_mask`. No other label is read.

        Without `val_mask`, a fifth of each class is held out for it. Without `train_mask`, all
        labels outside the other masks are used; -1 is no label. `x` may be sparse, or absent.
        """
        labels, reader = training_labels(data, self.seed), Reader.fit(data)
        class_names, feature_names = (names_of(data, n) for n in ("class_names", "feature_names"))
        classes = max(*(int(each.max()) + 1 for each in labels), len(class_names or ()))
        fixed = {"form": self.form, "hidden": self.hidden, "epochs": self.epochs}
        chosen = choose_model(
            reader.read(data),
            labels,
            classes,
            fixed,
            VARIANTS[self.variant],
            self.seed,
            self.device,
        )
        self._found = saving.Learned(reader, chosen, class_names, feature_names)
        return self

    def predict(self, data: AnyGraph) -> Tensor:
        """Each node's class, `[nodes]`. The graph may differ from that of training."""
        return self.predict_proba(data).argmax(1)

    @torch.no_grad()
    def predict_proba(self, data: AnyGraph) -> Tensor:
        """`[nodes, classes]`, scaled so that confidence matches validation accuracy."""
        x, graph, _ = self._input(data)
        logits: Tensor = self.model_(x, graph).logits / self._learned.chosen.temperature
        return logits.softmax(1).to(data.edge_index.device)

    def score_edges(self, data: AnyGraph) -> Tensor:
        """One score for each column of `data.edge_index`. Higher is more suspicious.

        Labels under `train_mask` and `val_mask`, if there are any, take the place of predictions.
        """
        shares = self.predict_proba(data).cpu()
        for name in ("train_mask", "val_mask"):
            if (
                getattr(data, "y", None) is not None
                and (labels := labels_under(data, name)) is not None
            ):
                _check_names(data, "class_names", self.class_names_)
                known = (labels >= 0) & (labels < shares.shape[1])
                shares[known] = nn.functional.one_hot(labels[known], shares.shape[1]).float()
        topology = self._learned.reader.read(data).topology
        return suspicion(topology, shares, edges_of(data)).to(data.edge_index.device)

    def refine(self, data: AnyGraph) -> RefinedGraph:
        """The observed edges that pass the gate, and the added feature neighbours, with weights."""
        return refined_graph(self.model_, self._input(data).graph)

    def differentiable(self, data: AnyGraph) -> nn.Module:
        """A module `(x, edge_index, edge_weight) → logits`, with gradients through the gate.

        It keeps the features of `data`, and needs each direction of each edge once.
        """
        x, _, training = self._input(data)
        cut_off = training >= 0 if self.model_.settings.drops_training_edges else None
        return OpenToEdges(self.model_, x, self._learned.reader.read(data).topology, cut_off)

    def operations(self, data: AnyGraph) -> list[Operations]:
        """The arithmetic of one prediction, by layer."""
        return self._pass(data).spiking()

    def twin_operations(self, data: AnyGraph, sparse: bool) -> list[Operations]:
        """Those of the same network without spikes; if `sparse`, it skips zeros."""
        return self._pass(data).twin(sparse)

    def firing_rates(self, data: AnyGraph) -> dict[str, float]:
        """How much each layer fires on this graph."""
        return self._pass(data).activity.firing_rates()

    def save(self, path: AnyPath, *, overwrite: bool = False) -> None:
        """Write one file, which holds no edge and no node's features."""
        arguments = {n: getattr(self, n) for n in ("seed", "form", "hidden", "epochs", "variant")}
        saving.write(Path(path), self._learned, arguments, overwrite)

    @classmethod
    def load(cls, path: AnyPath, device: str = "auto") -> "SSELClassifier":
        """Open a file that `save` or `train` wrote."""
        found, arguments = saving.read(Path(path))
        classifier = cls(**arguments, device=device)
        found.chosen.model.to(classifier.device)
        classifier._found = found
        return classifier

    @property
    def model_(self) -> SSEL:
        return self._learned.chosen.model

    @property
    def validation_accuracy_(self) -> float:
        return self._learned.chosen.accuracy

    @property
    def choices_(self) -> dict[str, Any]:
        """The `candidate` and `epoch` kept, all `validation_accuracies`, and what was `retuned`."""
        return self._learned.chosen.choices

    @property
    def class_names_(self) -> list[str] | None:
        return self._learned.class_names

    @property
    def feature_names_(self) -> list[str] | None:
        return self._learned.feature_names

    @property
    def _learned(self) -> saving.Learned:
        if self._found is None:
            raise InputError("the classifier is not trained; call fit(data) first, or load one")
        return self._found

    def _input(self, data: AnyGraph) -> Batch:
        if self._learned.reader.scale is not None:
            _check_names(data, "feature_names", self.feature_names_)
        settings, training = self.model_.settings, torch.full((node_count(data),), -1)
        if settings.drops_training_edges and data.y is not None:
            training, _ = training_labels(data, self.seed)
        return model_input(self._learned.reader.read(data), settings, training).to(self.device)

    def _pass(self, data: AnyGraph) -> Pass:
        x, graph, _ = self._input(data)
        return Pass(self.model_, x, graph)


def _check_names(data: AnyGraph, field: str, trained: list[str] | None) -> None:
    if trained and (given := names_of(data, field)) and given[: len(trained)] != trained:
        raise InputError(
            f"the graph's {field} differ from the model's, or are in another order; "
            "ssel_gnn.predict matches them by name"
        )
