"""Saving events."""

from pathlib import Path

import numpy as np

from snncore.errors import InputError
from snncore.events.container import Events
from snncore.files import AnyPath, written_whole


def write_events(path: AnyPath, events: Events) -> None:
    """Save events and their sensor's size as `.npz`. The file appears whole or not at all."""
    path = Path(path)
    if path.suffix.lower() != ".npz":
        raise InputError(f"{path}: events are saved as NumPy archives: end the name in .npz")
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}: make it first")
    t, x, y, p = events.t, events.x, events.y, events.p
    with written_whole(path) as scratch, scratch.open("wb") as file:
        np.savez(file, t=t, x=x, y=y, p=p, width=events.width, height=events.height)
