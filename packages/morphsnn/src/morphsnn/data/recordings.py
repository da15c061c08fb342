"""Reading a recording's events, with the conventions of the public sets that need them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from morphsnn.data.images import is_image
from morphsnn.framing import Framing
from snncore.errors import InputError
from snncore.events import Events, iter_events, read_events, stated_size
from snncore.events.formats.stream import Sensor, blamed_on, library_errors
from snncore.events.reading import read_with_stated_size

DVS128: Sensor = (128, 128)
ON_ITS_SIDE = re.compile(r"cifar10_[a-z]+_\d+\.aedat4?", re.IGNORECASE)
TONIC_GESTURE_FOLDER = re.compile(r"user\d\d_\w+")


def read_file(path: Path, is_public: bool = False) -> Events:
    return read_sized(path, is_public)[0]


def read_sized(path: Path, is_public: bool = False) -> tuple[Events, bool]:
    """The events, and whether the file settles the sensor's size.

    As `read_events`, except for CIFAR10-DVS's own files and tonic's copy of DVS-Gesture.
    A public set's times are microseconds, however still its scene.
    """
    if is_image(path):
        raise InputError(f"{path}: is an image, but the classifier knows recordings; give it those")
    if ON_ITS_SIDE.fullmatch(path.name):  # Upright, as SpikingJelly's converted files are.
        events = read_events(path, *DVS128)
        return Events(events.t, events.y, events.x, events.p, *DVS128, path), True
    if _is_tonic_gesture(path):
        return _tonic_gesture(path), True
    try:
        events, size = read_with_stated_size(path, time_unit="us" if is_public else None)
    except InputError:  # A file that states no size and is empty can only be read with one.
        with suppress(InputError):
            return read_events(path, 1, 1), stated_size(path) is not None
        raise
    return events, size is not None


def read_recording(path: Path, framing: Framing, sensor: Sensor | None = None) -> Events:
    """The file's events: on `sensor`, or else the one that it states, or else the framing's."""
    events, is_stated = read_sized(path, is_public=bool(sensor))
    return on_sensor(events, sensor) if sensor else placed(events, is_stated, framing)


def placed(events: Events, is_stated: bool, framing: Framing) -> Events:
    """On the framing's sensor, unless their file settles another."""
    return events if is_stated or framing.fits(events) else framing.on_sensor(events)


def stream_recording(path: Path, framing: Framing) -> Iterator[Events]:
    """`read_recording`, a piece at a time."""
    if is_image(path) or _has_conventions(path):
        return iter([read_file(path)])
    chunks = iter_events(path)
    return chunks if stated_size(path) else map(framing.on_sensor, chunks)


def on_sensor(events: Events, sensor: Sensor) -> Events:
    return Framing(*sensor).on_sensor(events)


def require_events(events: Events, name: object) -> Events:
    if not len(events):
        raise InputError(f"{name}: holds no events, so it has no class; leave it out")
    return events


def _has_conventions(path: Path) -> bool:
    return bool(ON_ITS_SIDE.fullmatch(path.name)) or _is_tonic_gesture(path)


def _is_tonic_gesture(path: Path) -> bool:
    if path.suffix != ".npy" or len(folders := path.absolute().parts[-3:-1]) < 2:
        return False
    return folders[0].startswith("ibmGesture") and bool(TONIC_GESTURE_FOLDER.fullmatch(folders[1]))


def _tonic_gesture(path: Path) -> Events:
    """Rows of x, y, polarity and milliseconds, with no names."""
    with blamed_on(path):
        path.stat()
        with library_errors():
            x, y, p, t_ms = np.array(np.load(path, mmap_mode="r").T, np.float64)
        return Events(np.rint(t_ms * 1000), x, y, p, *DVS128, path)
