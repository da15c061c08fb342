"""Fitting and calibrating the scorers on clean frames."""

from collections.abc import Callable, Sequence
from dataclasses import fields, replace

import numpy as np

from gen1c_mdd.alarms.support import check_rate
from gen1c_mdd.descriptors.summary import Floats
from gen1c_mdd.detectors.clean import (
    MIN_CALIBRATION_FRAMES,
    MIN_FITTING_FRAMES,
    Doubles,
    require_frames,
)
from gen1c_mdd.detectors.covariance import Scatter
from gen1c_mdd.detectors.scaling import Moments
from gen1c_mdd.detectors.windows import alarm_threshold, check_rule
from gen1c_mdd.efficient.batch import frame_scores, in_pieces, read_recording, sequential_values
from gen1c_mdd.efficient.choice import SURVEYED_FRAMES, choose_descriptor
from gen1c_mdd.efficient.decoder import Decoder
from gen1c_mdd.efficient.descriptor import PRECISIONS, Descriptor
from gen1c_mdd.efficient.layout import STATISTICS, SampledLayer, split
from gen1c_mdd.efficient.model import EfficientMDD
from gen1c_mdd.efficient.scorer import Scorer
from gen1c_mdd.efficient.sequential import SequentialRule
from gen1c_mdd.gauges.membranes import Readout
from gen1c_mdd.hosts.host import Host
from gen1c_mdd.hosts.taps.loading import as_host
from gen1c_mdd.recordings import Source, find_recordings
from gen1c_mdd.recordings.sampling import evenly_spaced_frames, require_one_size

# These three bound how far a scorer magnifies float32's rounding.
LEAST_DEVIATION_SHARE = 1e-2  # of a feature's size
RIDGE = 1e-2  # added to the variance of each standardised feature
LEAST_BRANCH_SCALE = 0.25
# Identical clean windows, such as empty ones, can set the threshold. Rounding must not cross it.
THRESHOLD_MARGIN = 1e-3


def fit_recordings(
    host: Host,
    fitting: Source | Sequence[Source],
    calibration: Source | Sequence[Source],
    window: int,
    percentile: float,
    false_alarms_per_hour: float,
) -> EfficientMDD:
    """See `EfficientMDD.fit`."""
    check_rule(window, percentile)
    check_rate(false_alarms_per_hour)
    host, groups = as_host(host), [find_recordings(each) for each in (fitting, calibration)]
    require_one_size(groups[0] + groups[1])
    require_frames(sum(map(len, groups[0])), "fitting", MIN_FITTING_FRAMES)
    require_frames(sum(map(len, groups[1])), "calibration", MIN_CALIBRATION_FRAMES)
    frames = evenly_spaced_frames(groups[0], SURVEYED_FRAMES)
    descriptor = choose_descriptor(host, frames)
    readout = Readout.fit(host, descriptor.layers[0], frames)
    decoder = Decoder.fit(descriptor, host, readout, frames) if readout else None
    read = (read_recording(descriptor, decoder, host, each) for each in groups[0] + groups[1])
    (whole, readings), first = zip(*read, strict=True), len(groups[0])
    model = fit_features(descriptor, whole[:first], whole[first:], whole, window, percentile)
    return fit_rule(model, decoder, whole, readings, false_alarms_per_hour) if decoder else model


def fit_rule(
    model: EfficientMDD,
    decoder: Decoder,
    features: Sequence[Floats],
    readings: Sequence[Floats],
    false_alarms_per_hour: float,
) -> EfficientMDD:
    """`model` with a sequential alarm, from what `read_recording` gives of each clean recording."""
    clean = [sequential_values(model, *each) for each in zip(features, readings, strict=True)]
    return replace(model, rule=SequentialRule.fit(decoder, clean, false_alarms_per_hour))


def fit_features(
    descriptor: Descriptor,
    fitting: Sequence[Floats],
    calibration: Sequence[Floats],
    whole: Sequence[Floats],
    window: int,
    percentile: float,
) -> EfficientMDD:
    """From features `[n, 2, features]`: stretches for each purpose, and every recording whole."""
    scorers = []
    for index, scorer in enumerate(fit_scorers(descriptor.layers, fitting, calibration)):
        scores = [
            [frame_scores(scorer, descriptor.layers, each[:, index]) for each in group]
            for group in (calibration, whole)
        ]
        level = alarm_threshold(scores[0], scores[1], window, percentile)
        level += THRESHOLD_MARGIN * (1 + abs(level))
        scorers.append(replace(scorer, threshold=float(np.float32(level))))
    shared = {each.name: getattr(descriptor, each.name) for each in fields(Descriptor)}
    return EfficientMDD(**shared, window=int(window), float32=scorers[0], int16=scorers[1])


def fit_scorers(
    layers: Sequence[SampledLayer], fitting: Sequence[Floats], calibration: Sequence[Floats]
) -> list[Scorer]:
    """One for each precision, with no threshold yet."""
    return [
        _calibrated(
            _fitted([each[:, index] for each in fitting], layers),
            [each[:, index] for each in calibration],
            layers,
        )
        for index in range(len(PRECISIONS))
    ]


def _fitted(fitting: Sequence[Floats], layers: Sequence[SampledLayer]) -> Scorer:
    moments, sizes = Moments(), [layer.features for layer in layers]
    for features in fitting:
        for piece in in_pieces(features):
            moments.add(piece)
    floors = [_least_deviations(means) for means in split(moments.mean, sizes)]
    floors.append(np.array([1 / max(layer.locations, 1) for layer in layers]))
    means, scales = moments.mean, np.maximum(moments.deviation, np.concatenate(floors))
    scatters = [Scatter(size) for size in sizes]
    for features in fitting:
        for piece in in_pieces(features):
            for scatter, rows in zip(scatters, split((piece - means) / scales, sizes), strict=True):
                scatter.add(rows)
    factors = [
        scatter.mahalanobis("the samples", RIDGE).packed() / own[np.tril_indices(len(own))[1]]
        for scatter, own in zip(scatters, split(scales, sizes), strict=True)
    ]
    return Scorer(
        means=means.astype(np.float32),
        factors=np.concatenate(factors).astype(np.float32),
        persistence_weights=(1 / scales[-len(layers) :]).astype(np.float32),
        centres=np.zeros(len(layers), np.float32),
        branch_means=np.zeros(len(layers) + 1, np.float32),
        branch_scales=np.ones(len(layers) + 1, np.float32),
        threshold=0.0,
    )


def _least_deviations(means: Doubles) -> Doubles:
    mean, variance, kurtosis, spatial, participation = means.reshape(len(STATISTICS), -1)
    membrane = np.abs(mean) + np.sqrt(variance + spatial)
    sizes = membrane, variance, np.maximum(np.abs(kurtosis), 3), spatial, participation
    return LEAST_DEVIATION_SHARE * np.concatenate(sizes)


def _calibrated(
    scorer: Scorer, calibration: Sequence[Floats], layers: Sequence[SampledLayer]
) -> Scorer:
    """Distances are centred on their median as in Eq. 10, since a fault can also shrink them."""

    def over_frames(measure: Callable[[Doubles, Sequence[SampledLayer]], Doubles]) -> Doubles:
        return np.concatenate([measure(p, layers) for each in calibration for p in in_pieces(each)])

    centres = np.median(over_frames(scorer.distances), axis=0)
    scorer = replace(scorer, centres=centres.astype(np.float32))
    statistics = over_frames(scorer.statistics)
    return replace(
        scorer,
        branch_means=statistics.mean(0).astype(np.float32),
        branch_scales=np.maximum(statistics.std(0), LEAST_BRANCH_SCALE).astype(np.float32),
    )
