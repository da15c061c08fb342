"""Fitting the detectors and their thresholds on clean recordings."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple, TypeVar

from gen1c_mdd.alarms import Panel
from gen1c_mdd.descriptors.history import Descriptors
from gen1c_mdd.descriptors.summary import Floats
from gen1c_mdd.detectors.mdd import MDD
from gen1c_mdd.detectors.windows import alarm_threshold, threshold, too_few, window_count
from gen1c_mdd.efficient.choice import NoLiveChannelError, choose_descriptor
from gen1c_mdd.efficient.decoder import Decoder
from gen1c_mdd.efficient.fitting import fit_features, fit_rule
from gen1c_mdd.efficient.model import EfficientMDD
from gen1c_mdd.gauges.membranes import Readout
from gen1c_mdd.hosts.front_end import CALIBRATION_FRAMES, FrontEnd
from gen1c_mdd.hosts.host import Host
from gen1c_mdd.monitor.division import Stretch
from gen1c_mdd.monitor.reading import Reader
from gen1c_mdd.monitor.rule import AlarmRule
from gen1c_mdd.recordings import Recording
from gen1c_mdd.recordings.sampling import evenly_spaced_frames
from snncore.app.progress import say

Rows = TypeVar("Rows", Descriptors, Floats)


class Fitted(NamedTuple):
    """The fitted parts of a `Monitor`."""

    detector: MDD
    rule: AlarmRule
    efficient: EfficientMDD | None
    panels: dict[str, Panel]


def prepare_reader(
    host: Host, is_new: bool, recordings: Sequence[Recording], stretches: Sequence[Stretch]
) -> Reader:
    """Set a new front end's norms, and choose what Efficient MDD samples, from the same frames."""
    fitting = sorted({each.recording for each in stretches if not each.calibrates})
    frames = evenly_spaced_frames([recordings[index] for index in fitting], CALIBRATION_FRAMES)
    if is_new and isinstance(host, FrontEnd):
        host.set_norms(frames)
    try:
        descriptor = choose_descriptor(host, frames)
    except NoLiveChannelError as error:
        say(f"Efficient MDD is left out: {error}")
        return Reader(host, None, None)
    readout = Readout.fit(host, descriptor.layers[0], frames)
    decoder = Decoder.fit(descriptor, host, readout, frames) if readout else None
    return Reader(host, descriptor, readout, decoder)


def fit_detectors(
    reader: Reader,
    recordings: Sequence[Recording],
    stretches: Sequence[Stretch],
    window: int,
    percentile: float,
    false_alarms_per_hour: float,
) -> Fitted:
    """Every detector that `reader` serves, from one pass of the host."""
    with ExitStack() as files:
        whole, rows = reader.on_disk(recordings, files)
        fitting, calibration = _divided(whole, stretches)
        detector = MDD.fit(fitting, calibration)
        branches = [detector.branches(each) for each in whole]
        ranks = [detector.organization_ranks(each) for each in whole]
        efficient = None
        if reader.descriptor is not None:
            features = rows["efficient"]
            parts = _divided(features, stretches)
            efficient = fit_features(reader.descriptor, *parts, features, window, percentile)
            if reader.decoder is not None:
                clean_rows = features, rows["decoded"]
                efficient = fit_rule(efficient, reader.decoder, *clean_rows, false_alarms_per_hour)
        fit_panel = partial(Panel.fit, false_alarms_per_hour=false_alarms_per_hour)
        panels = {"monitor": fit_panel(rows["input"], branches), "input": fit_panel(rows["input"])}
        if reader.readout is not None:
            panels["membranes"] = fit_panel(rows["membranes"], branches)
    clean = [each.max(1) for each in branches]
    scores = [clean[s.recording][s.start : s.stop] for s in stretches if s.calibrates]
    windows, rank_level = window_count(scores, window), threshold(ranks, window, 100)
    if too_few(windows, percentile):
        rank_level = max(rank_level, threshold(ranks, 1, percentile))
    level = alarm_threshold(scores, clean, window, percentile)
    counts = sum(map(len, fitting)), sum(map(len, scores)), windows, len(recordings)
    rule = AlarmRule(window, level, rank_level, percentile, *counts)
    return Fitted(detector, rule, efficient, panels)


def _divided(whole: Sequence[Rows], stretches: Sequence[Stretch]) -> tuple[list[Rows], list[Rows]]:
    fitting, calibration = (
        [whole[s.recording][s.start : s.stop] for s in stretches if s.calibrates == wanted]
        for wanted in (False, True)
    )
    return fitting, calibration
