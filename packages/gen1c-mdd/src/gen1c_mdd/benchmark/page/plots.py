"""The report's plots."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gen1c_mdd.benchmark.outcomes import INPUT_ONLY, MAIN_DETECTOR, MONITOR, WORST
from gen1c_mdd.benchmark.page.panels import WIDTH_INCHES, label_panels, new_panels, plain
from gen1c_mdd.benchmark.page.tables import LABELS, LEVELS, Fields, per
from gen1c_mdd.corruptions import FAMILIES
from gen1c_mdd.plot_style import FAMILY_COLOURS, FAMILY_NAMES

# Hollow and dotted, so that the input-only detector shows where it equals the Monitor.
DETECTOR_STYLES: dict[str, dict[str, Any]] = {
    MONITOR: {"color": "#0072B2", "marker": "o", "ms": 4},
    MAIN_DETECTOR: {"color": "#D55E00", "marker": "s", "ms": 4},
    INPUT_ONLY: {"color": "#009E73", "marker": "o", "ms": 8, "mfc": "none", "linestyle": ":"},
}


def severity_curves(
    cells: Fields, window: int, paper: Mapping[str, Sequence[float]] | None
) -> Figure:
    rows = {family: [each[str(window)] for each in cells[family].values()] for family in FAMILIES}
    return _curves(rows, LEVELS, "Severity", f"AUROC {per(window)}", paper)


def window_curves(cells: Fields) -> Figure:
    windows = [name for name, cell in cells[FAMILIES[0]][str(WORST)].items() if cell["windows"]]
    rows = {family: [cells[family][str(WORST)][each] for each in windows] for family in FAMILIES}
    ticks = [each.replace("whole", "all") for each in windows]
    return _curves(rows, ticks, "Frames in a window", f"AUROC at S{WORST}", None)


def detector_curves(detectors: Mapping[str, Fields], window: int) -> Figure:
    figure, panels = _six_panels()
    for axes, family in zip(panels, FAMILIES, strict=True):
        for name, cells in detectors.items():
            row = [each[str(window)] for each in cells[family].values()]
            axes.plot([cell["auroc"] for cell in row], label=name, **DETECTOR_STYLES[name])
        axes.plot([cell["ceiling"] for cell in row], "--", color="0.2", lw=1, label="Ceiling")
    return _labelled(figure, LEVELS, "Severity", f"AUROC {per(window)}")


def _curves(
    rows: Mapping[str, Sequence[Fields]],
    ticks: Sequence[str],
    across: str,
    up: str,
    paper: Mapping[str, Sequence[float]] | None,
) -> Figure:
    figure, panels = _six_panels()
    places = np.arange(len(ticks))
    for axes, (family, cells) in zip(panels, rows.items(), strict=True):
        colour = FAMILY_COLOURS[family]
        aurocs, intervals, ceilings = (
            np.array([cell[measure] for cell in cells], float)
            for measure in ("auroc", "interval", "ceiling")
        )
        axes.fill_between(places, *intervals.T, color=colour, alpha=0.2, linewidth=0)
        axes.plot(places, aurocs, "o-", color=colour, ms=4, label="This run, with its 95% interval")
        axes.plot(places, ceilings, "--", color="0.2", linewidth=1, label="Ceiling")
        if paper:
            label = "The paper's, on Gen1 with a trained host"
            axes.plot(places, paper[family], "x", color="0.4", ms=5, label=label)
    return _labelled(figure, ticks, across, up)


def _six_panels() -> tuple[Figure, list[Axes]]:
    figure = new_panels([FAMILY_NAMES[family] for family in FAMILIES], 5.2)
    return figure, figure.axes


def _labelled(figure: Figure, ticks: Sequence[str], across: str, up: str) -> Figure:
    lowest = min(0.5, *(axes.dataLim.y0 for axes in figure.axes))
    for axes in figure.axes:
        axes.axhline(0.5, color="0.75", linewidth=1, zorder=0.5)
    return label_panels(figure, ticks, across, up, (lowest - 0.05, 1.03))


def family_bars(rows: Mapping[str, Fields], up: str) -> Figure:
    """For each key of `rows`, a bar for each family, from chance to its AUROC."""
    figure = Figure((WIDTH_INCHES, 3.4))
    figure.subplots_adjust(0.08, 0.16, 0.99, 0.88)
    axes, places = figure.subplots(), np.arange(len(rows))
    for index, family in enumerate(FAMILIES):
        heights = np.array([row[family] for row in rows.values()], float) - 0.5
        colour, label = FAMILY_COLOURS[family], FAMILY_NAMES[family]
        axes.bar(places + (index - 2.5) * 0.13, heights, 0.12, 0.5, color=colour, label=label)
    axes.axhline(0.5, color="0.2", linewidth=1)
    axes.set_xticks(places, [LABELS.get(each, each).replace(" ", "\n", 1) for each in rows])
    axes.set_ylim(min(0.45, axes.get_ylim()[0]), 1.03)
    axes.set_xlim(-0.5, len(rows) - 0.5)
    axes.set_ylabel(up, fontsize=10)
    plain(axes)
    axes.tick_params("x", labelsize=8)
    figure.legend(loc="upper center", ncols=6, frameon=False, fontsize=9, columnspacing=1.2)
    return figure


def overlap_maps(overlap: Fields) -> Figure:
    figure = Figure((WIDTH_INCHES, 3.8))
    figure.subplots_adjust(0.13, 0.24, 0.99, 0.92, wspace=0.06)
    titles = {"input": "In the input", "phi": "In φ", "phi_spatial": "In φ_spatial"}
    names = [FAMILY_NAMES[family] for family in FAMILIES]
    for axes, (key, title) in zip(figure.subplots(1, 3), titles.items(), strict=True):
        values: Any = np.array([list(row.values()) for row in overlap[key].values()], float)
        axes.imshow(values, cmap="Blues", vmin=0, vmax=1)
        for (row, column), value in np.ndenumerate(values):
            text, colour = "–" if np.isnan(value) else f"{value:.2f}", "w" if value > 0.6 else "k"
            axes.text(column, row, text, color=colour, ha="center", va="center", fontsize=8)
        axes.set_xticks(range(len(names)), names, rotation=40, ha="right", rotation_mode="anchor")
        axes.set_title(title, y=1, fontsize=10)
        axes.yaxis.set_visible(key == "input")
        axes.tick_params(length=0, labelsize=9)
    figure.axes[0].set_yticks(range(len(names)), names)
    return figure
