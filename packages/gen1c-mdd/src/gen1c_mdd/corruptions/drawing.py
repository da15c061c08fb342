"""Choosing a corruption by family, severity, seed and recording."""

from collections.abc import Iterable, Sequence

import numpy as np

from gen1c_mdd.corruptions.base import Corruption
from gen1c_mdd.corruptions.regions import EventFlood, HotPixels, SpatialDropout
from gen1c_mdd.corruptions.whole_frames import EventRateShift, PolarityFlip, TemporalJitter
from gen1c_mdd.recordings.frames import check_shape
from snncore.errors import InputError

_KINDS: dict[str, type[Corruption]] = {
    kind.family: kind
    for kind in (
        HotPixels,
        EventFlood,
        TemporalJitter,
        EventRateShift,
        PolarityFlip,
        SpatialDropout,
    )
}
FAMILIES = tuple(_KINDS)
SEVERITIES = (1, 2, 3, 4, 5)


def draw_corruption(
    family: str, severity: int, shape: Sequence[int], *, seed: int = 42, recording: int = 0
) -> Corruption:
    """The fault that Gen1-C gives a recording of `shape` (N, 20, H, W).

    `recording` is its place among the sorted folders of its split.
    """
    check_choice(family, severity, seed, recording)
    check_shape(tuple(shape), "the recording")
    length, channels, height, width = map(int, shape)
    rng = np.random.default_rng([seed, recording])
    return _KINDS[family]((length, channels, height, width), int(severity), rng)


def check_choice(family: str, severity: int, seed: int, recording: int = 0) -> None:
    """Refuse arguments that name no corruption."""
    if family not in FAMILIES:
        raise InputError(f"no corruption is called {family!r}; use one of {', '.join(FAMILIES)}")
    if not _is_whole(severity) or severity not in SEVERITIES:
        raise InputError(f"the severity is {severity!r}; use a whole number from 1 to 5")
    for name, value in (("seed", seed), ("recording", recording)):
        if not _is_whole(value) or value < 0:
            raise InputError(f"{name} is {value!r}; use a whole number from 0 up")


def chosen_cells(
    families: str | Iterable[str], severities: int | Iterable[int], seed: int
) -> list[tuple[str, int]]:
    """Each pair of a family and a severity once, checked before any work is done."""
    names = [families] if isinstance(families, str) else list(families)
    levels = list(severities) if isinstance(severities, Iterable) else [severities]
    if not names or not levels:
        raise InputError("no corruption was chosen; give at least one family and one severity")
    for family in names:
        for severity in levels:
            check_choice(family, severity, seed)
    return [(name, int(level)) for name in dict.fromkeys(names) for level in sorted(set(levels))]


def _is_whole(value: object) -> bool:
    return isinstance(value, int | np.integer) and not isinstance(value, bool)
