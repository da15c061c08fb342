"""A labelled image, recording or stretch of a long one, and reading it as frames."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

from morphsnn.data.images import given_image, is_image, quiet_pillow, read_image
from morphsnn.data.parallel import decoded
from morphsnn.framing import AnyFraming, Framing, ImageFraming
from snncore.app.progress import say, some_of, track
from snncore.errors import InputError
from snncore.events import EVENT_SUFFIXES, Events, iter_events, read_events, stated_size

Source = str | os.PathLike[str] | Events | Image.Image | NDArray[np.uint8]
Part = Literal["train", "validation", "test"]


@dataclass(frozen=True, slots=True)
class Sample:
    """One example to learn from or to judge.

    Attributes:
        name: The file's path within the data folder, with forward slashes.
        part: None until the folders, a manifest or the split decide it.
        span_us: The start and end within the file, or None for all of it.
        subject_is_unclear: Whether the name could mean either of two subjects.
    """

    path: Path
    name: str
    label: str
    part: Part | None = None
    subject: str | None = None
    span_us: tuple[int, int] | None = None
    subject_is_unclear: bool = False

    @property
    def is_image(self) -> bool:
        return is_image(self.path)


def frames_of(source: Source, framing: AnyFraming) -> NDArray[Any]:
    """The frames of one recording or image, given as a file or held in memory."""
    if isinstance(source, Image.Image | np.ndarray):
        if not isinstance(framing, ImageFraming):
            raise _wrong_kind("the input", framing)
        with quiet_pillow():
            return framing.frames(given_image(source))
    if isinstance(source, Events):
        name, events = "the recording", source
        if not isinstance(framing, Framing):
            raise _wrong_kind("the input", framing)
    elif isinstance(framing, ImageFraming):
        with quiet_pillow():
            return _image_frames(Path(source), framing)
    else:
        name, events = str(source), read_recording(Path(source), framing)
    say_if_scaled(require_events(events, name), name, framing)
    return framing.frames(events)


def batches_of(
    samples: Sequence[Sample], framing: AnyFraming, batch_size: int, title: str
) -> Iterator[Tensor]:
    """[B, *framing.shape] for the samples in order, under a progress bar."""
    rescaled: list[str] = []
    frames = track(framed(samples, framing, rescaled), title, len(samples))
    while batch := list(islice(frames, batch_size)):
        yield torch.from_numpy(np.stack(batch))
    if rescaled and isinstance(framing, Framing):
        say(f"Scaled to fit the {framing.width}×{framing.height} sensor: {some_of(rescaled)}")


def framed(
    samples: Sequence[Sample], framing: AnyFraming, rescaled: list[str] | None = None
) -> Iterator[NDArray[Any]]:
    """Each sample's frames in turn. The names of those from another sensor join `rescaled`."""
    if isinstance(framing, ImageFraming):
        yield from decoded(lambda sample: _image_frames(sample.path, framing), samples)
        return
    for sample, events in zip(samples, read_samples(samples, framing), strict=True):
        if rescaled is not None and not framing.fits(events):
            rescaled.append(sample.name)
        yield framing.frames(events)


def say_if_scaled(events: Events, name: str, framing: Framing) -> None:
    if not framing.fits(events):
        say(
            f"{name} is {events.width}×{events.height} and was scaled to fit the "
            f"{framing.width}×{framing.height} sensor that the classifier knows"
        )


def _image_frames(path: Path, framing: ImageFraming) -> NDArray[np.uint8]:
    if path.suffix.lower() in EVENT_SUFFIXES:
        raise _wrong_kind(path, framing)
    return framing.frames(read_image(path, framing.shape[-1]))


def _wrong_kind(name: object, framing: AnyFraming) -> InputError:
    given, known = "an image", "event recordings"
    if isinstance(framing, ImageFraming):
        given, known = "an event recording", "images"
    return InputError(f"{name}: is {given}, but the classifier learnt from {known}; give it those")


def read_samples(samples: Sequence[Sample], framing: Framing) -> Iterator[Events]:
    """Each sample's events in turn. Neighbours that share a long recording read it once."""
    for path, neighbours in groupby(samples, lambda sample: sample.path):
        events = read_recording(path, framing)
        for sample in neighbours:
            yield events_of(sample, events)


def events_of(sample: Sample, recording: Events) -> Events:
    """The sample's share of its file's events, which may not be empty."""
    if sample.span_us is None:
        return require_events(recording, sample.path)
    start, end = sample.span_us
    if not len(events := recording.between(start, end)):
        raise InputError(
            f"{sample.path}: holds no events from {start} to {end} µs; "
            f"correct or remove that row of {sample.path.stem}_labels.csv"
        )
    return events


def read_recording(path: Path, framing: Framing) -> Events:
    """The file's events, on the sensor that it states or else on the framing's."""
    if is_image(path):
        raise _wrong_kind(path, framing)
    events = read_events(path)
    return events if stated_size(path) else framing.on_sensor(events)


def stream_recording(path: Path, framing: Framing) -> Iterator[Events]:
    """`read_recording`, a piece at a time."""
    if is_image(path):
        raise _wrong_kind(path, framing)
    chunks = iter_events(path)
    return chunks if stated_size(path) else map(framing.on_sensor, chunks)


def require_events(events: Events, name: object) -> Events:
    if not len(events):
        raise InputError(f"{name}: holds no events, so it has no class; leave it out")
    return events
