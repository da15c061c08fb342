"""What is tried: each scenario is a kind of fault at a severity, a ramp, or a pair."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from gen1c_mdd.benchmark.outcomes import INPUT_ONLY, MAIN_DETECTOR, MONITOR
from gen1c_mdd.corruptions import FAMILIES, SEVERITIES
from gen1c_mdd.faults import EVENT_KINDS, RESERVED_KINDS, Fault, draw_fault
from gen1c_mdd.faults.drawing import Severity
from gen1c_mdd.monitor.monitor import Detector

DETECTORS: dict[str, Detector] = {MONITOR: "monitor", MAIN_DETECTOR: "mdd", INPUT_ONLY: "input"}
STRONG = SEVERITIES[2:]
PARTS = 3  # A round of all scenarios is spread over so many recordings.


class Scenario(NamedTuple):
    """A pair has no `severity`: each of its faults draws one from S3 to S5."""

    group: str
    kinds: tuple[str, ...]
    severity: Severity | None

    def draw(
        self, shape: Sequence[int], rng: np.random.Generator
    ) -> tuple[list[Fault], list[Severity]]:
        levels = [self.severity or int(rng.choice(STRONG)) for _ in self.kinds]
        pairs = zip(self.kinds, levels, strict=True)
        return [draw_fault(kind, level, shape, rng) for kind, level in pairs], levels


SCENARIOS = [
    *(Scenario("midway", (kind,), level) for kind in FAMILIES for level in SEVERITIES),
    *(Scenario("ramps", (kind,), "ramp") for kind in FAMILIES),
    *(Scenario("pairs", kinds, None) for kinds in combinations(FAMILIES, 2)),
    *(
        Scenario("reserved" if kind in RESERVED_KINDS else "events", (kind,), level)
        for kind in EVENT_KINDS
        for level in SEVERITIES
    ),
]
