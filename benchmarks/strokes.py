"""A simulated task whose classes differ only in motion.

A few bright spots make four strokes together, one in each direction. The class is their cyclic
order. The spots, the strokes' lengths and the first stroke are drawn at random.
"""

from itertools import permutations
from pathlib import Path

import numpy as np
from scipy import ndimage

from snncore.events import Events, simulate, write_events

SIDE = 16
POSES_PER_STROKE = 4
HEADINGS = {"right": (0, 1), "down": (1, 0), "left": (0, -1), "up": (-1, 0)}
ORDERS = [("right", *others) for others in permutations(("down", "left", "up"))]
SAMPLES_PER_CLASS = {"train": 100, "test": 100}


def strokes(order: tuple[str, ...], rng: np.random.Generator) -> Events:
    spots = np.zeros((SIDE, SIDE))
    spots[tuple(rng.integers(SIDE, size=(2, rng.integers(3, 8))))] = rng.uniform(3, 8)
    texture = 0.2 + ndimage.gaussian_filter(spots, rng.uniform(0.8, 1.3), mode="wrap")
    headings = np.roll([HEADINGS[name] for name in order], rng.integers(len(order)), axis=0)
    moves = (headings * rng.uniform(1.5, 4, (len(order), 1))).repeat(POSES_PER_STROKE, 0)
    places = np.concatenate([[[0, 0]], moves.cumsum(0) / POSES_PER_STROKE])
    views = [ndimage.shift(texture, place, order=1, mode="grid-wrap") for place in places]
    return simulate(views, np.arange(len(views)) * 10_000, rng=rng)


def write_strokes(folder: Path) -> None:
    """The same files every time; those that are already there are left."""
    for part_index, (part, count) in enumerate(SAMPLES_PER_CLASS.items()):
        for class_index, order in enumerate(ORDERS):
            (place := folder / part / "-".join(order)).mkdir(parents=True, exist_ok=True)
            for index in range(count):
                if not (path := place / f"{index:03}.npz").exists():
                    rng = np.random.default_rng([part_index, class_index, index])
                    write_events(path, strokes(order, rng))
