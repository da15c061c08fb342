"""The breadth benchmark's cases for ssel-gnn's calls, but for those that a command only wraps."""

from functools import partial

import numpy as np
import torch
from torch_geometric.utils import add_random_edge

from breadth_cases import SEED, Cases, Work
from breadth_graphs import (
    CLASSES,
    EPOCHS,
    NUMBERS,
    WORDS,
    Kind,
    csv_files,
    gcn,
    graph,
    parsing,
    pyg_prbcd,
    trained,
)
from breadth_jobs import Call, Trial
from ssel_gnn import SSELClassifier, attacks, entropy, load_graph

CASES = Cases()


def loading(kind: Kind, work: Work) -> Trial:
    files = csv_files(work, kind)
    return Trial(kind.described(work), Call(lambda: load_graph(files)), [parsing(files)])


def using(method: str, work: Work) -> Trial:
    """Each call gets a classifier that has not seen the graph."""
    path, data = trained(work, WORDS) / "model.safetensors", load_graph(csv_files(work, WORDS))
    ours = Call(lambda: getattr(SSELClassifier.load(path), method)(data))
    return Trial(WORDS.described(work), ours, [gcn(data)])


for kind in (WORDS, NUMBERS):
    CASES.add(f"ssel_gnn.load_graph, {kind.name}")(partial(loading, kind))
for method in ("predict", "score_edges"):
    CASES.add(f"ssel_gnn.SSELClassifier.load and {method}")(partial(using, method))


@CASES.add("ssel_gnn.SSELClassifier.fit")
def fit(work: Work) -> Trial:
    data = graph(work, NUMBERS)
    ours = Call(lambda: SSELClassifier(epochs=EPOCHS).fit(data))
    return Trial(f"{NUMBERS.described(work)}; {EPOCHS} epochs", ours, [gcn(data, EPOCHS)])


@CASES.add("ssel_gnn.attacks.add_edges")
def add_edges(work: Work) -> Trial:
    data, rng = graph(work, NUMBERS), np.random.default_rng(SEED)
    peer = Call(lambda: add_random_edge(data.edge_index, 0.25, force_undirected=True), "PyG")
    return Trial(NUMBERS.described(work), Call(lambda: attacks.add_edges(data, 0.25, rng)), [peer])


@CASES.add("ssel_gnn.attacks.prbcd")
def prbcd(work: Work) -> Trial:
    data, rng, steps = load_graph(csv_files(work, WORDS)), np.random.default_rng(SEED), 5
    model = SSELClassifier.load(trained(work, WORDS) / "model.safetensors").differentiable(data)
    ours = Call(lambda: attacks.prbcd(data, 0.25, rng, data.test_mask, model, steps))
    return Trial(f"{WORDS.described(work)}; {steps} steps", ours, [pyg_prbcd(data, 0.25, steps)])


@CASES.add("ssel_gnn.entropy.npsi")
def npsi(work: Work) -> Trial:
    data = graph(work, NUMBERS)
    shares, (source, target) = torch.rand(data.num_nodes, CLASSES).softmax(1), data.edge_index
    plain = Call(lambda: (shares[source] * shares[target]).sum(0), "one product for each edge")
    return Trial(
        NUMBERS.described(work), Call(lambda: entropy.npsi(shares, data.edge_index)), [plain]
    )
