"""Bounding the work on a large data set."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from morphsnn.data.samples import Sample
from snncore.errors import InputError

SAMPLES = 1000


def check_draw(samples: int | None, seed: int) -> None:
    if samples is not None and samples < 1:
        raise InputError(f"--samples is {samples}; give at least 1")
    if seed < 0:
        raise InputError(f"--seed is {seed}; give 0 or more")


def draw(samples: Sequence[Sample], most: int, seed: int) -> list[Sample]:
    """At most `most` of the samples, in their order, with each class keeping its share."""
    return [samples[i] for i in stratified([sample.label for sample in samples], most, seed)]


def stratified(labels: Sequence[Hashable], most: int, seed: int) -> list[int]:
    """The positions of at most `most` labels, ascending, with each label keeping its share."""
    rng = np.random.default_rng(seed)
    positions = defaultdict(list)
    for position, label in enumerate(labels):
        positions[label].append(position)
    # Each label's members are spread evenly from 0 to 1, so any cut takes its share of each.
    turns = np.empty(len(labels))
    for members in positions.values():
        turns[members] = (rng.permutation(len(members)) + rng.random()) / len(members)
    return sorted(np.argsort(turns)[:most].tolist())
