"""scikit-learn's 8×8 handwritten digits, moved before a simulated event camera."""

from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits

from morphsnn.demo.plan import DURATION_US, SENSOR_SIDE, TEST_SHARE
from snncore.app.progress import track
from snncore.events import moving_image, write_events


def write_digits(folder: Path) -> None:
    """Write train/DIGIT/*.npz and test/DIGIT/*.npz, leaving the files that are already there."""
    digits = load_digits()
    count = len(digits.images)
    for index in track(range(count), "Simulating", count):
        part = "train" if index < (1 - TEST_SHARE) * count else "test"
        path = folder / part / str(digits.target[index]) / f"{index:04}.npz"
        if not path.exists():
            events = moving_image(
                digits.images[index],
                width=SENSOR_SIDE,
                height=SENSOR_SIDE,
                duration_us=DURATION_US,
                rng=np.random.default_rng(index),
            )
            path.parent.mkdir(parents=True, exist_ok=True)
            write_events(path, events)
