"""`EfficientMDD`: the fitted model, as plain arrays."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gen1c_mdd.efficient.descriptor import PRECISIONS, Descriptor, Precision
from gen1c_mdd.efficient.scorer import Scorer
from gen1c_mdd.efficient.sequential import SequentialRule
from gen1c_mdd.efficient.stored import model_arrays, model_fields
from gen1c_mdd.efficient.stream import Stream
from snncore.errors import InputError

if TYPE_CHECKING:
    from gen1c_mdd.hosts.host import Host
    from gen1c_mdd.recordings import Source


@dataclass(frozen=True, eq=False, repr=False)
class EfficientMDD(Descriptor):
    """A `Descriptor`, with a scorer for each precision. Use `fit`, or `Monitor.efficient`.

    Attributes:
        window: The frames in one decision.
        float32, int16: Each is fitted and calibrated on samples of its own precision.
        rule: That of the sequential alarm, if the host allows one.
        sequential_on: Whether streams, exports and boards use it. See `with_sequential`.
    """

    window: int
    float32: Scorer
    int16: Scorer
    rule: SequentialRule | None = None
    sequential_on: bool = False

    @classmethod
    def fit(
        cls,
        host: "Host",
        fitting: "Source | Sequence[Source]",
        calibration: "Source | Sequence[Source]",
        *,
        window: int = 64,
        percentile: float = 95,
        false_alarms_per_hour: float = 1,
    ) -> "EfficientMDD":
        """Choose channels and fit on clean recordings, and calibrate on other clean ones.

        Args:
            fitting, calibration: Each a folder, or a list of paths or frame arrays.
            window, percentile, false_alarms_per_hour: As in `Monitor.fit`.
        """
        from gen1c_mdd.efficient.fitting import fit_recordings

        return fit_recordings(host, fitting, calibration, window, percentile, false_alarms_per_hour)

    def with_sequential(self) -> "EfficientMDD":
        """This model with its sequential alarm on, and so with another identity."""
        if self.rule is None:
            raise InputError(
                "this Efficient MDD has no sequential alarm, as an earlier release fitted it, or "
                "its host does not take ten steps a frame; fit it again, or leave out --sequential"
            )
        return replace(self, sequential_on=True)

    @property
    def sequential(self) -> SequentialRule | None:
        """`rule`, if it is on."""
        return self.rule if self.sequential_on else None

    @property
    def identity(self) -> int:
        """32 bits from everything that changes a result, the same on every machine."""
        digest = hashlib.sha256()
        for name, array in sorted(replace(self, rule=self.sequential).to_arrays().items()):
            digest.update(f"{name}{array.shape}".encode())
            digest.update(array.astype(array.dtype.newbyteorder("<")).tobytes())
        return int.from_bytes(digest.digest()[:4], "little")

    def scorer(self, precision: Precision) -> Scorer:
        if precision not in PRECISIONS:
            raise InputError(f"there is no precision {precision!r}; choose float32 or int16")
        return self.float32 if precision == "float32" else self.int16

    def stream(self, precision: Precision = "float32") -> Stream:
        """The start of a recording, to `push` samples into."""
        return Stream(self, precision)

    def score(
        self, host: "Host", frames: "Source", precision: Precision = "float32"
    ) -> NDArray[np.float64]:
        """`[N]`: the scores that a new stream gives one recording, computed far more quickly."""
        from gen1c_mdd.efficient.batch import frame_scores, recording_features

        scorer, features = self.scorer(precision), recording_features(self, host, frames)
        return frame_scores(scorer, self.layers, features[:, PRECISIONS.index(precision)])

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """All that `from_arrays` needs, as plain numeric arrays. They leave `sequential_on` out."""
        return model_arrays(self)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "EfficientMDD":
        """The model that gave `arrays`. They are checked, since they may come from a file."""
        return cls(**model_fields(arrays))
