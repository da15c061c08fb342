"""The attacked graphs published with Pro-GNN (Jin et al. 2020), with their split.

`folder` holds `clean/`, `meta/`, `nettack/` and `splits/`. `name` is cora, citeseer or polblogs.
"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import torch
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from torch import Tensor

from snncore.errors import InputError
from snncore.files import AnyPath
from ssel_gnn.graphs.build import build_graph
from ssel_gnn.graphs.fields import as_data
from ssel_gnn.graphs.npz import csr_parts, opened

if TYPE_CHECKING:
    from torch_geometric.data import Data

Attack = Literal["meta", "nettack"]


def published_graph(
    folder: AnyPath, name: str, attack: Attack | None = None, rate: float | None = None
) -> "Data":
    """The largest component, clean or attacked. Node ids are positions in the clean file.

    `rate` is the share of edges that metattack changed, or nettack's changes for each target.
    No attack, or a rate of 0, gives the clean graph.
    """
    name = name.lower()
    path = _existing(folder, "clean", f"{name}.npz")
    with opened(path) as arrays:
        adjacency = csr_parts(path, arrays, "adj_")
        _, component = connected_components(adjacency, directed=False)
        kept = np.flatnonzero(component == np.bincount(component).argmax())
        adjacency, labels = adjacency[kept][:, kept], arrays["labels"][kept]
        features = csr_parts(path, arrays, "attr_")[kept] if "attr_data" in arrays else None
    if attack is not None and rate != 0:
        adjacency = _attacked(folder, name, attack, rate, len(kept))
    split = _existing(folder, "splits", f"{name}_prognn_splits.json")
    masks = {
        f"{part}_mask": np.isin(np.arange(len(kept)), _indices(split, f"idx_{part}"))
        for part in ("train", "val", "test")
    }
    ids = list(map(str, kept))
    graph = build_graph(len(kept), adjacency.nonzero(), features, labels, masks, node_ids=ids)
    return as_data(graph)


def published_rates(folder: AnyPath, name: str, attack: Attack) -> list[float]:
    """The rates that have a file, rising. The clean graph's 0 is not among them."""
    return sorted(_attack_files(folder, name.lower(), attack))


def nettack_targets(folder: AnyPath, name: str) -> Tensor:
    """The indices of the test nodes that nettack aimed at, on which accuracy is reported."""
    path = _existing(folder, "nettack", f"{name.lower()}_nettacked_nodes.json")
    return torch.tensor(_indices(path, "attacked_test_nodes"))


def _attack_files(folder: AnyPath, name: str, attack: Attack) -> dict[float, Path]:
    files = Path(folder, attack).glob(f"{name}_{attack}_adj_[0-9]*.npz")
    return {float(file.stem.rpartition("_")[2]): file for file in files}


def _attacked(folder: AnyPath, name: str, attack: Attack, rate: float | None, nodes: int) -> Any:
    files = _attack_files(folder, name, attack)
    if rate not in files:
        raise InputError(
            f"{Path(folder, attack)}: has no {name} at rate {rate}; choose from {sorted(files)}"
        )
    with opened(files[rate]):
        adjacency = sparse.load_npz(files[rate])
    if adjacency.shape != (nodes, nodes):
        raise InputError(f"{files[rate]}: does not have the clean graph's size; copy both again")
    return adjacency


def _existing(folder: AnyPath, *parts: str) -> Path:
    path = Path(folder, *parts)
    if not path.is_file():
        raise InputError(
            f"{path}: no such file; give the folder with Pro-GNN's clean, meta, nettack and splits"
        )
    return path


def _indices(path: Path, key: str) -> list[int]:
    try:
        return list(map(int, json.loads(path.read_bytes())[key]))
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: has no list {key}; copy the file again") from error
