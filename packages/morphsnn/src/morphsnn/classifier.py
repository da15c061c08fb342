"""A network with its class names and framing: all that it takes to label a raw recording."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from morphsnn import saving
from morphsnn.data.recordings import require_events, stream_recording
from morphsnn.data.samples import Source, frames_of, say_if_scaled
from morphsnn.framing import AnyFraming, Framing
from morphsnn.model import MorphSNN
from morphsnn.ood import Detector, Evidence
from morphsnn.predictions import Prediction, WindowPrediction
from morphsnn.run_folder import RunFolder, model_file
from morphsnn.windows import Window, sliding_windows
from snncore.app.progress import say
from snncore.devices import without_tf32
from snncore.errors import InputError
from snncore.events import Events
from snncore.events.checks import positive
from snncore.events.limits import MAX_DURATION_US
from snncore.files import AnyPath

BATCH_VALUES = 1 << 21
Unreadable = InputError | OSError


class Classifier:
    """Labels event recordings or images.

    Attributes:
        model: The network, in evaluation mode.
        classes: The name of each of its outputs.
        framing: How a recording or image becomes its input.
        trained_with: The settings and a digest of the data, if `train` made it.
        detector: Decides that an input is unknown. Without one, every input gets a class.
        home: The folder that it was loaded from, if any.
    """

    def __init__(
        self,
        model: MorphSNN,
        classes: Sequence[str],
        framing: AnyFraming,
        trained_with: Mapping[str, Any] | None = None,
        detector: Detector | None = None,
    ) -> None:
        if not len(classes) == len(set(classes)) == model.config.classes:
            raise InputError(
                f"the model has {model.config.classes} outputs, and {len(set(classes))} different "
                f"names among {len(classes)} were given; name each output once"
            )
        self.model = model.eval()
        self.classes = list(classes)
        self.framing = framing
        self.trained_with = trained_with
        self.detector = detector
        self.home: RunFolder | None = None

    @property
    def settings(self) -> dict[str, Any]:
        """Those that it was trained with; empty if `train` did not make it."""
        return dict((self.trained_with or {}).get("settings", {}))

    @property
    def batch_size(self) -> int:
        """As many samples as keep the memory of inference small, whatever the frames' size."""
        return min(64, max(1, BATCH_VALUES // math.prod(self.framing.input_shape)))

    @torch.no_grad()
    @without_tf32()
    def logits(self, frames: Tensor) -> Tensor:
        """[B, classes] on the CPU, for a batch of frames from `framing`."""
        logits: Tensor = self.model.eval()(self.inputs(frames))
        return logits.cpu()

    @torch.no_grad()
    @without_tf32()
    def evidence(self, frames: Tensor) -> Evidence:
        """As `logits`, with all that detectors read."""
        return Evidence.of(self.model.eval(), self.inputs(frames)).cpu()

    def inputs(self, frames: Tensor) -> Tensor:
        """What the network takes, on its device, for a batch of frames from `framing`."""
        return self.framing.inputs(frames.to(next(self.model.parameters()).device))

    def predict(self, source: Source) -> Prediction:
        """Label one recording or image: a file, events, a PIL image or a uint8 array [H, W, 3]."""
        return self._predictions([frames_of(source, self.framing)])[0]

    def predict_each(self, sources: Iterable[Source]) -> Iterator[Prediction | Unreadable]:
        """As `predict` for each in turn, but faster. One that cannot be read gives its error."""
        remaining = iter(sources)
        while batch := [self._frames_or_error(s) for s in islice(remaining, self.batch_size)]:
            found = iter(
                self._predictions([each for each in batch if isinstance(each, np.ndarray)])
            )
            yield from (next(found) if isinstance(each, np.ndarray) else each for each in batch)

    def _frames_or_error(self, source: Source) -> NDArray[Any] | Unreadable:
        try:
            return frames_of(source, self.framing)
        except (InputError, OSError) as error:
            return error.with_traceback(None)  # It would keep the file's events in memory.

    def predict_windows(
        self, recording: AnyPath | Events, window_us: int, step_us: int | None = None
    ) -> Iterator[WindowPrediction]:
        """Labels against time: a window every `step_us`, by default half a window.

        Make the window as long as the training samples. A file is read a piece at a time.
        """
        window_us = positive(window_us, "window_us", MAX_DURATION_US)
        step_us = positive(-(-window_us // 2) if step_us is None else step_us, "step_us", window_us)
        name = "the recording" if isinstance(recording, Events) else str(recording)
        if not isinstance(framing := self.framing, Framing):
            raise InputError(f"{name}: this classifier is for images, which have no windows")
        if isinstance(recording, Events):
            chunks = iter([recording])
        else:
            chunks = stream_recording(Path(recording), framing)
        first = require_events(next(chunks, Events([], [], [], [], 1, 1)), name)
        say_if_scaled(first, name, framing)
        windows = sliding_windows(chain([first], chunks), window_us, step_us)
        return self._judge_windows(windows, window_us, framing)

    def _judge_windows(
        self, windows: Iterator[Window], window_us: int, framing: Framing
    ) -> Iterator[WindowPrediction]:
        while batch := list(islice(windows, self.batch_size)):
            frames = [framing.frames(each.events) for each in batch if len(each.events)]
            found = iter(self._predictions(frames))
            for start_us, events in batch:
                prediction = next(found) if len(events) else None
                yield WindowPrediction(start_us, start_us + window_us, len(events), prediction)

    def _predictions(self, frames: Sequence[NDArray[Any]]) -> list[Prediction]:
        if not frames:
            return []
        evidence = self.evidence(torch.from_numpy(np.stack(frames)))
        verdicts: list[tuple[float | None, bool]] = [(None, False)] * len(frames)
        if self.detector:
            scores = self.detector.score(evidence)
            verdicts = [*zip(scores.tolist(), self.detector.rejects(scores).tolist(), strict=True)]
        predictions = []
        for shares, (score, is_unknown) in zip(evidence.logits.softmax(1), verdicts, strict=True):
            best = self.classes[int(shares.argmax())]
            label = None if is_unknown else best
            probabilities = dict(zip(self.classes, shares.tolist(), strict=True))
            predictions.append(Prediction(label, best, probabilities[best], probabilities, score))
        return predictions

    def trained_digests(self) -> set[str]:
        """Of the files that it learnt from; none if no split lies where it was loaded from."""
        return self.home.trained_digests(self.trained_with) if self.home else set()

    def say_rate(self) -> None:
        """State, on standard error, how often a known input is answered "unknown"."""
        without = "Every input gets a class: morphsnn calibrate adds a detector of unfamiliar ones"
        say(self.detector.describe_rate() if self.detector else without)

    def save(self, run: AnyPath, *, overwrite: bool = False) -> Path:
        """Save into the folder `run`, or as `run` if it ends in .safetensors. Returns the file.

        A folder also gets the report and the split of the run that this was loaded from. Replacing
        another run's model removes that run's report, split and checkpoint.
        """
        return saving.write(self, model_file(Path(run)), overwrite)
