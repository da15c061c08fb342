"""`train`: a graph in, a run folder out."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from torch import Tensor

from snncore.app.json_files import JsonFormat
from snncore.app.progress import say
from snncore.errors import InputError
from snncore.files import AnyPath
from ssel_gnn.classifier import SSELClassifier
from ssel_gnn.graphs.build import MASKS, undirected
from ssel_gnn.graphs.fields import AnyGraph
from ssel_gnn.graphs.load import Source, read_source, source_name, text_files
from ssel_gnn.graphs.splits import blind, check_masks, with_split, without_test_labels
from ssel_gnn.runs import folder
from ssel_gnn.runs.matching import classes_in, with_classes
from ssel_gnn.runs.results import Labels, label_nodes, result_writers

REPORT_FORMAT = JsonFormat(version=1)


@dataclass(frozen=True)
class Run:
    """What `train` made. `report` holds the fields of report.json."""

    folder: Path
    classifier: SSELClassifier
    labels: Labels
    report: dict[str, Any]


def train(
    graph: Source,
    out: AnyPath,
    *,
    edges: AnyPath | None = None,
    features: AnyPath | None = None,
    labels: AnyPath | None = None,
    split: int = 0,
    root: AnyPath | None = None,
    form: Literal["diffusion", "spiking"] = "diffusion",
    seed: int = 0,
    epochs: int | None = None,
    hidden: int = 64,
    device: str = "auto",
    overwrite: bool = False,
) -> Run:
    """Fit a classifier on anything that `load_graph` reads, and save it and its results in `out`.

    The classifier never sees the labels of the graph's test part.
    """
    out = Path(out)
    classifier = SSELClassifier(seed, form=form, hidden=hidden, epochs=epochs, device=device)
    folder.check_not_input(out, graph, text_files(graph, edges, features, labels, root))
    folder.check_free(out, (folder.MODEL, folder.REPORT, *folder.COLUMNS), overwrite)
    data = read_source(graph, edges, features, labels, split, root)
    seen = _for_training(data, seed, source_name(graph, edges))
    folder.make_writable(out)
    sizes = _sizes(seen, data.y >= 0)
    say("Training on {nodes:,} nodes, {edges:,} edges and {features:,} features".format(**sizes))
    classifier.fit(seen)
    found = label_nodes(classifier, seen)
    report = {
        "graph": source_name(graph, edges),
        "validation_accuracy": classifier.validation_accuracy_,
        "test_accuracy": _test_accuracy(data, found),
        "settings": {
            "form": form,
            "seed": seed,
            "epochs": epochs,
            "hidden": hidden,
            "split": split,
        },
        "choices": classifier.choices_,
        "sizes": sizes,
        "classes": seen.class_names,
    }
    writers = {
        folder.MODEL: classifier.save,
        folder.REPORT: lambda path: REPORT_FORMAT.write(path, report),
        **result_writers(classifier, seen, found),
    }
    folder.write_together(out, writers, overwrite)
    return Run(out, classifier, found, report)


def _for_training(data: AnyGraph, seed: int, where: str) -> AnyGraph:
    """The graph with a split, and with no trace of the test labels, even in its list of classes."""
    check_masks(data)
    seen = blind(with_split(without_test_labels(data), seed))
    seen = with_classes(seen, classes_in(seen))
    if (classes := len(seen.class_names)) < 2:
        raise InputError(
            f"{where}: has {'one class' if classes else 'no labels'} to train on; label nodes of "
            "two classes or more, in a labels.csv with the columns id,label or with --labels"
        )
    if not (seen.train_mask & (seen.y >= 0)).any():
        raise InputError(f"{where}: no labelled node is in the training part; mark some as train")
    return seen


def _sizes(data: AnyGraph, labelled: Tensor) -> dict[str, int]:
    source, target = data.edge_index.cpu().numpy()
    return {
        "nodes": data.num_nodes,
        "edges": undirected(source, target, data.num_nodes).nnz // 2,
        "features": len(data.feature_names),
        "classes": len(data.class_names),
        **{
            name.replace("mask", "nodes"): int((data[name] & labelled).sum()) if name in data else 0
            for name in MASKS
        },
    }


def _test_accuracy(data: AnyGraph, found: Labels) -> float | None:
    if "test_mask" not in data:
        return None
    nodes = (data.test_mask & (data.y >= 0)).nonzero()[:, 0]
    pairs = zip(nodes.tolist(), data.y[nodes].tolist(), strict=True)
    right = sum(found.labels[node] == data.class_names[label] for node, label in pairs)
    return right / len(nodes) if len(nodes) else None
