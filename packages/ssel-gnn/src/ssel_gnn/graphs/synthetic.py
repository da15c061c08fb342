"""A simulated graph that behaves like a citation network."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from snncore.errors import InputError
from ssel_gnn.graphs.build import Matrix, build_graph
from ssel_gnn.graphs.fields import Fields, as_data

if TYPE_CHECKING:
    from torch_geometric.data import Data

WORDS_PER_NODE = 24
ON_TOPIC = 0.2  # the share of a node's words that come from its class's own vocabulary
GROUP_NODES, GROUP_WORDS, WITHIN_GROUP = 20, 8, 0.7  # the last is a share of a class's edges
CLASS_DISTANCE = 1.8  # of a class's Gaussian mean from the origin, in standard deviations


def citation_like(
    nodes: int = 600,
    classes: int = 5,
    *,
    seed: int = 0,
    edges: int | None = None,
    features: int = 200,
    homophily: float = 0.85,
    gaussian: bool = False,
    subtopics: bool = False,
) -> "Data":
    """A graph whose features tell the class only roughly, and whose edges mostly join like nodes.

    `edges` pairs are drawn (by default three for each node) and the few repeats dropped; a share
    `homophily` of them lie within a class. Features are a bag of words, or with `gaussian=True`
    dense and normal. Each class is split 10% training, 10% validation and 80% test.

    With `subtopics`, a class falls into small groups that cite one another and share some words.
    Linked nodes are then more alike than their class explains, as in real citation graphs.
    """
    edges = 3 * nodes if edges is None else edges
    return as_data(simulate(nodes, classes, seed, edges, features, homophily, gaussian, subtopics))


def simulate(
    nodes: int,
    classes: int,
    seed: int,
    edges: int,
    features: int,
    homophily: float,
    gaussian: bool,
    subtopics: bool,
) -> Fields:
    """`citation_like`, with no need of PyG."""
    if classes < 2 or nodes < 3 * classes or features < classes:
        raise InputError(
            f"{nodes} nodes and {features} features cannot show {classes} classes; "
            "give two classes or more, with three nodes and a feature for each"
        )
    rng = np.random.default_rng(seed)
    node_at = rng.permutation(nodes).astype(np.int32)  # place p has class p % classes
    place = np.argsort(node_at)
    labels, rank = place % classes, place // classes
    ends = _edges(nodes, classes, edges, homophily, rng)
    x = (_gaussian if gaussian else _words)(labels, classes, features, rng)
    if subtopics:
        # Groups take turns by rank, so that each has nodes in every part of the split.
        groups = classes * max(1, nodes // classes // GROUP_NODES)
        _cite_within_groups(*ends, nodes, classes, groups, rng)
        x = x + _group_words(place % groups, groups, features, rng)
    part = rank // max(1, nodes // classes // 10)
    masks = {"train_mask": part == 0, "val_mask": part == 1, "test_mask": part > 1}
    return build_graph(nodes, (node_at[ends[0]], node_at[ends[1]]), x, labels, masks)


def _edges(
    nodes: int, classes: int, count: int, homophily: float, rng: np.random.Generator
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    source = rng.integers(nodes, size=count, dtype=np.int32)
    shift = rng.integers(1, classes, count, dtype=np.int32)
    shift[rng.random(count, np.float32) < homophily] = 0
    # Squaring makes a few nodes much cited; the shuffle keeps those from being the training nodes.
    ranks = rng.permutation(nodes // classes).astype(np.int32)
    rank = ranks[(rng.random(count) ** 2 * len(ranks)).astype(np.int32)]
    return source, rank * classes + (source + shift) % classes


def _cite_within_groups(
    source: NDArray[np.int32],
    target: NDArray[np.int32],
    nodes: int,
    classes: int,
    groups: int,
    rng: np.random.Generator,
) -> None:
    moved = (source % classes == target % classes) & (rng.random(len(source)) < WITHIN_GROUP)
    target[moved] = source[moved] % groups + groups * rng.integers(
        nodes // groups, size=moved.sum()
    )


def _group_words(
    group: NDArray[np.intp], groups: int, features: int, rng: np.random.Generator
) -> Matrix:
    """Each node uses about half of its group's words."""
    words = rng.integers(features, size=(groups, GROUP_WORDS))[group]
    used = rng.random(words.shape) < 0.5
    entries = np.ones(used.sum(), bool), (used.nonzero()[0], words[used])
    return sparse.csr_array(entries, (len(group), features))


def _words(
    labels: NDArray[np.intp], classes: int, features: int, rng: np.random.Generator
) -> Matrix:
    shape, own = (len(labels), WORDS_PER_NODE), features // classes
    topical = labels[:, None] * own + rng.integers(own, size=shape)
    words = np.where(rng.random(shape) < ON_TOPIC, topical, rng.integers(features, size=shape))
    rows = np.arange(len(labels)).repeat(WORDS_PER_NODE)
    present = np.ones(words.size, bool)
    return sparse.csr_array((present, (rows, words.ravel())), (len(labels), features))


def _gaussian(
    labels: NDArray[np.intp], classes: int, features: int, rng: np.random.Generator
) -> Matrix:
    means = rng.standard_normal((classes, features), np.float32)
    means *= CLASS_DISTANCE / np.linalg.norm(means, axis=1, keepdims=True)
    x = rng.standard_normal((len(labels), features), np.float32)
    x += means[labels]
    return x
