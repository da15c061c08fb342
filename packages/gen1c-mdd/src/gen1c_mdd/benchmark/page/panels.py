"""Figures of small plots, three to a row, on one scale.

Matplotlib spends most of its time on ticks, and on measuring them to place titles and labels. So
only the outer panels have ticks, and all places are fixed.
"""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

WIDTH_INCHES = 9.2
COLUMNS = 3
_ABOVE_INCHES, _BELOW_INCHES = 0.68, 0.57


def new_panels(titles: Sequence[str], height_inches: float) -> Figure:
    figure = Figure((WIDTH_INCHES, height_inches))
    bottom, top = _BELOW_INCHES / height_inches, 1 - _ABOVE_INCHES / height_inches
    figure.subplots_adjust(0.08, bottom, 0.99, top, wspace=0.08, hspace=0.22)
    figure.subplots(len(titles) // COLUMNS, COLUMNS)
    for place, (axes, title) in enumerate(zip(figure.axes, titles, strict=True)):
        axes.set_title(title, y=1, fontsize=10)
        axes.xaxis.set_visible(place >= len(titles) - COLUMNS)
        axes.yaxis.set_visible(place % COLUMNS == 0)
        plain(axes)
    return figure


def label_panels(
    figure: Figure, ticks: Sequence[str], across: str, up: str, limits: tuple[float, float]
) -> Figure:
    """Once they are drawn. `ticks` name the places from 0 on, and `limits` are the heights'."""
    first, last = figure.axes[0], len(ticks) - 1
    first.set_ylim(limits)
    levels = [each for each in first.get_yticks() if limits[0] <= each <= limits[1]]
    ends = -0.05 * last, 1.05 * last
    for axes in figure.axes:
        axes.set_xlim(ends)
        axes.set_ylim(limits)
        axes.hlines(levels, *ends, color="0.93", linewidth=0.8, zorder=0)
    for axes in figure.axes[::COLUMNS]:
        axes.set_yticks(levels)
    for axes in figure.axes[-COLUMNS:]:
        axes.set_xticks(range(len(ticks)), ticks)
    figure.supxlabel(across, fontsize=10)
    figure.supylabel(up, x=0.005, fontsize=10)
    handles = first.get_legend_handles_labels()
    figure.legend(*handles, loc="upper center", ncols=4, frameon=False, fontsize=9)
    return figure


def plain(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=9)
    axes.xaxis.set_label_coords(0.5, -0.1)
    axes.yaxis.set_label_coords(-0.05, 0.5)
