"""The Monitor and its input-only form: gauges on the frames, joined with MDD's stored branches."""

from collections.abc import Mapping, Sequence

import numpy as np

from gen1c_mdd.alarms import Panel
from gen1c_mdd.benchmark.outcomes import INPUT_ONLY, MONITOR
from gen1c_mdd.benchmark.passes import chunks_with_rows
from gen1c_mdd.benchmark.store import Arrays
from gen1c_mdd.corruptions import Corruption
from gen1c_mdd.descriptors.summary import Floats
from gen1c_mdd.detectors.clean import Doubles
from gen1c_mdd.gauges import Gauges
from gen1c_mdd.recordings import Recording


def corrupted_readings(recording: Recording, corruptions: Sequence[Corruption]) -> list[Floats]:
    """The gauges' readings under each corruption, from one reading of the recording."""
    gauges = [Gauges(*recording.frame_shape[1:]) for _ in corruptions]
    parts: list[list[Floats]] = [[] for _ in corruptions]
    buffer = np.empty((recording.chunk_length(), *recording.frame_shape), np.uint8)
    for rows, chunk in chunks_with_rows(recording):
        for corruption, reader, read in zip(corruptions, gauges, parts, strict=True):
            read.append(reader.read(corruption.apply(chunk, rows.start, buffer[: len(chunk)])))
    return list(map(np.concatenate, parts))


def gauged_scores(panels: Mapping[str, Panel], readings: Floats, branches: Doubles) -> Arrays:
    """`panels` are named as a monitor's are, and `branches` are MDD's."""
    return {
        f"score/{MONITOR}": panels["monitor"].branches(readings, branches).max(1),
        f"score/{INPUT_ONLY}": panels["input"].branches(readings).max(1),
    }
