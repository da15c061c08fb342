"""The edge, feature and label files, joined by their ids."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from snncore.app.progress import say
from snncore.errors import InputError
from ssel_gnn.graphs.build import MASKS, build_graph, check_size
from ssel_gnn.graphs.fields import Fields
from ssel_gnn.graphs.text import notes, totals
from ssel_gnn.graphs.text.edges import read_edges
from ssel_gnn.graphs.text.folder import GraphFiles
from ssel_gnn.graphs.text.ids import Names
from ssel_gnn.graphs.text.node_columns import find_columns
from ssel_gnn.graphs.text.nodes import NodeRows, read_nodes
from ssel_gnn.graphs.text.table import Table


def read_graph(files: GraphFiles) -> Fields:
    names = Names()
    edges = read_edges(Table(files.edges), names)
    first_edge = edges.top_ends if edges.top_is_numbers else []

    def is_known(text: str) -> bool:
        return text in first_edge or names.has(text)

    tables = {
        path: _read_table(path, files, names, is_known)
        for path in dict.fromkeys((files.features, files.labels))
        if path is not None
    }
    codes = edges.codes
    if edges.top_is_edge(names, [table.codes for table in tables.values()]):
        codes = np.column_stack([names.encode(pl.Series(edges.top_ends)), codes])
    ids, place = names.ordered()
    if not ids:
        raise InputError(f"{files.edges}: has no edges below its header; add some")
    check_size(files.edges, nodes=len(ids))
    ends = place[codes]
    del edges, codes
    if ends.size:
        totals.check_last_edge(files.edges, ends, ids)
    row_of = {path: table.row_of_each(ids, place) for path, table in tables.items()}
    for path, table in tables.items():
        totals.check_last_node(path, int(place[table.codes[-1]]), ends, ids)
        if ends.size and (row_of[path] == len(table.codes))[ends].all():
            raise InputError(
                f"{path}: none of its ids, such as {ids[place[table.codes[0]]][:40]!r}, is in "
                f"{files.edges}, which has {ids[ends[0, 0]][:40]!r}; write ids the same way in "
                "both, in a column called id"
            )
    notes.about_edges(files.edges, ends, ids)

    x, feature_names = None, None
    if files.features and (table := tables[files.features]).features is not None:
        notes.about_features(table, row_of[table.path], ids)
        x, feature_names = table.features[row_of[table.path]], table.feature_names
    y, class_names = np.full(len(ids), -1), None
    if source := files.labels or files.features:
        y, class_names = tables[source].labels[row_of[source]], tables[source].class_names
        notes.about_classes(tables[source], list(tables.values()))
    masks: dict[str, NDArray[np.bool_]] = {}
    for path, table in tables.items():  # The label file comes last, so its split wins.
        masks = _masks(path, table.parts[row_of[path]], y) or masks
    tables.clear()
    return build_graph(
        len(ids),
        (ends[0], ends[1]),
        x,
        y,
        masks,
        node_ids=ids,
        class_names=class_names,
        feature_names=feature_names,
    )


def _read_table(
    path: Path, files: GraphFiles, names: Names, is_known: Callable[[str], bool]
) -> NodeRows:
    table = Table(path)
    columns = find_columns(
        table, is_known, features=path == files.features, labels=path == files.labels
    )
    return read_nodes(table, columns, names)


def _masks(
    path: Path, parts: NDArray[np.int8], y: NDArray[np.int64]
) -> dict[str, NDArray[np.bool_]]:
    masks = {
        name: mask for part, name in enumerate(MASKS) if (mask := (parts == part) & (y >= 0)).any()
    }
    if "train_mask" in masks and (unused := np.count_nonzero((parts < 0) & (y >= 0))):
        say(f"{path}: labelled nodes that have no split, and so are not used: {unused:,}")
    return masks
