"""`predict`: a saved run on the same graph, a changed one or a new one."""

from pathlib import Path

from snncore.app.progress import say, some_of
from snncore.errors import InputError
from snncore.files import AnyPath
from ssel_gnn.classifier import SSELClassifier
from ssel_gnn.graphs.build import numbered
from ssel_gnn.graphs.load import Source, read_source, source_name, text_files
from ssel_gnn.graphs.splits import without_test_labels
from ssel_gnn.runs import folder
from ssel_gnn.runs.matching import classes_in, with_classes, with_features
from ssel_gnn.runs.results import Labels, label_nodes, result_writers


def predict(
    run: AnyPath,
    graph: Source,
    out: AnyPath | None = None,
    *,
    edges: AnyPath | None = None,
    features: AnyPath | None = None,
    labels: AnyPath | None = None,
    split: int = 0,
    root: AnyPath | None = None,
    device: str = "auto",
    overwrite: bool = False,
) -> Labels:
    """Label every node, and with `out` write the three result files there.

    `run` is a run's folder or its model file. The graph needs no labels. Feature columns, and
    any labels, are matched to the model's by name.
    """
    model = Path(run, folder.MODEL) if Path(run).is_dir() else Path(run)
    if not model.is_file():
        raise InputError(f"{model}: no such file; give a folder that `ssel train` wrote")
    if out is not None:
        folder.check_not_input(Path(out), graph, text_files(graph, edges, features, labels, root))
        folder.check_free(Path(out), folder.COLUMNS, overwrite)
    classifier = SSELClassifier.load(model, device=device)
    where = source_name(graph, edges)
    data = read_source(graph, edges, features, labels, split, root)
    data = without_test_labels(data)
    if classifier.feature_names_ is not None:
        data = with_features(data, classifier.feature_names_, where)
    classes = classifier.class_names_ or numbered(classifier.model_.readout.out_features)
    if unknown := sorted(set(classes_in(data)) - set(classes)):
        say(f"{where}: the model was not trained on the classes {some_of(unknown)}")
    data = with_classes(data, classes)
    if "train_mask" not in data:  # Given labels help to judge the edges, as they do in `train`.
        data.train_mask = data.y >= 0
    found = label_nodes(classifier, data)
    if out is not None:
        folder.make_writable(Path(out))
        folder.write_together(Path(out), result_writers(classifier, data, found), overwrite)
    return found
