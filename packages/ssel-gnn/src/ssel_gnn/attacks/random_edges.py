"""Edges added and removed at random. `ratio` is the changed pairs as a share of the edges."""

import numpy as np

from ssel_gnn.attacks.pairs import Pairs, budget, pair, pairs_of, with_pairs
from ssel_gnn.graphs.fields import AnyGraph


def add_edges(data: AnyGraph, ratio: float, rng: np.random.Generator) -> AnyGraph:
    """Link `ratio` times as many pairs as there are edges, at random."""
    pairs = pairs_of(data)
    return _changed(data, pairs, budget(pairs, ratio), 0, rng)


def remove_edges(data: AnyGraph, ratio: float, rng: np.random.Generator) -> AnyGraph:
    """Remove a random share `ratio` of the edges."""
    pairs = pairs_of(data)
    return _changed(data, pairs, 0, budget(pairs, ratio), rng)


def flip_edges(data: AnyGraph, ratio: float, rng: np.random.Generator) -> AnyGraph:
    """Change `ratio` times the edges at random: half are removed, and half added.

    Pairs drawn evenly would nearly all add.
    """
    pairs = pairs_of(data)
    changes = budget(pairs, ratio)
    return _changed(data, pairs, changes - changes // 2, changes // 2, rng)


def _changed(
    data: AnyGraph, pairs: Pairs, added: int, removed: int, rng: np.random.Generator
) -> AnyGraph:
    kept = rng.permutation(pairs)[removed:]
    return with_pairs(data, np.concatenate([kept, _unlinked(pairs, data.num_nodes, added, rng)]))


def _unlinked(pairs: Pairs, nodes: int, count: int, rng: np.random.Generator) -> Pairs:
    """`count` pairs that have no edge, or all of them if there are fewer."""
    possible = nodes * (nodes - 1) // 2
    drawn = rng.choice(possible, min(possible, count + len(pairs)), replace=False)
    # With the nodes on a ring, each pair is one node and a step of at most half the way round.
    step, node = np.divmod(drawn, nodes)
    candidates = pair(node, (node + step + 1) % nodes, nodes)
    return candidates[~np.isin(candidates, pairs)][:count]
