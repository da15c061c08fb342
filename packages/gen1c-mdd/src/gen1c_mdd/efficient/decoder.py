"""The specification of the two gauges that a microcontroller keeps: timing and seam.

They are the monitor's own, and need to know each event's polarity. A `Readout` takes that from all
channels at once, which rows do not allow. But a first-layer neuron sees few events in a bin, so its
steps take few values, and a table tells them apart. In whole int16 steps, C gets the same counts.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gen1c_mdd.descriptors.summary import Floats
from gen1c_mdd.detectors.clean import evenly_spaced
from gen1c_mdd.detectors.stored import StoredArrays, refuse
from gen1c_mdd.efficient.descriptor import INT16_LIMIT, Descriptor, in_steps
from gen1c_mdd.efficient.layout import SampledLayer, by_layer
from gen1c_mdd.gauges import seam, timing
from gen1c_mdd.recordings.frames import BINS, CHANNELS, Frames

if TYPE_CHECKING:
    from gen1c_mdd.gauges.membranes import Readout
    from gen1c_mdd.hosts.host import Host

TABLE_ENTRIES = 1024
DECAY_BITS = 8
PROBE_FRAMES = 32
SOFTENING_STEPS = 2  # A value that was seen only so often says nothing.


@dataclass(frozen=True, eq=False)
class Decoder:
    """Reads events off one channel of the first sampled layer.

    Attributes:
        channel: Its place among that layer's sampled channels.
        decay: The 256ths of a sample that are left one bin later; 0 with independent bins.
        rest: `[10]`: each bin's step, as in `_steps`, when no event comes.
        polarities: For each departure from that, from −512 to 511: 1 for ON, −1 for OFF, or 0.
    """

    channel: int
    decay: int
    rest: NDArray[np.int32]
    polarities: NDArray[np.int8]

    @classmethod
    def fit(
        cls, descriptor: Descriptor, host: "Host", readout: "Readout", clean: Frames
    ) -> "Decoder":
        """By showing the host the same events as OFF and as ON. The clearest channel is taken."""
        layer = readout.layer
        scales = descriptor.scales[: len(layer.channels), None, None, None]
        decay = round(min(max(readout.decay, 0), 1) * 2**DECAY_BITS)
        still = np.median(readout.rest, (1, 2), keepdims=True)
        rest = _steps(in_steps(still, scales), decay)
        seen = np.zeros((2, len(scales), TABLE_ENTRIES), np.int64)
        for number, index in enumerate(np.flatnonzero(evenly_spaced(len(clean), PROBE_FRAMES))):
            probes = np.zeros((2, *clean.shape[1:]), np.uint8)
            probes[0, :BINS] = probes[1, BINS:] = np.split(clean[index], 2)[number % 2]
            levels = in_steps(_valid(descriptor.sample(host, probes), layer), scales)
            entries = _entries(levels, decay, rest)
            for at in np.ndindex(seen.shape[:2]):
                seen[at] += np.bincount(entries[at].ravel(), minlength=TABLE_ENTRIES)
        excess = seen[1] - seen[0]
        tables = np.rint(excess / (seen.sum(0) + SOFTENING_STEPS)).astype(np.int8)
        tables[:, TABLE_ENTRIES // 2] = 0
        best = int((tables * excess).sum(1).argmax())
        return cls(best, decay, rest[best].ravel(), tables[best])

    def events(self, descriptor: Descriptor, samples: NDArray[Any]) -> NDArray[np.int8]:
        """`[n, cells, 10]`: −1, 0 or 1, from samples `[n, values]` of either precision."""
        own = _valid(samples, descriptor.layers[0])[:, self.channel]
        levels = own if own.dtype == np.int16 else in_steps(own, descriptor.scales[self.channel])
        return self.polarities[_entries(levels, self.decay, self.rest)].reshape(len(own), -1, BINS)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        settings = np.array([self.channel, self.decay], np.int64)
        return {"decoder": settings, "rest": self.rest, "polarities": self.polarities}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]], layer: SampledLayer) -> "Decoder":
        stored = StoredArrays(arrays)
        channel, *decay = stored.counts("decoder", least=0)
        if len(decay) != 1 or decay[0] > 2**DECAY_BITS or channel >= len(layer.channels):
            refuse("decoder", "does not fit the sampled layer")
        rest = stored.counts("rest", least=-2 * INT16_LIMIT)
        if len(rest) != BINS or layer.steps != BINS or max(rest) > 2 * INT16_LIMIT:
            refuse("rest", "does not fit the sampled layer")
        polarities = stored.counts("polarities", least=-1)
        if len(polarities) != TABLE_ENTRIES or max(polarities) > 1:
            refuse("polarities", "is not a table of signs")
        return cls(channel, decay[0], np.array(rest, np.int32), np.array(polarities, np.int8))


class SampledGauges:
    """The gauges of one recording."""

    def __init__(self, descriptor: Descriptor, decoder: Decoder) -> None:
        self._descriptor, self._decoder = descriptor, decoder
        layer = descriptor.layers[0]
        # As a single row, the cells have no coarser scales, which a microcontroller is spared.
        self._pyramid = seam.blank_pyramid(1, layer.valid_rows * layer.valid_columns)
        self._missed, self._within = np.zeros(CHANNELS), np.zeros(seam.SCALES, np.float32)

    @property
    def within(self) -> float:
        """How well the two halves of the latest frame agree."""
        return float(self._within[0])

    def read(self, samples: NDArray[Any]) -> Floats:
        """`[n, 2]`: timing and seam, for the next frames' samples `[n, values]`."""
        events = self._decoder.events(self._descriptor, samples)
        counts = np.hstack([(events == sign).sum(1, dtype=np.int32) for sign in (-1, 1)])
        signed = np.stack([half.sum(2, dtype=np.int8) for half in np.split(events, 2, 2)], 1)
        readings = [
            (
                timing.missed_cells(channels, self._missed),
                seam.broken_pattern(halves[:, None], self._pyramid, self._within),
            )
            for channels, halves in zip(counts, signed, strict=True)
        ]
        return np.array(readings, np.float32)


def _valid(samples: NDArray[Any], layer: SampledLayer) -> NDArray[Any]:
    """`[n, C, rows, columns, 10]`: the first layer without its padding."""
    return by_layer(samples, [layer])[0][:, :, : layer.valid_rows, : layer.valid_columns]


def _steps(levels: NDArray[np.int16], decay: int) -> NDArray[np.int32]:
    """Each bin's sample, less what is left of the one before, rounded down."""
    steps = levels.astype(np.int32)
    steps[..., 1:] -= steps[..., :-1] * decay >> DECAY_BITS
    return steps


def _entries(levels: NDArray[np.int16], decay: int, rest: NDArray[np.int32]) -> NDArray[np.int32]:
    return (_steps(levels, decay) - rest + TABLE_ENTRIES // 2).clip(0, TABLE_ENTRIES - 1)
