"""Choosing channels and their int16 scales, from clean frames alone."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gen1c_mdd.descriptors.features import PERSISTENTLY_FLAT_BELOW
from gen1c_mdd.descriptors.history import PERSISTENT_ABOVE_PERCENT
from gen1c_mdd.descriptors.summary import VARIANCE_FLOOR, Floats
from gen1c_mdd.detectors.clean import Doubles
from gen1c_mdd.efficient.descriptor import INT16_LIMIT, Descriptor
from gen1c_mdd.efficient.layout import SampledLayer, split
from gen1c_mdd.efficient.persistence import LONGEST_HISTORY_FRAMES
from gen1c_mdd.efficient.sampling import grids_of, sampled_features
from gen1c_mdd.hosts.host import Host
from gen1c_mdd.recordings import Frames
from snncore.errors import InputError

CHANNELS = 4
SURVEYED_FRAMES = 128
SURVEY_VALUES = 4_000_000  # at a time
# How many times its largest clean value a channel can reach before int16 saturates, at least.
# Half of this would cut off hot pixels and floods at S5, on simulated drives.
HEADROOM = 32
VARIANCE_FLOOR_STEPS = 16
WARM_UP_FRAMES = 16
SATURATED_ABOVE = 0.5  # the share of steps that fire
# A channel is dead if it varies from frame to frame by under this share of its largest value.
DEAD_BELOW = 1e-4
# It is faint if it varies by under this share of the median of its layer's others.
FAINT_BELOW = 0.05


class NoLiveChannelError(InputError):
    """No sampled membrane responds to the clean frames."""


class Survey(NamedTuple):
    """The C channels of one layer, on its grid, in clean frames.

    Attributes:
        largest: `[C]`: the largest size of a membrane.
        response: `[C]`: the root mean square change of a membrane from one frame to the next.
        spike_rates: `[C]`.
    """

    largest: Doubles
    response: Doubles
    spike_rates: Doubles


def choose_descriptor(host: Host, frames: Frames) -> Descriptor:
    """Up to four live channels of each layer. A layer with none is left out."""
    grids, layers, largest = grids_of(host, frames[0]), [], []
    for grid, found in zip(grids, survey(host, frames, grids), strict=True):
        if channels := choose_channels(found):
            layers.append(replace(grid, channels=tuple(channels)))
            largest.append(found.largest[channels])
    if not layers:
        raise NoLiveChannelError(
            "no sampled membrane responds to the clean frames; give recordings with events all "
            "over the sensor, and a host whose neurons respond to them"
        )
    return Descriptor(
        frame_size=(frames.shape[2], frames.shape[3]),
        layers=tuple(layers),
        scales=int16_scales(np.concatenate(largest)),
        variance_floor_steps=VARIANCE_FLOOR_STEPS,
        flat_below=PERSISTENTLY_FLAT_BELOW,
        persistent_above_percent=PERSISTENT_ABOVE_PERCENT[-1],
        history_frames=LONGEST_HISTORY_FRAMES,
        warm_up_frames=WARM_UP_FRAMES,
    )


def int16_scales(largest: Doubles) -> Floats:
    """The least powers of two whose int16 steps reach `HEADROOM` times these values."""
    _, exponents = np.frexp(largest * HEADROOM / INT16_LIMIT)
    scales: Floats = np.ldexp(np.float32(1), exponents)
    return scales


def choose_channels(found: Survey) -> list[int]:
    """The middle one of each quarter of the live channels, in order of their response.

    Channels at the two ends answer to different faults, so four from one end do worse.
    """
    live = np.flatnonzero(live_channels(found))
    ranked, count = live[np.argsort(found.response[live], kind="stable")], min(CHANNELS, len(live))
    return sorted(int(ranked[(2 * part + 1) * len(live) // (2 * count)]) for part in range(count))


def live_channels(found: Survey) -> NDArray[np.bool_]:
    """Those that are not dead, faint or saturated, and that fire if any of them does."""
    dead = found.response <= np.maximum(DEAD_BELOW * found.largest, math.sqrt(VARIANCE_FLOOR))
    live = ~dead & (found.spike_rates <= SATURATED_ABOVE)
    if live.any():
        live &= found.response >= FAINT_BELOW * np.median(found.response[live])
    firing = live & (found.spike_rates > 0)
    # A readout layer never fires, and some hosts report no spikes.
    return firing if firing.any() else live


def survey(host: Host, frames: Frames, grids: Sequence[SampledLayer]) -> list[Survey]:
    """How each channel of each grid responds to the frames."""
    counts = [len(grid.channels) for grid in grids]
    runs = np.repeat([grid.values // len(grid.channels) for grid in grids], counts)
    starts, at_a_time = np.cumsum(runs) - runs, max(SURVEY_VALUES // int(runs.sum()), 1)
    largest, changes, rates = np.zeros((3, sum(counts)))
    previous = None
    for first in range(0, len(frames), at_a_time):
        features, samples = sampled_features(host, frames[first : first + at_a_time], grids)
        rates += features.spike_rates.sum(0)
        for row in samples:
            largest = np.maximum(largest, np.maximum.reduceat(np.abs(row), starts))
            if previous is not None:
                changes += np.add.reduceat(np.square(row - previous), starts)
            previous = row
    columns = largest, np.sqrt(changes / runs / len(frames)), rates / len(frames)
    return list(map(Survey, *(split(each, counts) for each in columns)))
