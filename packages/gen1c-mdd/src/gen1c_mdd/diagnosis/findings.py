"""A diagnosis and its findings, as objects, as text and as JSON data."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gen1c_mdd.recordings import FRAME_S

Mask = NDArray[np.bool_]

MOST_BOXES = 1000
UNRECOGNISED = "unrecognised"
# Each kind in words, with the names of its sizes.
KINDS = {
    "hot_pixel": "hot pixels: {pixels:,.0f}, each at {events_per_s:,.0f} events/s",
    "event_flood": "event flood: {area_px:,.0f} px, each at {events_per_s:,.0f} events/s",
    "temporal_jitter": "temporal jitter: OFF {off_lag_ms:+.0f} ms, ON {on_lag_ms:+.0f} ms",
    "event_rate_shift": "rate shift: counts × {factor:.2f}",
    "polarity_flip": "polarity flips: {swaps_per_s:.1f} swaps/s, {frame_share:.0%} of frames",
    "spatial_dropout": "dropout: {area_px:,.0f} px, {sensor_share:.1%} of the sensor",
    "dead_line": "dead lines: rows {rows:.0f}, columns {columns:.0f}",
    "dead_polarity": "dead polarity: {off_events_per_s:,.0f} OFF and {on_events_per_s:,.0f} ON "
    "events/s",
    "background_noise": "background noise: {events_per_pixel_s:.1f} events/s in each pixel",
    UNRECOGNISED: "unrecognised: {times_allowance:,.1f} times a branch's allowance",
}


@dataclass(frozen=True)
class Finding:
    """One fault.

    Attributes:
        kind: One of `KINDS`. Gen1-C's six have their families' names.
        branch: The branch whose alarm led to it.
        size: In the units that the keys name. Areas count the sensor's own pixels.
        pixels: `[H, W]` after any downsampling; None for a fault of the whole sensor.
        pitch: The sensor's pixels from one entry of `pixels` to the next.
    """

    kind: str
    branch: str
    size: dict[str, float]
    pixels: Mask | None = field(default=None, compare=False, repr=False)
    pitch: int = field(default=1, repr=False)

    @cached_property
    def boxes(self) -> list[list[int]]:
        """Left, top, width and height on the sensor, of the first 1,000 patches of `pixels`."""
        from scipy import ndimage

        if self.pixels is None:
            return []
        patches = ndimage.find_objects(ndimage.label(self.pixels)[0], MOST_BOXES)
        return [
            [self.pitch * n for n in (x.start, y.start, x.stop - x.start, y.stop - y.start)]
            for y, x in filter(None, patches)
        ]

    def to_dict(self) -> dict[str, Any]:
        return {"kind": self.kind, "branch": self.branch, "size": self.size, "boxes": self.boxes}

    def __str__(self) -> str:
        return KINDS[self.kind].format(**self.size)


@dataclass(frozen=True)
class Diagnosis:
    """What the monitor makes of a standing alarm.

    Attributes:
        findings: One for each kind of fault; or a single "unrecognised" one.
        onset: The frame at which the fault seems to have begun.
        last_evidence: The latest frame that added to the alarm.
        branches: Those whose alarms stand, the one that is highest in this frame first.
        layer: The host's layer, from 1, whose pooled moments lie farthest from the clean ones.
            None if no network is read.
        layer_shift: How far, as a root mean square in clean standard deviations. Near 1, the
            membranes' moments do not show the fault.
    """

    findings: tuple[Finding, ...]
    onset: int
    last_evidence: int
    branches: tuple[str, ...]
    layer: int | None
    layer_shift: float | None

    @property
    def kinds(self) -> tuple[str, ...]:
        return tuple(finding.kind for finding in self.findings)

    @property
    def pixels(self) -> Mask | None:
        """All findings' pixels together, or None if none has any."""
        maps = [each.pixels for each in self.findings if each.pixels is not None]
        return np.logical_or.reduce(maps) if maps else None

    def to_dict(self) -> dict[str, Any]:
        findings = [finding.to_dict() for finding in self.findings]
        return vars(self) | {"findings": findings, "onset_s": round(self.onset * FRAME_S, 3)}

    @property
    def moved(self) -> str:
        """The branch and the layer that moved most, in words."""
        layer = "" if self.layer is None else f", layer {self.layer} by {self.layer_shift:,.1f}σ"
        return f"branch {self.branches[0]}{layer}"

    def __str__(self) -> str:
        return f"{'; '.join(map(str, self.findings))} ({self.moved})"
