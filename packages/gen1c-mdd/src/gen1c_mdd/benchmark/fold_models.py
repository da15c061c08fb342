"""What one fold learns from its fitting and calibration recordings. It sees no others."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gen1c_mdd.alarms import Panel
from gen1c_mdd.benchmark.analyses.ablations import COMPONENTS, OTHER_COMPONENTS
from gen1c_mdd.benchmark.dataset import Dataset
from gen1c_mdd.benchmark.gauged import gauged_scores
from gen1c_mdd.benchmark.outcomes import EFFICIENT, MAIN_DETECTOR, prefixed, under
from gen1c_mdd.benchmark.protocol import Fold
from gen1c_mdd.benchmark.store import Arrays, Store
from gen1c_mdd.benchmark.stored_rows import OnDisk, as_arrays, as_rows
from gen1c_mdd.benchmark.yardstick import Yardstick, spread_of_means
from gen1c_mdd.descriptors.history import Descriptors
from gen1c_mdd.descriptors.summary import Floats
from gen1c_mdd.detectors.baselines import BASELINES, Detector
from gen1c_mdd.detectors.mdd import MDD
from gen1c_mdd.efficient.batch import frame_scores
from gen1c_mdd.efficient.choice import SURVEYED_FRAMES, choose_descriptor
from gen1c_mdd.efficient.descriptor import Descriptor
from gen1c_mdd.efficient.fitting import fit_scorers
from gen1c_mdd.efficient.scorer import Scorer
from gen1c_mdd.efficient.shared_pass import SampledHost
from gen1c_mdd.efficient.stored import (
    descriptor_arrays,
    descriptor_fields,
    scorer_arrays,
    scorers_from,
)
from gen1c_mdd.extraction import iter_features
from gen1c_mdd.gauges import read_gauges
from gen1c_mdd.hosts.host import Host
from gen1c_mdd.recordings import Recording
from gen1c_mdd.recordings.sampling import evenly_spaced_frames
from snncore.app.progress import track
from snncore.app.team import Team


class OwnHosts(NamedTuple):
    """Each fold makes a host from its fitting recordings."""

    make: Callable[[list[Recording]], Host]


HostPlan = Host | OwnHosts


class FoldModels:
    """Each part is made when it is first needed, so a finished fold costs nothing."""

    def __init__(
        self, name: str, fold: Fold, data: Dataset, host: HostPlan, store: Store, seed: int
    ) -> None:
        self.name, self.fold, self.data, self.store, self.seed = name, fold, data, store, seed
        self._host = host
        self._fitting_recordings = [data.recordings[index] for index in fold.fitting]
        self.fitting = OnDisk(self._clean, fold.fitting)
        self.calibration = OnDisk(self._clean, fold.calibration)

    @cached_property
    def host(self) -> Host:
        if isinstance(self._host, OwnHosts):
            return self._host.make(self._fitting_recordings)
        return self._host

    @cached_property
    def sampled_host(self) -> SampledHost:
        def choose() -> Arrays:
            frames = evenly_spaced_frames(self._fitting_recordings, SURVEYED_FRAMES)
            return descriptor_arrays(choose_descriptor(self.host, frames))

        chosen = self.store.unit(f"{self.name}-channels", choose)
        return SampledHost(self.host, Descriptor(**descriptor_fields(chosen)))

    @cached_property
    def efficient(self) -> list[Scorer]:
        """For each precision. The analyses set their own thresholds."""

        def fit() -> Arrays:
            groups = map(self._efficient_features, (self.fold.fitting, self.fold.calibration))
            return scorer_arrays(fit_scorers(layers, *groups))

        layers = self.sampled_host.descriptor.layers
        return scorers_from(self.store.unit(f"{self.name}-efficient", fit), layers)

    @cached_property
    def mdd(self) -> MDD:
        def fit() -> Arrays:
            return MDD.fit(
                self.fitting,
                self.calibration,
                components=COMPONENTS,
                other_components=OTHER_COMPONENTS,
            ).to_arrays()

        return MDD.from_arrays(self.store.unit(f"{self.name}-mdd", fit))

    @cached_property
    def panels(self) -> dict[str, Panel]:
        return {name: Panel.from_arrays(under(name, self._gauged)) for name in ("monitor", "input")}

    @cached_property
    def baselines(self) -> dict[str, Detector]:
        fits = track(BASELINES.items(), "Fitting the baselines", len(BASELINES))
        return {name: fit(self.fitting, self.calibration, self.seed) for name, fit in fits}

    @cached_property
    def yardstick(self) -> Yardstick:
        return Yardstick(self.fitting)

    def scores(self, descriptors: Descriptors, efficient: Floats) -> Arrays:
        """The entries of every trial that come from the host."""
        branches = self.mdd.branches(descriptors)
        entries = {"branches": branches, f"score/{MAIN_DETECTOR}": branches.max(1)}
        layers = self.sampled_host.descriptor.layers
        for index, name in enumerate(EFFICIENT.values()):
            entries[f"score/{name}"] = frame_scores(
                self.efficient[index], layers, efficient[:, index]
            )
        return entries

    def fit(self, team: Team) -> None:
        """Store all that the fold learns. Each round needs the one before, and is shared out."""
        last_units = f"{self.name}-reference", f"{self.name}-panels"
        if team.lead(lambda: all(map(self.store.has, last_units))):
            return
        _ = self.sampled_host if team.leads else self.host
        team.wait()
        indices = self.fold.fitting + self.fold.calibration
        rounds = -(-len(indices) // team.size)
        for index in track(team.in_turn(indices), "Describing clean recordings", rounds):
            self._described(index)
            self._readings(index)
        for fit in team.in_turn([lambda: self.mdd, lambda: self.efficient]):
            fit()
        for fit in team.in_turn([lambda: self._calibration_scores, lambda: self._gauged]):
            fit()

    def reference(self) -> Arrays:
        """See `Outcome.reference`."""
        return self._calibration_scores | under("scored", self._gauged)

    def discard_descriptors(self) -> None:
        self.store.discard(f"descriptors-{self.name}-*")

    @cached_property
    def _calibration_scores(self) -> Arrays:
        def compute() -> Arrays:
            efficient = self._efficient_features(self.fold.calibration)
            scores = list(map(self.scores, self.calibration, efficient))
            return {
                **joined(scores),
                "lengths": np.array([len(each["branches"]) for each in scores]),
                "channels": np.array(self.fitting[0].channels),
                "spread": spread_of_means(self.fitting),
            }

        return self.store.unit(f"{self.name}-reference", compute)

    @cached_property
    def _gauged(self) -> Arrays:
        """The panels, fitted on all clean recordings as a monitor's are; and calibration scores."""

        def fit() -> Arrays:
            indices = self.fold.fitting + self.fold.calibration
            readings = list(map(self._readings, indices))
            branches = [self.mdd.branches(self._clean(index)) for index in indices]
            panels = {"monitor": Panel.fit(readings, branches), "input": Panel.fit(readings)}
            calibration = list(zip(readings, branches, strict=True))[len(self.fold.fitting) :]
            unit = prefixed("scored", joined([gauged_scores(panels, *x) for x in calibration]))
            for name, panel in panels.items():
                unit |= prefixed(name, panel.to_arrays())
            return unit

        return self.store.unit(f"{self.name}-panels", fit)

    def _readings(self, index: int) -> Floats:
        name, recording = f"descriptors-{self.name}-{index}-gauges", self.data.recordings[index]
        return self.store.unit(name, lambda: {"readings": read_gauges(recording)})["readings"]

    def _described(self, index: int) -> Arrays:
        def compute() -> Arrays:
            host, recording = self.sampled_host, self.data.recordings[index]
            parts, efficient = zip(*host.describe(iter_features(host, recording)), strict=True)
            return as_arrays(Descriptors.join(parts)) | {"efficient": np.concatenate(efficient)}

        return self.store.unit(f"descriptors-{self.name}-{index}", compute)

    def _clean(self, index: int) -> Descriptors:
        return as_rows(Descriptors, self._described(index))

    def _efficient_features(self, indices: Sequence[int]) -> list[Floats]:
        return [self._described(index)["efficient"] for index in indices]


def joined(parts: Sequence[Arrays]) -> Arrays:
    """Each entry of the parts, end to end."""
    return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
