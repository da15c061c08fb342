"""Sampled membranes as small frames, so that the gauges can work without seeing the input."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gen1c_mdd.descriptors.summary import Floats
from gen1c_mdd.detectors.blas import one_blas_thread
from gen1c_mdd.detectors.clean import Doubles, evenly_spaced
from gen1c_mdd.detectors.stored import StoredArrays, refuse
from gen1c_mdd.efficient.layout import SampledLayer
from gen1c_mdd.hosts.host import Host
from gen1c_mdd.recordings import BINS, Frames

PROBE_FRAMES = 16
DIRECTIONS = 64  # for each polarity
STILL_BELOW = 0.1  # of a typical step
_ROUNDING = 1e-4


@dataclass(frozen=True, eq=False)
class Readout:
    """Turns each step of a sampled neuron column away from rest into a count of one polarity.

    Attributes:
        layer: The first sampled layer, whose samples begin each frame's.
        rest: `[C, rows, columns, 10]`: its samples in a frame with no events.
        decay: The share of a step that is left one bin later; 0 with independent bins.
        unit: The length, over the channels, of the step that counts as one event.
        polarity: `[2K, C]`: the commonest directions of a step under OFF events, then under ON
            events. A step has the polarity of the nearest. No plane divides the two sets.
    """

    layer: SampledLayer
    rest: Doubles
    decay: float
    unit: float
    polarity: Doubles

    @classmethod
    def fit(cls, host: Host, layer: SampledLayer, clean: Frames) -> "Readout | None":
        """By showing the host parts of a few clean frames. None if the layer cannot serve."""
        from gen1c_mdd.efficient.sampling import sample  # It imports torch.

        if layer.steps != BINS:
            return None

        def respond(frames: Frames, channels: slice) -> Doubles:
            rows = []
            for frame in frames:
                part = np.zeros_like(frame[None])
                part[0, channels] = frame[channels]
                rows.append(sample(host, part, [layer]).reshape(layer.shape))
            return np.array(rows, np.float64)

        chosen = np.flatnonzero(evenly_spaced(len(clean), PROBE_FRAMES))
        probes: Any = [clean[index] for index in chosen]
        rest = respond(probes[:1], slice(0))[0]
        alone = respond(probes, slice(0, None, BINS)) - rest
        moved = np.abs(alone[..., 0]) > _ROUNDING
        decay = float(np.median(alone[..., 1][moved] / alone[..., 0][moved])) if moved.any() else 0
        steps = [
            _steps(respond(probes, half) - rest, decay).transpose(0, 2, 3, 4, 1)
            for half in (slice(BINS), slice(BINS, None))
        ]
        off, on = (each[np.linalg.norm(each, axis=-1) > _ROUNDING] for each in steps)
        if not len(off) or not len(on):
            return None
        lengths = np.linalg.norm(np.vstack([off, on]), axis=1)
        polarity = np.vstack([_commonest_directions(off), _commonest_directions(on)])
        return cls(layer, rest, float(decay), float(np.median(lengths)), polarity)

    @property
    def size(self) -> tuple[int, int]:
        """The height and width of `frames`."""
        return self.layer.valid_rows, self.layer.valid_columns

    @one_blas_thread()
    def frames(self, samples: Floats) -> Frames:
        """`[n, 20, rows, columns]`, from Efficient MDD's samples `[n, values]`."""
        membranes = samples[:, : self.layer.values].reshape(-1, *self.layer.shape)
        steps = _steps(membranes - self.rest, self.decay)[:, :, : self.size[0], : self.size[1]]
        frames = np.zeros((len(steps), 2 * BINS, *self.size), np.uint8)
        half = len(self.polarity) // 2
        for frame, own in zip(frames, steps, strict=True):
            lengths = np.sqrt(np.einsum("cyxt,cyxt->yxt", own, own)) / self.unit
            y, x, step = np.nonzero(lengths > STILL_BELOW)
            nearness = self.polarity @ own[:, y, x, step]
            on = nearness[half:].max(0) > nearness[:half].max(0, initial=0)
            frame[step + BINS * on, y, x] = np.rint(lengths[y, x, step]).clip(1, 255)
        return frames

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        steps = np.array([self.decay, self.unit])
        return {"rest": self.rest, "steps": steps, "polarity": self.polarity.ravel()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]], layer: SampledLayer) -> "Readout":
        stored = StoredArrays(arrays)
        decay, unit = stored.floats("steps", 2).tolist()
        if unit < _ROUNDING or layer.steps != BINS:
            refuse("steps", "does not fit the sampled layer")
        polarity = stored.floats("polarity", None)
        if not len(polarity) or len(polarity) % len(layer.channels):
            refuse("polarity", "does not fit the sampled layer")
        polarity = polarity.reshape(-1, len(layer.channels))
        return cls(layer, stored.floats("rest", *layer.shape), decay, unit, polarity)


def _commonest_directions(steps: Doubles) -> Doubles:
    """`[K, C]`. A neuron sees few events in a bin, so the same directions come again and again."""
    directions = steps / np.linalg.norm(steps, axis=1, keepdims=True)
    _, first, counts = np.unique(directions.round(2), True, return_counts=True, axis=0)
    chosen = np.resize(first[np.argsort(-counts, kind="stable")], DIRECTIONS)
    return np.asarray(directions[chosen])


def _steps(departures: Doubles, decay: float) -> Doubles:
    """What each bin adds, once that which is left of the bin before is taken off."""
    departures[..., 1:] -= decay * departures[..., :-1]
    return departures
