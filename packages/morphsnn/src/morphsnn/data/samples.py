"""A labelled image, recording or stretch of a long one, and reading it as frames."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from morphsnn.data.images import given_image, is_image, quiet_pillow, read_image
from morphsnn.data.parallel import decoded
from morphsnn.data.recordings import read_recording, require_events
from morphsnn.framing import AnyFraming, Framing, ImageFraming
from snncore.app.progress import say, some_of, track
from snncore.errors import InputError
from snncore.events import EVENT_SUFFIXES, Events
from snncore.events.formats.stream import Sensor
from snncore.files import AnyPath

if TYPE_CHECKING:
    from torch import Tensor

    from morphsnn.data.kept_frames import KeptFrames

Source = AnyPath | Events | Image.Image | NDArray[np.uint8]
Part = Literal["train", "validation", "test"]


@dataclass(frozen=True, slots=True)
class Sample:
    """One example to learn from or to judge.

    Attributes:
        path: Its file. An image in one of CIFAR's batches has a path below that batch's.
        name: The path within the data folder, with forward slashes.
        part: None until the folders, a manifest or the split decide it.
        span_us: The start and end within the file, or None for all of it.
        subject_is_unclear: Whether the name could mean either of two subjects.
        dataset, sensor: The public set that it is of, and the sensor that recorded that set.
    """

    path: Path
    name: str
    label: str
    part: Part | None = None
    subject: str | None = None
    span_us: tuple[int, int] | None = None
    subject_is_unclear: bool = False
    dataset: str | None = None
    sensor: Sensor | None = None

    @property
    def is_image(self) -> bool:
        return is_image(self.path)


def frames_of(source: Source, framing: AnyFraming) -> NDArray[Any]:
    """The frames of one recording or image, given as a file or held in memory."""
    if isinstance(framing, ImageFraming):
        if isinstance(source, Events):
            raise _not_an_image("the input")
        with quiet_pillow():
            if isinstance(source, Image.Image | np.ndarray):
                return framing.frames(given_image(source))
            return _image_frames(Path(source), framing)
    if isinstance(source, Image.Image | np.ndarray):
        raise InputError(
            "the input is an image or an array, but the classifier knows recordings; "
            "give it Events or a file of them"
        )
    if isinstance(source, Events):
        name, events = "the recording", source
    else:
        name, events = str(source), read_recording(Path(source), framing)
    say_if_scaled(require_events(events, name), name, framing)
    return framing.frames(events)


def batches_of(
    samples: Sequence[Sample],
    framing: AnyFraming,
    batch_size: int,
    title: str,
    kept: "KeptFrames | None" = None,
) -> Iterator["Tensor"]:
    """[B, *framing.shape] for the samples in order, under a progress bar."""
    import torch

    rescaled: set[str] = set()
    frames = track(framed(samples, framing, rescaled, kept), title, len(samples))
    while batch := list(islice(frames, batch_size)):
        yield torch.from_numpy(np.stack(batch))
    if rescaled and isinstance(framing, Framing):
        names = some_of(sorted(rescaled))
        say(f"Scaled to fit the {framing.width}×{framing.height} sensor: {names}")


def framed(
    samples: Sequence[Sample],
    framing: AnyFraming,
    rescaled: set[str] | None = None,
    kept: "KeptFrames | None" = None,
) -> Iterator[NDArray[Any]]:
    """Each sample's frames in turn. The names of those from another sensor join `rescaled`."""
    ready = [kept and kept.take(sample, framing) for sample in samples]
    missing = [sample for sample, frames in zip(samples, ready, strict=True) if frames is None]
    others = _read_and_framed(missing, framing, rescaled)
    return (next(others) if each is None else np.asarray(each, framing.dtype) for each in ready)


def _read_and_framed(
    samples: Sequence[Sample], framing: AnyFraming, rescaled: set[str] | None
) -> Iterator[NDArray[Any]]:
    if isinstance(framing, ImageFraming):
        paths = [sample.path for sample in samples]
        return decoded(lambda path: _image_frames(path, framing), paths, paths)

    def frames_in_one_file(inside: Sequence[Sample]) -> list[NDArray[Any]]:
        events = read_recording(inside[0].path, framing, inside[0].sensor)
        if rescaled is not None and not framing.fits(events):
            rescaled.add(inside[0].name)
        return [framing.frames(events_of(sample, events)) for sample in inside]

    files = list(_neighbours(samples))
    return chain.from_iterable(decoded(frames_in_one_file, files, [each[0].path for each in files]))


def events_of(sample: Sample, recording: Events) -> Events:
    """The sample's share of its file's events. Only a public set's sample may have none."""
    events = recording.between(*sample.span_us) if sample.span_us else recording
    if len(events) or sample.dataset:
        return events
    if sample.span_us is None:
        return require_events(events, sample.path)
    raise InputError(
        f"{sample.path}: holds no events from {sample.span_us[0]} to {sample.span_us[1]} µs; "
        f"correct or remove that row of {sample.path.stem}_labels.csv"
    )


def require_kind(samples: Sequence[Sample], framing: AnyFraming, data: object) -> None:
    if samples[0].is_image != isinstance(framing, ImageFraming):
        given, known = ("images", "recordings") if samples[0].is_image else ("recordings", "images")
        raise InputError(f"{data}: holds {given}, but the classifier knows {known}; give it those")


def say_if_scaled(events: Events, name: str, framing: Framing) -> None:
    if not framing.fits(events):
        say(
            f"{name} is {events.width}×{events.height} and was scaled to fit the "
            f"{framing.width}×{framing.height} sensor that the classifier knows"
        )


def _neighbours(samples: Sequence[Sample], most: int = 128) -> Iterator[list[Sample]]:
    """Runs of samples that share a long recording, which is then read once for the run."""
    for _, inside in groupby(samples, lambda sample: sample.path):
        while run := list(islice(inside, most)):
            yield run


def _image_frames(path: Path, framing: ImageFraming) -> NDArray[np.uint8]:
    if path.suffix.lower() in EVENT_SUFFIXES:
        raise _not_an_image(path)
    return framing.frames(read_image(path, framing.shape[-1]))


def _not_an_image(name: object) -> InputError:
    return InputError(f"{name}: is a recording, but the classifier knows images; give it those")
