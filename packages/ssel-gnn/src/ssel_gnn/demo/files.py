"""A simulated graph as the CSV files that a user would have."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from snncore.errors import InputError
from snncore.files import written_whole
from ssel_gnn.graphs.fields import AnyGraph

NAMES = ("edges.csv", "features.csv", "labels.csv")
TOPICS = ("astronomy", "biology", "chemistry", "geology", "physics")


def write_graph(data: AnyGraph, folder: Path, overwrite: bool) -> None:
    """The ids sort as the nodes do, so the files load in the same order."""
    if not overwrite and any((folder / name).exists() for name in NAMES):
        raise InputError(
            f"{folder}: already has a graph; choose another --out, or pass --overwrite"
        )
    ids = pl.Series("id", [f"paper-{node:04}" for node in range(data.num_nodes)])
    source, target = data.edge_index[:, data.edge_index[0] < data.edge_index[1]].numpy()
    words = data.x.to_dense().byte().numpy()
    parts = np.select([data.train_mask.numpy(), data.val_mask.numpy()], ["train", "val"], "test")
    tables: tuple[dict[str, Any], ...] = (
        {"source": ids.gather(source), "target": ids.gather(target)},
        {"id": ids, **{f"word{number}": column for number, column in enumerate(words.T)}},
        {"id": ids, "label": pl.Series(TOPICS).gather(data.y.numpy()), "split": parts},
    )
    folder.mkdir(parents=True, exist_ok=True)
    for name, columns in zip(NAMES, tables, strict=True):
        with written_whole(folder / name) as scratch:
            pl.DataFrame(columns).write_csv(scratch)
