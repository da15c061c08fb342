"""Graphs in NumPy archives. Pickled entries are never opened."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from snncore.errors import InputError
from snncore.events.formats.numpy_files import StoredArray
from snncore.events.formats.stream import blamed_on
from ssel_gnn.graphs.build import MASKS, Matrix, build_graph, check_size
from ssel_gnn.graphs.fields import Fields

Arrays = Mapping[str, NDArray[Any]]
MOST_IMPLIED_NODES = 1_000_000  # that are in no edge, and have no row of features or labels


def read_npz(path: Path, split: int = 0) -> Fields:
    """Read CSR parts (`adj_*`, `attr_*`, `labels`), or `edges`, `node_features`, `node_labels`."""
    with opened(path) as arrays:
        if "adj_indptr" in arrays:
            adjacency = csr_parts(path, arrays, "adj_")
            nodes, ends = adjacency.shape[0], np.stack(adjacency.nonzero())
            features = csr_parts(path, arrays, "attr_") if "attr_indptr" in arrays else None
            features = arrays.get("attr_matrix", features)
            labels = arrays.get("labels")
        elif "edges" in arrays:
            ends = arrays["edges"]
            ends = ends.T if ends.shape[-1] == 2 else ends
            features, labels = arrays.get("node_features"), arrays.get("node_labels")
            sizes = [len(each) for each in (features, labels) if each is not None]
            nodes = sizes[0] if sizes else _nodes_named(path, ends)
        else:
            raise InputError(f"{path}: holds neither adj_indptr nor edges; check the path")
        check_size(path, nodes=nodes, edges=ends.shape[-1])
        labels = np.full(nodes, -1) if labels is None else labels
        _check(path, nodes, ends, features, labels)
        masks = _masks(path, arrays, split, nodes)
    return build_graph(nodes, (ends[0], ends[1]), features, labels, masks)


@contextmanager
def opened(path: Path) -> Iterator[Arrays]:
    """The archive's arrays. What goes wrong in reading them is blamed on the file."""
    file = path.open("rb")
    try:
        with file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
            assert arrays.zip is not None
            check_size(path, bytes=sum(entry.file_size for entry in arrays.zip.infolist()))
            with blamed_on(path):
                _check_claims(arrays.zip)
            yield arrays
    except InputError:
        raise
    except Exception as error:  # NumPy and zipfile may raise almost anything.
        cause = " ".join(str(error).split())[:200]
        raise InputError(
            f"{path}: not a graph of plain arrays, or a damaged one ({cause}); "
            "save it again with numpy.savez"
        ) from error


def _check_claims(archive: ZipFile) -> None:
    """NumPy allocates what an array's header claims, before it finds that the data is shorter."""
    for entry in archive.infolist():
        if entry.filename.endswith(".npy"):
            StoredArray(partial(archive.open, entry), entry.file_size)


def csr_parts(path: Path, arrays: Arrays, prefix: str = "") -> Matrix:
    rows, columns = map(int, arrays[f"{prefix}shape"])
    check_size(path, nodes=rows)
    parts = tuple(arrays[prefix + part] for part in ("data", "indices", "indptr"))
    matrix = sparse.csr_array(parts, (rows, columns))
    matrix.check_format(full_check=True)
    return matrix


def _nodes_named(path: Path, ends: NDArray[Any]) -> int:
    """Where only the edges tell, one damaged number would make millions of nodes."""
    nodes = int(ends.max()) + 1
    check_size(path, nodes=nodes)
    if nodes > ends.size + MOST_IMPLIED_NODES:
        raise InputError(
            f"{path}: an edge names node {nodes - 1:,}, far more than its edges can join; "
            "number the nodes from 0, or add node_labels"
        )
    return nodes


def _check(
    path: Path, nodes: int, ends: NDArray[Any], features: Matrix | None, labels: NDArray[Any]
) -> None:
    if ends.ndim != 2 or len(ends) != 2 or ends.dtype.kind not in "iu":
        raise InputError(f"{path}: its edges are not pairs of whole numbers; save them as [E, 2]")
    if ends.size and not 0 <= ends.min() <= ends.max() < nodes:
        raise InputError(f"{path}: an edge names none of its {nodes:,} nodes; number them from 0")
    if labels.shape != (nodes,) or labels.dtype.kind not in "iub" or labels.min() < -1:
        raise InputError(f"{path}: its labels are not {nodes:,} class numbers; use -1 for none")
    check_size(path, classes=int(labels.max()) + 1)
    if features is not None:
        values = features.data if sparse.issparse(features) else features
        if features.ndim != 2 or features.shape[0] != nodes or not _fit_float32(values):
            raise InputError(
                f"{path}: its features are not {nodes:,} rows of finite numbers; correct them"
            )
        check_size(path, features=features.shape[1])


def _fit_float32(values: NDArray[Any]) -> bool:
    if values.dtype.kind != "f":
        return values.dtype.kind in "biu"
    ends = float(values.min(initial=0)), float(values.max(initial=0))
    return all(abs(end) <= float(np.finfo(np.float32).max) for end in ends)


def _masks(path: Path, arrays: Arrays, split: int, nodes: int) -> dict[str, NDArray[np.bool_]]:
    stacks = {
        name: np.atleast_2d(arrays[key]).astype(bool)
        for name in MASKS
        for key in (name, f"{name}s")
        if key in arrays
    }
    if any(stack.shape[1:] != (nodes,) for stack in stacks.values()):
        raise InputError(f"{path}: its masks are not [splits, {nodes}]; save them in that shape")
    count = min(map(len, stacks.values()), default=1)
    if not 0 <= split < count:
        raise InputError(f"{path}: has no split {split}; choose from 0 to {count - 1}")
    return {name: stack[split] for name, stack in stacks.items()}
