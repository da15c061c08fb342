"""The specification of a running monitor: one frame's samples in, one result out."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gen1c_mdd.detectors.clean import Doubles
from gen1c_mdd.efficient.descriptor import Precision
from gen1c_mdd.efficient.sequential import SequentialAlarm, SequentialResult, layers_score
from snncore.errors import InputError

if TYPE_CHECKING:
    from gen1c_mdd.efficient.model import EfficientMDD

# Below these, no step of the arithmetic can overflow in float32.
LARGEST_FEATURE = 1e12
LARGEST_DISTANCE = 1e15
FAULT = (
    "the samples hold NaN or infinity, or are too large to square; "
    "check the host's weights and its input"
)


class FrameFaultError(InputError):
    """A frame that cannot be scored. The stream is as if it had never been pushed."""


@dataclass(frozen=True, eq=False)
class Result:
    """What a stream makes of one frame.

    Attributes:
        features: Each layer's own, then each layer's persistence share.
        branches: One for each layer, then that of persistence.
        score: The largest branch. Higher is more unusual.
        window_mean: Of the scores of the current window so far, this one included.
        window_complete: Whether this frame ends a window. Windows do not overlap.
        alarm: Whether the latest complete window's mean was above the threshold.
        sequential: None unless the model's sequential alarm is on.
    """

    features: Doubles
    branches: Doubles
    score: float
    window_mean: float
    window_complete: bool
    alarm: bool
    sequential: SequentialResult | None = None


class Stream:
    """The state of one recording. `EfficientMDD.stream` makes one.

    Attributes:
        frames: Those scored since the last reset.
        sequential: The state of the sequential alarm, if it is on.
    """

    def __init__(self, model: "EfficientMDD", precision: Precision) -> None:
        self._model, self._precision, self._scorer = model, precision, model.scorer(precision)
        self.reset()

    def reset(self) -> None:
        """Begin a new recording: no persistence, an empty window and no alarm."""
        self.frames, self._window_sum, self._alarm = 0, 0.0, False
        self._persistence = self._model.persistence()
        rule = self._model.sequential
        self.sequential = rule and SequentialAlarm(self._model, rule, self._precision)

    def push(self, samples: NDArray[Any]) -> Result:
        """Score the next frame's samples `[values]`, which are of the stream's precision.

        Raises:
            FrameFaultError: Unless each feature's size is below `LARGEST_FEATURE` and each
                distance below `LARGEST_DISTANCE`. NaN or infinity in any sample fails that.
        """
        model, samples = self._model, np.asarray(samples)
        with np.errstate(all="ignore"):
            own, flat = model.frame_features(samples, self._precision)
            distances = self._scorer.distances(own, model.layers)
        if not (np.abs(own).max() < LARGEST_FEATURE and distances.max() < LARGEST_DISTANCE):
            raise FrameFaultError(FAULT)
        features = np.concatenate([own, self._persistence.add(flat)])
        branches = self._scorer.branches(features, model.layers)
        score, in_window = float(branches.max()), self.frames % model.window + 1
        self.frames += 1
        self._window_sum += score
        mean, complete = self._window_sum / in_window, in_window == model.window
        if complete:
            self._window_sum, self._alarm = 0.0, mean > self._scorer.threshold
        sequential = None
        if self.sequential:
            sequential = self.sequential.add(samples, float(layers_score(branches)), self.frames)
        return Result(features, branches, score, mean, complete, self._alarm, sequential)
