"""The field report's plots."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from gen1c_mdd.benchmark.page.panels import COLUMNS, WIDTH_INCHES, label_panels, new_panels, plain
from gen1c_mdd.benchmark.page.plots import DETECTOR_STYLES
from gen1c_mdd.benchmark.page.tables import LEVELS, Fields
from gen1c_mdd.faults.excerpt import MARGIN
from gen1c_mdd.field.scenarios import DETECTORS
from gen1c_mdd.field.tables import label
from gen1c_mdd.recordings import FRAME_S


def found_by_severity(group: Fields) -> Figure:
    kinds = [kind for kind in group if kind != "all"]
    figure = new_panels(list(map(label, kinds)), 1.1 + 2 * len(kinds) / COLUMNS)
    for axes, kind in zip(figure.axes, kinds, strict=True):
        for name in DETECTORS:
            shares = np.array([group[kind][level][name]["found"] for level in LEVELS], float)
            axes.plot(shares, label=name, **DETECTOR_STYLES[name])
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return label_panels(figure, LEVELS, "Severity", "Faults found", (-0.06, 1.06))


def timelines(trials: Sequence[Fields], fault_frames: int) -> Figure:
    """For the first trial of each kind: its changed frames, and under them each one's alarms."""
    first: dict[str, Fields] = {}
    for trial in trials:
        if trial["results"]:
            first.setdefault("+".join(trial["kinds"]), trial)
    colours = {"Changed frames": "0.6", **{x: DETECTOR_STYLES[x]["color"] for x in DETECTORS}}
    figure = Figure((WIDTH_INCHES, height := 1 + 0.42 * len(first)))
    left = 0.28 if any("+" in kinds for kinds in first) else 0.14  # Room for the names.
    figure.subplots_adjust(left, 0.55 / height, 0.98, 1 - 0.35 / height)
    axes = figure.subplots()
    for row, trial in enumerate(first.values()):
        lanes = trial["changed"], *(trial["results"][name]["alarms"] for name in DETECTORS)
        for lane, (runs, colour) in enumerate(zip(lanes, colours.values(), strict=True)):
            bars = [((start - MARGIN) * FRAME_S, (end - start) * FRAME_S) for start, end in runs]
            axes.broken_barh(bars, (row - 0.38 + 0.19 * lane, 0.16), color=colour, linewidth=0)
    axes.set_yticks(range(len(first)), list(map(label, first)))
    axes.set_xlim(-MARGIN * FRAME_S, 2 * fault_frames * FRAME_S)
    axes.set_ylim(len(first) - 0.5, -0.6)
    figure.supxlabel("Seconds from the fault's start", fontsize=10)
    plain(axes)
    handles = [Patch(color=colour, label=name) for name, colour in colours.items()]
    figure.legend(handles=handles, loc="upper center", ncols=4, frameon=False, fontsize=9)
    return figure
