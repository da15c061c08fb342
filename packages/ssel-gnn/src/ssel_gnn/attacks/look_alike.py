"""Edges between nodes of different classes that look alike, and so pass a similarity gate."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.extmath import safe_sparse_dot
from torch import Tensor

from snncore.errors import InputError
from ssel_gnn.attacks.guessing import guess_labels
from ssel_gnn.attacks.pairs import Pairs, both_ways, budget, pair, pairs_of, with_pairs
from ssel_gnn.baselines.inputs import smoothing_matrix
from ssel_gnn.features import similarity_rows
from ssel_gnn.graphs.fields import AnyGraph

MAX_PARTNERS = 20_000  # that a victim is compared with, which keeps the search linear in nodes
VICTIMS_AT_ONCE = 128


def look_alike_edges(
    data: AnyGraph, ratio: float, rng: np.random.Generator, victims: Tensor
) -> AnyGraph:
    """Add `ratio` times the edges, each from a victim to a look-alike of one other class.

    Args:
        data: The attacker knows the labels in `data.y`, and guesses those that are -1.
        victims: A mask: the training nodes to poison, or the nodes whose prediction is to change.
    """
    if data.x is None:
        raise InputError("the graph has no features by which nodes look alike; use another attack")
    pairs, nodes, rows = pairs_of(data), data.num_nodes, similarity_rows(data.x)
    links = smoothing_matrix(both_ways(pairs, nodes), nodes)
    # Among unsure guesses, the most alike pairs would be of one class, with one guess wrong.
    labels, sure = guess_labels(data)
    if "train_mask" in data:  # Training would correct these partners.
        sure &= ~data.train_mask.cpu().numpy()
    partners = rng.permutation(np.flatnonzero(sure))[:MAX_PARTNERS]
    partners = partners[labels[partners].argsort(stable=True)]
    theirs, classes = rows[partners].T, labels[partners]
    chosen, shares = _shares(victims, np.diff(links.indptr) - 1, budget(pairs, ratio), rng)

    place = np.full(nodes, len(partners))  # A node that is no partner gets a spare last place.
    place[partners] = np.arange(len(partners))
    added, picked_by = [pairs], defaultdict[int, list[int]](list)
    for start in range(0, len(chosen), VICTIMS_AT_ONCE):
        part = slice(start, start + VICTIMS_AT_ONCE)
        cosines = safe_sparse_dot(rows[chosen[part]], theirs, dense_output=True)
        for victim, share, cosine in zip(chosen[part], shares[part], cosines, strict=True):
            free = np.append(classes != labels[victim], False)
            free[place[links.indices[links.indptr[victim] : links.indptr[victim + 1]]]] = False
            free[place[picked_by[victim]]] = False
            free = free[:-1]
            picked = partners[free][_of_one_class(cosine[free], classes[free], share)]
            added.append(pair(victim, picked, nodes))
            for partner in picked:
                picked_by[partner].append(victim)
    return with_pairs(data, np.concatenate(added))


def _shares(
    victims: Tensor, degree: Pairs, edges: int, rng: np.random.Generator
) -> tuple[Pairs, Pairs]:
    """The least connected victims first get twice their own edges and loop; then all alike."""
    chosen = rng.permutation(np.flatnonzero(victims.cpu().numpy()))
    if not len(chosen):
        raise InputError("the mask of victims is empty; mark at least one node")
    chosen = chosen[degree[chosen].argsort(stable=True)]
    shares = np.diff(np.minimum(np.cumsum(2 * (degree[chosen] + 1)), edges), prepend=0)
    each, rest = divmod(edges - shares.sum(), len(chosen))
    shares += each + (np.arange(len(chosen)) < rest)
    return chosen[shares > 0], shares[shares > 0]


def _of_one_class(cosine: NDArray[np.float32], classes: Pairs, count: int) -> Pairs:
    """The `count` most alike of the class that has the best ones; others fill up a small class."""
    if len(cosine) <= count:
        return np.arange(len(cosine))
    names, starts = np.unique(classes, return_index=True)
    merits = [np.sort(part)[-count:].sum() for part in np.split(cosine, starts[1:])]
    preference = cosine + 3 * (classes == names[np.argmax(merits)])
    return np.argpartition(-preference, count)[:count]
