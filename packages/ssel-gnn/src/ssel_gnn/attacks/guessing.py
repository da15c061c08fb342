"""What an attacker can work out about the labels that it does not know."""

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from snncore.errors import InputError
from ssel_gnn.attacks.pairs import both_ways, pairs_of
from ssel_gnn.baselines.inputs import smoothing_matrix
from ssel_gnn.features import similarity_rows
from ssel_gnn.graphs.fields import AnyGraph

SMOOTHING_STEPS, TELEPORT = 10, 0.1


def guess_labels(data: AnyGraph) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Each node's class, and whether it is known or among the surer half of its class's guesses.

    A logistic regression on the features is smoothed along the edges, with the known labels.
    """
    y, nodes = data.y.cpu().numpy(), data.num_nodes
    known = y >= 0
    classes = np.unique(y[known])
    if len(classes) < 2:
        raise InputError("the attacker knows fewer than two classes; label nodes of at least two")
    start = np.full((nodes, len(classes)), 1e-12)
    if data.x is not None:
        rows = similarity_rows(data.x)
        model = LogisticRegression(C=10, class_weight="balanced", max_iter=1000)
        start = model.fit(rows[known], y[known]).predict_proba(rows)
    start[known] = y[known, None] == classes
    belief, links = start, smoothing_matrix(both_ways(pairs_of(data), nodes), nodes)
    for _ in range(SMOOTHING_STEPS):
        belief = (1 - TELEPORT) * (links @ belief) + TELEPORT * start
    labels = np.where(known, y, classes[belief.argmax(axis=1)])
    confidence, sure = belief.max(axis=1) / belief.sum(axis=1), known.copy()
    for label in np.unique(labels[~known]):
        guessed = ~known & (labels == label)
        sure[guessed] = confidence[guessed] >= np.median(confidence[guessed])
    return labels, sure
