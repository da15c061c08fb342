"""`run_demo`: simulate, tamper, train, compare and plot."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

from snncore.app.page import Section, Table, write_page
from snncore.app.progress import say
from snncore.files import AnyPath
from ssel_gnn.attacks import add_edges
from ssel_gnn.attacks.pairs import pair, pairs_of
from ssel_gnn.baselines import GCN, MLP
from ssel_gnn.baselines.baseline import Baseline
from ssel_gnn.classifier import SSELClassifier
from ssel_gnn.demo import files, plots
from ssel_gnn.graphs.fields import AnyGraph
from ssel_gnn.graphs.load import read_source
from ssel_gnn.graphs.splits import without_test_labels
from ssel_gnn.graphs.synthetic import simulate
from ssel_gnn.runs import folder, train

NODES, WORDS = 1000, 500
EDGES_PER_NODE, HOMOPHILY = 2, 0.9  # With more edges, a vote of all neighbours needs no gate.
PLANTED_PER_EDGE = 1.0
GRAPH, RUN, PAGE = "graph", "run", "demo.html"


@dataclass(frozen=True)
class Demo:
    """Where things are; each model's test accuracy; and how well planted edges are found."""

    graph: Path
    run: Path
    page: Path
    accuracy: dict[str, dict[str, float]]
    auroc: float

    def table(self) -> Table:
        rows = [
            [model, *(f"{score:.1%}" for score in scores.values())]
            for model, scores in self.accuracy.items()
        ]
        return Table("Test accuracy on a simulated graph", ["Model", "Clean", "Tampered"], rows)


def run_demo(out: AnyPath, *, seed: int = 0, device: str = "auto", overwrite: bool = False) -> Demo:
    """Write a tampered graph, a run trained on it and a page of plots into the folder `out`."""
    out, on_clean = Path(out), SSELClassifier(seed, device=device)
    folder.check_free(out, [PAGE], overwrite)
    say("This graph is simulated")
    clean = simulate(
        NODES,
        len(files.TOPICS),
        seed=seed,
        edges=EDGES_PER_NODE * NODES,
        features=WORDS,
        homophily=HOMOPHILY,
        gaussian=False,
        subtopics=True,
    )
    tampered = add_edges(clean, PLANTED_PER_EDGE, np.random.default_rng(seed))
    files.write_graph(tampered, out / GRAPH, overwrite)
    run = train(out / GRAPH, out / RUN, seed=seed, device=device, overwrite=overwrite)
    say("Training on the clean graph, and training the baselines")
    alone = _accuracy(MLP(seed), clean)
    accuracy = {
        "SSEL": {
            "clean": _accuracy(on_clean, clean),
            "tampered": run.report["test_accuracy"],
        },
        "GCN": {"clean": _accuracy(GCN(seed), clean), "tampered": _accuracy(GCN(seed), tampered)},
        "Features alone (MLP)": {"clean": alone, "tampered": alone},
    }
    seen = without_test_labels(read_source(out / GRAPH))  # with the names that the model knows
    once = (seen.edge_index[0] < seen.edge_index[1]).numpy()
    scores = run.classifier.score_edges(seen).cpu().numpy()[once]
    planted = _is_planted(seen.edge_index.numpy()[:, once], clean)
    demo = Demo(out / GRAPH, out / RUN, out / PAGE, accuracy, float(roc_auc_score(planted, scores)))
    sections = [
        Section(
            "Accuracy",
            "Each model is trained anew on each graph, with one seed, and makes its choices on "
            "the validation nodes.",
            plots.accuracy_figure(accuracy),
            [demo.table()],
        ),
        Section(
            "Suspect edges",
            f"The scores in suspect_edges.csv find the planted edges at AUROC {demo.auroc:.2f}. "
            "A fifth of them join papers of one topic by chance, and do no harm.",
            plots.suspicion_figure(scores, planted),
        ),
        _refinement(run.classifier, seen, clean),
    ]
    summary = (
        f"A simulated citation graph of {NODES:,} papers on {len(files.TOPICS)} topics has "
        f"{np.sum(~planted):,} true edges. Then {planted.sum():,} more were planted at random. "
        "A tenth of the labels train the models, and another tenth validates them. Papers that "
        "cite one another tend to share words, which is what lets the gate tell true edges from "
        "planted ones; without that, SSEL has little to go on."
    )
    write_page(demo.page, "SSEL on a simulated, tampered graph", summary, sections)
    return demo


def _accuracy(model: SSELClassifier | Baseline, data: AnyGraph) -> float:
    seen = without_test_labels(data)
    right = model.fit(seen).predict(seen).cpu() == data.y
    return float(right[data.test_mask].double().mean())


def _is_planted(ends: plots.Ends, clean: AnyGraph) -> NDArray[np.bool_]:
    return ~np.isin(pair(ends[0], ends[1], clean.num_nodes), pairs_of(clean))


def _refinement(classifier: SSELClassifier, tampered: AnyGraph, clean: AnyGraph) -> Section:
    given = tampered.edge_index[:, tampered.edge_index[0] < tampered.edge_index[1]].numpy()
    refined = classifier.refine(tampered)
    graphs = {
        "Tampered": (given, np.ones(given.shape[1], np.float32), np.ones(given.shape[1], bool)),
        "Refined": tuple(
            each.cpu().numpy() for each in (refined.edge_index, refined.weight, refined.observed)
        ),
    }
    panels, labels = {}, clean.y.numpy()
    for title, (ends, weight, observed) in graphs.items():
        planted = observed & _is_planted(ends, clean)
        kinds = zip(plots.KIND_COLOURS, (observed & ~planted, planted, ~observed), strict=True)
        within = weight[labels[ends[0]] == labels[ends[1]]].sum() / weight.sum()
        panels[f"{title}: {within:.0%} of the weight is within a topic"] = {
            kind: (ends[:, among], weight[among]) for kind, among in kinds
        }
    return Section(
        "The graph before and after refinement",
        f'Validation chose "{classifier.choices_["candidate"]}", which '
        f"{classifier.model_.settings.edge_use}. Each dot is an edge, and its area is the edge's "
        "weight. Papers are sorted by their true topic, so edges within a topic lie in the squares "
        "on the diagonal.",
        plots.adjacency_figure(panels, labels, files.TOPICS),
    )
