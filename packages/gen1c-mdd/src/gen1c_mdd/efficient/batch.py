"""Features and scores of many frames at once, in both precisions. They equal a stream's."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from gen1c_mdd.descriptors.summary import Floats
from gen1c_mdd.detectors.clean import Doubles
from gen1c_mdd.efficient import kernel
from gen1c_mdd.efficient.decoder import Decoder, SampledGauges
from gen1c_mdd.efficient.descriptor import PRECISIONS, Descriptor
from gen1c_mdd.efficient.features import flat_variance_share
from gen1c_mdd.efficient.layout import STATISTICS, SampledLayer
from gen1c_mdd.efficient.scorer import Scorer
from gen1c_mdd.efficient.sequential import layers_score
from gen1c_mdd.efficient.stream import FAULT, LARGEST_FEATURE, FrameFaultError
from gen1c_mdd.hosts.host import Host
from gen1c_mdd.recordings import Source, open_recording

if TYPE_CHECKING:
    from gen1c_mdd.efficient.model import EfficientMDD

PIECE_FRAMES = 4096


def _layer_features(
    samples: Floats,
    start: int,
    layer: SampledLayer,
    scales: Floats,
    floors: Doubles,
    quantised: bool,
    flat_below: float,
) -> tuple[Doubles, NDArray[np.bool_]]:
    """Features `[n, 5, C]` and flags `[n, locations]` of the layer at `start`."""
    windows = max(layer.valid_rows - 2, 0), max(layer.valid_columns - 2, 0)
    features = np.empty((len(samples), len(STATISTICS), len(layer.channels)))
    flat = np.ones((len(samples), *windows), bool)
    numerics = scales.astype(np.float64), floors, quantised, flat_variance_share(flat_below)
    kernel.layer_features(samples, start, layer.shape, *numerics, features, flat)
    return features, flat.reshape(len(samples), layer.locations)


def frame_rows(descriptor: Descriptor, samples: Floats) -> Floats:
    """`[n, 2, ·]`: for each precision, a frame's own features and then its flags as 0 or 1.

    Equal frames give equal rows. `samples` are float32 `[n, values]`.
    """
    rows = []
    for precision in PRECISIONS:
        start, channel, features, flags = 0, 0, [], []
        for layer in descriptor.layers:
            own = slice(channel, channel + len(layer.channels))
            numerics = descriptor.scales[own], descriptor.variance_floors[own]
            moments, flat = _layer_features(
                samples, start, layer, *numerics, precision == "int16", descriptor.flat_below
            )
            features.append(moments.reshape(len(samples), -1))
            flags.append(flat)
            start, channel = start + layer.values, own.stop
        rows.append(np.concatenate(features + flags, axis=1, dtype=np.float32))
    return np.stack(rows, axis=1)


class RecordingHistory:
    """The persistence of one recording, in both precisions."""

    def __init__(self, descriptor: Descriptor) -> None:
        self._layers = len(descriptor.layers)
        self._own = descriptor.features - self._layers
        self._counters = [descriptor.persistence() for _ in PRECISIONS]

    def describe(self, rows: Floats) -> Floats:
        """`[n, 2, features]`, from the `frame_rows` of the recording's next frames."""
        features = np.empty((*rows.shape[:2], self._own + self._layers), np.float32)
        features[..., : self._own] = rows[..., : self._own]
        for index, counters in enumerate(self._counters):
            for frame, flat in zip(features, rows[:, index, self._own :] > 0, strict=True):
                frame[index, self._own :] = counters.add(flat)
        return features


def recording_features(descriptor: Descriptor, host: Host, frames: Source) -> Floats:
    """`[N, 2, features]`: a recording's features in each precision."""
    return read_recording(descriptor, None, host, frames)[0]


def read_recording(
    descriptor: Descriptor, decoder: Decoder | None, host: Host, frames: Source
) -> tuple[Floats, Floats]:
    """`recording_features`, and the gauges' readings: `[N, 2]`, or `[N, 0]` with no decoder."""
    history, gauges = RecordingHistory(descriptor), decoder and SampledGauges(descriptor, decoder)
    features, readings = [], []
    for chunk in open_recording(frames).chunks():
        samples = descriptor.sample(host, chunk)
        features.append(history.describe(frame_rows(descriptor, samples)))
        if not np.abs(features[-1]).max() < LARGEST_FEATURE:
            raise FrameFaultError(FAULT)
        readings.append(gauges.read(samples) if gauges else np.empty((len(chunk), 0), np.float32))
    return np.concatenate(features), np.concatenate(readings)


def sequential_values(model: "EfficientMDD", features: Floats, readings: Floats) -> Doubles:
    """`[N, 2, 3]`: in each precision, `layers_score` and the gauges, from `read_recording`."""
    values = []
    for index, precision in enumerate(PRECISIONS):
        scorer, pieces = model.scorer(precision), in_pieces(features[:, index])
        scores = [layers_score(scorer.branches(each, model.layers)) for each in pieces]
        values.append(np.column_stack([np.concatenate(scores), readings]))
    return np.stack(values, 1)


def in_pieces(features: Floats) -> Iterator[Doubles]:
    """A few rows at a time, so that memory does not grow with a recording's length."""
    for start in range(0, len(features), PIECE_FRAMES):
        yield features[start : start + PIECE_FRAMES].astype(np.float64)


def frame_scores(scorer: Scorer, layers: Sequence[SampledLayer], features: Floats) -> Doubles:
    """`[n]`, from features `[n, features]` of the scorer's precision."""
    pieces = in_pieces(features)
    return np.concatenate([scorer.branches(each, layers).max(1) for each in pieces])
