"""A classifier's answers as three tables, under the user's own ids and class names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import torch

from snncore.app.text import printable
from ssel_gnn.classifier import SSELClassifier
from ssel_gnn.graphs.fields import AnyGraph
from ssel_gnn.runs.folder import COLUMNS, LABELS, REFINED, SUSPECT, Writers

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# Leading apostrophes count too, so that =x and '=x stay different.
_FORMULA = re.compile(r"['\s]*[=+\-@]")
_NUMBER = re.compile(r"[-+](\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Labels:
    """Each node's likeliest class, and the probability that the model gives it."""

    ids: list[str]
    labels: list[str]
    confidence: list[float]


def label_nodes(classifier: SSELClassifier, data: AnyGraph) -> Labels:
    confidence, classes = classifier.predict_proba(data).cpu().max(dim=1)
    labels = [data.class_names[each] for each in classes.tolist()]
    return Labels(data.node_ids, labels, confidence.tolist())


def result_writers(classifier: SSELClassifier, data: AnyGraph, labels: Labels) -> Writers:
    ids = pl.Series(list(map(as_cell, data.node_ids)))
    cells = {name: as_cell(name) for name in data.class_names}
    classes = pl.Series([cells[label] for label in labels.labels])
    return {
        LABELS: partial(_write, LABELS, [ids, classes, pl.Series(labels.confidence)]),
        REFINED: lambda path: _write(REFINED, _refined(classifier, data, ids), path),
        SUSPECT: lambda path: _write(SUSPECT, _suspect(classifier, data, ids), path),
    }


def as_cell(text: str) -> str:
    """Text that a spreadsheet does not run, and that cannot steer a terminal."""
    text = _CONTROLS.sub(lambda found: printable(found[0]), text)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _refined(classifier: SSELClassifier, data: AnyGraph, ids: pl.Series) -> list[pl.Series]:
    graph = classifier.refine(data)
    low, high = np.sort(graph.edge_index.cpu().numpy(), axis=0)
    order = np.argsort(low * len(ids) + high)
    origin = pl.Series(["added", "observed"]).gather(graph.observed.cpu().byte().numpy()[order])
    weight = pl.Series(graph.weight.detach().cpu().numpy()[order])
    return [ids.gather(low[order]), ids.gather(high[order]), weight, origin]


def _suspect(classifier: SSELClassifier, data: AnyGraph, ids: pl.Series) -> list[pl.Series]:
    scores = classifier.score_edges(data).cpu().numpy()
    source, target = data.edge_index.cpu().long()
    keys = (torch.minimum(source, target) * len(ids) + torch.maximum(source, target)).numpy()
    pairs, first = np.unique(keys, return_index=True)
    low, high = np.divmod(pairs, len(ids))
    order = np.argsort(-scores[first], kind="stable")
    order = order[(low != high)[order]]
    return [ids.gather(low[order]), ids.gather(high[order]), pl.Series(scores[first[order]])]


def _write(name: str, columns: Sequence[pl.Series], path: Path) -> None:
    with path.open("wb") as file:
        pl.DataFrame(dict(zip(COLUMNS[name], columns, strict=True))).write_csv(
            file, float_precision=6
        )
