"""An epoch of SSEL beside PyG's GCN, and SSEL's time and memory on large simulated graphs."""

import json
import subprocess
import sys
from collections.abc import Callable

import torch
from torch.nn import functional
from torch_geometric.data import Data
from torch_geometric.nn import GCNConv
from torch_geometric.utils import to_torch_csr_tensor

from harness import DATA, against, duration, print_table, race
from ssel_gnn import load_graph, with_split
from ssel_gnn.labels import training_labels
from ssel_gnn.model import SSEL
from ssel_gnn.reading import Reader
from ssel_gnn.settings import Settings
from ssel_gnn.training.choices import candidates
from ssel_gnn.training.fit import LEARN_EDGES_EVERY, Trainer
from ssel_gnn.training.selection import model_input

EPOCHS = LEARN_EDGES_EVERY  # timed together, so that one of them learns the edge weights
LARGE = """
import json, pathlib, re, sys, time
from ssel_gnn import SSELClassifier
from ssel_gnn.graphs.synthetic import citation_like
data = citation_like(int(sys.argv[1]), edges=int(sys.argv[2]), features=64, gaussian=True)
start = time.perf_counter()
fitted = SSELClassifier().fit(data)
right = (fitted.predict(data) == data.y)[data.test_mask].float().mean().item()
peak_kb = re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1]
print(json.dumps([time.perf_counter() - start, int(peak_kb) * 1024 / 1e9, right]))
"""


def gcn_epochs(data: Data, sparse_x: bool, sparse_edges: bool) -> Callable[[], None]:
    """Two layers of 64 units, with cached normalisation, and dropout on the hidden layer only."""
    first = GCNConv(data.num_features, 64, cached=True)
    second = GCNConv(64, int(data.y.max()) + 1, cached=True)
    optimizer = torch.optim.Adam([*first.parameters(), *second.parameters()], fused=True)
    x = data.x.to_dense().to_sparse_csr() if sparse_x else data.x.to_dense()
    edges = (
        to_torch_csr_tensor(data.edge_index, size=data.num_nodes)
        if sparse_edges
        else data.edge_index
    )

    def epochs() -> None:
        for _ in range(EPOCHS):
            optimizer.zero_grad()
            logits = second(functional.dropout(first(x, edges).relu()), edges)
            functional.cross_entropy(logits[data.train_mask], data.y[data.train_mask]).backward()
            optimizer.step()

    return epochs


def ssel_epochs(data: Data, **changes: object) -> Callable[[], None]:
    reader, settings = Reader.fit(data), Settings(**changes)
    batch = model_input(reader.read(data), settings, training_labels(data, 0)[0])
    trainer = Trainer(SSEL(reader.channels, int(data.y.max()) + 1, settings))
    guide = trainer.logits(batch)

    def epochs() -> None:
        for _ in range(EPOCHS):
            trainer.step(batch, guide)

    return epochs


def epoch_row(name: str, data: Data) -> list[str]:
    ours = {key: ssel_epochs(data, **each) for key, each in candidates(True, True).items()}
    peers = {(x, e): gcn_epochs(data, x, e) for x in (False, True) for e in (False, True)}
    raced = race({**ours, **peers, "spiking": ssel_epochs(data, form="spiking")}, rounds=7)
    times = {key: seconds / EPOCHS for key, seconds in raced.items()}
    slowest = max(times[key] for key in ours)
    dense, sparse = (min(times[x, False], times[x, True]) for x in (False, True))
    mean = sum(times[key] for key in ours) / len(ours)
    ratios = [against(each / slowest, 1) for each in (dense, sparse)]
    return [name, *map(duration, (mean, slowest, times["spiking"], dense, sparse)), *ratios]


def large_row(nodes: int, edges: int) -> list[str]:
    command = [sys.executable, "-W", "ignore", "-c", LARGE, str(nodes), str(edges)]
    seconds, peak_gb, right = json.loads(subprocess.check_output(command))
    return [f"{nodes:,}", f"{edges:,}", duration(seconds), f"{peak_gb:.2f} GB", f"{right:.1%}"]


def main(large: bool = True) -> None:
    if (graphs := DATA / "graphs").is_dir():
        sources = {"Cora": graphs / "planetoid" / "Cora", "coauthor_cs": graphs / "coauthor_cs.npz"}
        header = ["SSEL, mean", "Slowest candidate", "All-spike", "GCN", "GCN, sparse features"]
        print_table(
            "One training epoch; ratios are the GCNs' times over the slowest candidate's",
            ["Graph", *header, "Ratio", "Ratio, sparse features"],
            (epoch_row(name, with_split(load_graph(path))) for name, path in sources.items()),
        )
    else:
        print(f"\nSkipping SSEL's epochs: {graphs} is missing; set SNN_DATA")
    if large and sys.platform == "linux":
        print_table(
            "Fitting and predicting with defaults on a simulated graph with 64 features",
            ["Nodes", "Edges", "Time", "Peak memory", "Test accuracy"],
            (large_row(*size) for size in ((10**5, 10**6), (10**6, 10**6), (10**6, 10**7))),
        )


if __name__ == "__main__":
    main(large="--epochs-only" not in sys.argv)
