"""Choosing a fault by kind and severity."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from gen1c_mdd.corruptions import FAMILIES, SEVERITIES, draw_corruption
from gen1c_mdd.corruptions.drawing import check_choice
from gen1c_mdd.faults.base import EventFault, Fault
from gen1c_mdd.faults.pixels import BackgroundNoise, Flicker, ThresholdDrift
from gen1c_mdd.faults.readout import DeadLines, DroppedPackets, TimestampJitter
from gen1c_mdd.faults.spells import Spell, Spread
from gen1c_mdd.recordings.frames import check_shape
from snncore.errors import InputError

Severity = int | Literal["ramp"]

_RESERVED = Flicker, DroppedPackets, ThresholdDrift
EVENT_KINDS: dict[str, type[EventFault]] = {
    each.kind: each for each in (TimestampJitter, BackgroundNoise, DeadLines, *_RESERVED)
}
RESERVED_KINDS = tuple(each.kind for each in _RESERVED)
"""No detector was designed or tuned on these. Keep it so: they show what carries over."""


def draw_fault(
    kind: str, severity: Severity, shape: Sequence[int], rng: np.random.Generator
) -> Fault:
    """An `EventFault` for one of `EVENT_KINDS`, or a `FrameFault` for one of Gen1-C's families.

    Args:
        severity: 1 to 5; or for a family "ramp", which gets worse until it is at S5.
        shape: N, 20, H and W of the frames for which it lasts.
    """
    if kind not in (kinds := (*FAMILIES, *EVENT_KINDS)):
        raise InputError(f"no fault is called {kind!r}; use one of {', '.join(kinds)}")
    if kind in FAMILIES:
        seed = int(rng.integers(2**63))
        levels = SEVERITIES if severity == "ramp" else [severity]
        steps = [draw_corruption(kind, level, shape, seed=seed) for level in levels]
        spreads = severity == "ramp" and kind in ("hot_pixel", "spatial_dropout")
        return Spread(steps[-1], rng) if spreads else Spell(steps)
    if severity == "ramp":
        raise InputError(f"{kind} has no ramp; use a severity from 1 to 5")
    check_choice(FAMILIES[0], severity, 0)
    check_shape(tuple(shape), "the fault")
    frames, channels, height, width = map(int, shape)
    return EVENT_KINDS[kind]((frames, channels, height, width), severity, rng)
