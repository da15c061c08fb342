"""`load_graph`: one call for every kind of source."""

import copy
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import torch

from snncore.errors import InputError
from snncore.files import AnyPath
from ssel_gnn.graphs import planetoid
from ssel_gnn.graphs.build import MASKS, names_of, numbered
from ssel_gnn.graphs.fields import AnyGraph, as_data, is_graph
from ssel_gnn.graphs.npz import read_npz
from ssel_gnn.graphs.text.folder import GraphFiles, find_files

if TYPE_CHECKING:
    from torch_geometric.data import Data

Source: TypeAlias = "Data | AnyPath | None"


def load_graph(
    source: Source = None,
    *,
    edges: AnyPath | None = None,
    features: AnyPath | None = None,
    labels: AnyPath | None = None,
    split: int = 0,
    root: AnyPath | None = None,
) -> "Data":
    """Read a folder of CSV files, an edge file, an `.npz` file, a Planetoid set or a PyG `Data`.

    `edges`, `features` and `labels` name text files, in place of a folder's own. `split` chooses
    among several stored splits. `root` is where Planetoid sets are kept.

    The result has `edge_index`, `x` (None without features, sparse COO if mostly zero), `y` (-1
    is unlabelled), `num_nodes`, `node_ids`, `class_names`, `feature_names`, and those of
    `train_mask`, `val_mask` and `test_mask` that the source has.
    """
    return as_data(read_source(source, edges, features, labels, split, root))


def read_source(
    source: Source,
    edges: AnyPath | None = None,
    features: AnyPath | None = None,
    labels: AnyPath | None = None,
    split: int = 0,
    root: AnyPath | None = None,
) -> AnyGraph:
    """`load_graph`, but a user's files need no PyG."""
    files = text_files(source, edges, features, labels, root)
    if is_graph(source):
        return _completed(source, split)
    if files is not None:
        from ssel_gnn.graphs.text.graph import read_graph

        _check_one_split(files.edges, split)
        return read_graph(files)
    assert source is not None
    if _is_npz(Path(source)):
        return read_npz(Path(source), split)
    _check_one_split(source, split)
    if _is_name(source, root):
        return planetoid.read_named(str(source), None if root is None else Path(root))
    found = planetoid.find_raw(Path(source))
    assert found is not None
    return planetoid.read_found(*found)


def text_files(
    source: Source,
    edges: AnyPath | None,
    features: AnyPath | None,
    labels: AnyPath | None,
    root: AnyPath | None,
) -> GraphFiles | None:
    """The text files that `load_graph` reads, or None for a source of another kind."""
    given = {"edges": edges, "features": features, "labels": labels}
    paths = {role: Path(path) for role, path in given.items() if path is not None}
    if not is_graph(source) and not _is_name(source, root):
        path = None if source is None else Path(source)
        if path is not None and not path.exists():
            raise InputError(
                f"{path}: no such file or folder; give a folder with edges.csv, an edge file, "
                "an .npz file, or Cora, CiteSeer or PubMed"
            )
        if path is None or not _is_npz(path):
            if files := find_files(path, paths):
                return files
            if path is None or not planetoid.find_raw(path):
                raise InputError(
                    f"{path or 'the graph'}: has no edges.csv; add one, or name it with --edges"
                )
    if paths:
        raise InputError(
            f"{next(iter(paths.values()))}: goes only with a graph in text files; leave it out"
        )
    return None


def source_name(source: Source, edges: AnyPath | None) -> str:
    """What messages and reports call the graph."""
    return "the graph" if is_graph(source) else str(source or edges)


def _is_npz(path: Path) -> bool:
    return path.suffix.lower() == ".npz" and path.is_file()


def _is_name(source: Source, root: AnyPath | None) -> bool:
    """A user's own folder called cora comes before the published set, unless `root` is given."""
    if not isinstance(source, str) or source.lower() not in planetoid.NAMES:
        return False
    return root is not None or not Path(source).exists()


def _check_one_split(where: object, split: int) -> None:
    if split != 0:
        raise InputError(f"{where}: has no split {split}; leave out --split")


def _completed(given: AnyGraph, split: int) -> AnyGraph:
    """A shallow copy with the names that it lacks. Its edges and features stay as they are."""
    if given.edge_index is None:
        raise InputError("the graph has no edge_index; give one, of shape [2, edges]")
    data = copy.copy(given)
    sized = [len(each) for each in (data.x, data.y) if each is not None]
    if "num_nodes" not in data:
        data.num_nodes = sized[0] if sized else int(data.edge_index.max()) + 1
    nodes = data.num_nodes
    data.y = torch.full((nodes,), -1) if data.y is None else data.y.reshape(-1)
    if len(data.y) != nodes or data.y.is_floating_point():
        raise InputError(f"the graph's y is not {nodes:,} class numbers; use -1 for no label")
    data.y = data.y.long()
    if short := [name for name in MASKS if name in data and len(data[name]) != nodes]:
        raise InputError(
            f"the graph's {short[0]} is not one boolean for each of the {nodes:,} nodes; "
            "give a mask, not a list of nodes"
        )
    stacks = {name: data[name].reshape(nodes, -1) for name in MASKS if name in data}
    if not 0 <= split < max((stack.shape[1] for stack in stacks.values()), default=1):
        raise InputError(f"the graph has no split {split}; choose a column of its masks")
    for name, stack in stacks.items():
        data[name] = stack[:, split if stack.shape[1] > 1 else 0].bool()
    counts = {
        "node_ids": nodes,
        "class_names": int(data.y.max()) + 1,
        "feature_names": 0 if data.x is None else data.x.shape[1],
    }
    for name, count in counts.items():
        data[name] = names = numbered(count) if (own := names_of(data, name)) is None else own
        if len(names) < count or (len(names) > count and name != "class_names"):
            raise InputError(f"the graph has {len(names):,} {name}; give {count:,}")
    return data
