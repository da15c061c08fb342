"""One recording before a fold's detectors: clean, and under each family. Each is one unit."""

import math
from functools import cached_property, partial

import numpy as np

from gen1c_mdd.benchmark.analyses import overlap, pooling
from gen1c_mdd.benchmark.fold_models import FoldModels, joined
from gen1c_mdd.benchmark.gauged import corrupted_readings, gauged_scores
from gen1c_mdd.benchmark.outcomes import WORST, Outcome, prefixed, under
from gen1c_mdd.benchmark.passes import Piece, chunks_with_rows, corrupted_pieces
from gen1c_mdd.benchmark.store import Arrays
from gen1c_mdd.benchmark.stored_rows import stored_rows
from gen1c_mdd.benchmark.yardstick import mean_vector
from gen1c_mdd.corruptions import FAMILIES, SEVERITIES, Corruption, draw_corruption
from gen1c_mdd.descriptors.features import Features
from gen1c_mdd.descriptors.history import Descriptors
from gen1c_mdd.descriptors.summary import Floats
from gen1c_mdd.efficient.batch import RecordingHistory
from gen1c_mdd.extraction import iter_features
from gen1c_mdd.gauges import read_gauges
from gen1c_mdd.recordings import Recording, open_recording
from snncore.app.progress import track

MAX_HELD_BYTES = 2**27


class RecordingTrials:
    """`sampled_frames` is how many of its frames go into the two-sample tests."""

    def __init__(self, models: FoldModels, index: int, sampled_frames: int) -> None:
        self.models, self.index, self.store = models, index, models.store
        self.name = f"recording-{index}"
        self.frames, self.number = models.data.frames[index], models.data.numbers[index]
        self.held_out = index in models.fold.held_out
        self.sweeps = not (self.held_out and models.fold.sensitivity)
        rng = np.random.default_rng([models.seed, index])
        self.sampled = rng.permutation(self.frames) < sampled_frames

    @cached_property
    def recording(self) -> Recording:
        """It is read for each family, so a small one is unpacked once and held in memory."""
        recording = self.models.data.recordings[self.index]
        if self.frames * math.prod(recording.frame_shape) > MAX_HELD_BYTES:
            return recording
        held = np.empty((self.frames, *recording.frame_shape), np.uint8)
        for rows, chunk in chunks_with_rows(recording):
            held[rows] = chunk
        return open_recording(held)

    def outcome(self, reference: Arrays) -> Outcome:
        clean = self.store.unit(f"{self.name}-clean", self._clean)
        damaged: dict[tuple[str, int], Arrays] = {}
        for family in track(FAMILIES, "Scoring the families", len(FAMILIES)):
            unit = self.store.unit(f"{self.name}-{family}", partial(self._corrupted, family))
            damaged |= {(family, level): under(str(level), unit) for level in SEVERITIES}
        self.store.discard(f"{self.name}-features")
        if self.held_out:
            unit = self.store.unit(f"{self.name}-gauges", partial(self._gauged, clean, damaged))
            clean |= under("clean", unit)
            for (family, level), trial in damaged.items():
                trial |= under(f"{family}/{level}", unit)
        return Outcome(reference, clean, damaged)

    def input_residuals(self) -> Arrays:
        def compute() -> Arrays:
            arguments = self.recording, self.frames, self.number, self.models.seed
            return {"residuals": overlap.input_residuals(*arguments)}

        return self.store.unit(f"{self.name}-overlap", compute)

    def pooling_measures(self, outcome: Outcome, count: int) -> Arrays:
        def compute() -> Arrays:
            arguments = self.recording, outcome, self.number, self.models.seed, count
            return pooling.frame_measures(self.models.host, *arguments)

        return self.store.unit(f"{self.name}-pooling", compute)

    @cached_property
    def _features(self) -> Features:
        def compute() -> Features:
            return Features.join(list(iter_features(self.models.sampled_host, self.recording)))

        return stored_rows(self.store, f"{self.name}-features", Features, compute)

    def _clean(self) -> Arrays:
        ((descriptors, efficient),) = self.models.sampled_host.describe([self._features])
        return self._trial(descriptors, efficient, self.held_out)

    def _drawn(self, family: str, level: int) -> Corruption:
        shape = (self.frames, *self.recording.frame_shape)
        return draw_corruption(family, level, shape, seed=self.models.seed, recording=self.number)

    def _gauged(self, clean: Arrays, damaged: dict[tuple[str, int], Arrays]) -> Arrays:
        scores = partial(gauged_scores, self.models.panels)
        unit = prefixed("clean", scores(read_gauges(self.recording), clean["branches"]))
        read = corrupted_readings(self.recording, [self._drawn(*cell) for cell in damaged])
        for ((family, level), trial), readings in zip(damaged.items(), read, strict=True):
            unit |= prefixed(f"{family}/{level}", scores(readings, trial["branches"]))
        return unit

    def _corrupted(self, family: str) -> Arrays:
        corruptions = [self._drawn(family, level) for level in SEVERITIES]
        described: dict[int, list[Descriptors]] = {level: [] for level in SEVERITIES}
        changes: dict[int, list[Arrays]] = {level: [] for level in SEVERITIES}
        rows: dict[int, list[Floats]] = {level: [] for level in SEVERITIES}
        host = self.models.sampled_host
        for severities in corrupted_pieces(host, self.recording, self._features, corruptions):
            for level, piece in zip(SEVERITIES, severities, strict=True):
                described[level].append(piece.descriptors)
                rows[level].append(piece.features.extra)
                changes[level].append(_changes(piece, family))
        unit: Arrays = {}
        for level in SEVERITIES:
            descriptors = Descriptors.join(described.pop(level))
            efficient = RecordingHistory(host.descriptor).describe(np.concatenate(rows.pop(level)))
            trial = self._trial(descriptors, efficient, self.held_out and level == WORST)
            unit |= prefixed(str(level), trial | joined(changes[level]))
        return unit

    def _trial(self, descriptors: Descriptors, efficient: Floats, in_full: bool) -> Arrays:
        """Scored whole, as the clean recording is, so that equal frames tie to the last bit."""
        trial = self.models.scores(descriptors, efficient)
        if self.sweeps:
            residuals = self.models.mdd.residuals(descriptors)
            trial |= {f"residual/{width}": scores for width, scores in residuals.items()}
        if in_full:
            for name, baseline in self.models.baselines.items():
                trial[f"baseline/{name}"] = baseline.score(descriptors)
            trial |= self.models.yardstick.measure(descriptors[self.sampled])
            trial["mean"] = mean_vector(descriptors)
        return trial


def _changes(piece: Piece, family: str) -> Arrays:
    if family != "event_rate_shift":
        return {"changed": piece.changed}
    cells = [
        [np.count_nonzero(clean != damaged), np.count_nonzero(clean)]
        for clean, damaged in zip(piece.clean, piece.damaged, strict=True)
    ]
    return {"changed": piece.changed, "cells": np.array(cells, np.int64)}
