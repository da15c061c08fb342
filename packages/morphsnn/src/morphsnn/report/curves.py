"""The report's charts. Runs are given in one order, which fixes their colours."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from morphsnn.insight.activity import FiringRates
from morphsnn.insight.cost import Cost
from morphsnn.insight.perturbations import LEVELS
from morphsnn.insight.robustness import Robustness
from morphsnn.insight.sweep_results import SYMBOLS, Sweep
from morphsnn.plots import add_legend, open_axes
from morphsnn.training.report import Epoch

PERTURBATION_TITLES = {
    "salt_and_pepper": "Salt and pepper",
    "poisson": "Poisson noise",
    "frame_loss": "Frame loss",
    "row_loss": "Row loss",
}
ENERGY_TITLES = {
    "potentials": "Potentials",
    "parameters": "Weights",
    "in_out": "In and out",
    "operations": "Arithmetic",
    "addresses": "Addressing",
}
MARKERS = "osD^v<>PX*"


def robustness_figure(runs: Mapping[str, Robustness]) -> Figure:
    figure, (panels,) = open_axes((9, 3), 1, len(PERTURBATION_TITLES), sharey=True)
    for axes, (kind, title) in zip(panels, PERTURBATION_TITLES.items(), strict=True):
        for marker, found in zip(MARKERS, runs.values(), strict=False):
            axes.plot(LEVELS, found.accuracy[kind], marker=marker, markersize=3.5)
        axes.set(title=title, xlabel="Level", xticks=LEVELS, ylim=(-0.02, 1.02))
    panels[0].set_ylabel("Accuracy")
    panels[0].yaxis.set_major_formatter(PercentFormatter(1))
    add_legend(figure, dict(zip(runs, panels[0].lines, strict=True)))
    return figure


def dirichlet_figure(histories: Mapping[str, Sequence[Epoch]]) -> Figure:
    figure, (panels,) = open_axes((9, 3), 1, 3)
    lines = {}
    for index, (title, epochs) in enumerate(histories.items()):
        if not epochs:
            continue
        before, after = np.array([[e.undiffused_energy, e.dirichlet_energy] for e in epochs]).T
        left = np.divide(after, before, out=np.full_like(after, np.nan), where=before > 0)
        numbers = [epoch.number for epoch in epochs]
        for axes, values in zip(panels, (before, after, left), strict=True):
            (lines[title],) = axes.plot(numbers, values, ".-", color=f"C{index}", markersize=3)
    titles = "Before diffusion", "After diffusion", "After, as a share of before"
    for axes, title in zip(panels, titles, strict=True):
        axes.set(title=title, xlabel="Epoch")
        drawn = np.concatenate([line.get_ydata() for line in axes.lines])
        drawn = drawn[drawn > 0]
        if len(drawn) and drawn.max() > 10 * drawn.min():  # One peak would flatten all the rest.
            axes.set_yscale("log", nonpositive="mask")
        else:
            axes.set_ylim(0, 1.05 * axes.get_ylim()[1])
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    panels[0].set_ylabel("Energy")
    panels[2].yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    add_legend(figure, lines)
    return figure


def rates_figure(runs: Mapping[str, FiringRates | None]) -> Figure:
    """A panel for the stem and for each stage, with a bar for each node and run."""
    groups = {title: [[each.stem], *each.stages] for title, each in runs.items() if each}
    nodes = [
        max(len(layers[index]) for layers in groups.values() if index < len(layers))
        for index in range(max(map(len, groups.values())))
    ]
    figure, (panels,) = open_axes((9, 3), 1, len(nodes), sharey=True, width_ratios=nodes)
    width, bars = 0.8 / len(groups), {}
    for place, (title, layers) in enumerate(groups.items()):
        colour = f"C{list(runs).index(title)}"
        for axes, rates in zip(panels, layers, strict=False):
            middles = np.arange(len(rates)) - 0.4 + (place + 0.5) * width
            bars[title] = axes.bar(middles, rates, width, color=colour)[0]
    for number, (axes, count) in enumerate(zip(panels, nodes, strict=True)):
        every = 1 + sum(nodes) // 32
        axes.set(xlim=(-0.6, count - 0.4), xticks=range(0, count, every) if number else [])
        axes.set(title=f"Stage {number}" if number else "Stem", xlabel="Node" if number else "")
    panels[0].set_ylabel("Firing rate")
    panels[0].yaxis.set_major_formatter(PercentFormatter(1))
    add_legend(figure, bars)
    return figure


def sweep_figure(sweep: Sweep) -> Figure:
    found = sweep.curves()
    size = (1.5 + 1.5 * max(len(found), 2), 4.2)
    figure, rows = open_axes(size, 2, len(found), sharex="col", sharey="row")
    for panels, score in zip(rows, ("accuracy", "loss"), strict=True):
        for axes, (name, points) in zip(panels, found.items(), strict=True):
            values = [point.value for point in points]
            each = [(point.value, getattr(t, score)) for point in points for t in point.trials]
            axes.plot(*zip(*each, strict=True), ".", color="#aaaaaa")
            axes.plot(values, [getattr(point, score) for point in points], "o-", markersize=4)
            axes.axvline(sweep.base[name], color="black", linestyle=":", linewidth=1)
            axes.set_xticks(values, [f"{value:g}" for value in values], fontsize=8)
        panels[0].set_ylabel(f"Validation {score}")
    for axes, name in zip(rows[1], found, strict=True):
        axes.set_xlabel(f"{name} ({SYMBOLS[name]})", fontsize=9)
    rows[0, 0].yaxis.set_major_formatter(PercentFormatter(1))
    return figure


def energy_figure(costs: Sequence[Cost]) -> Figure:
    figure, ((axes,),) = open_axes((9, 1.2 + 0.24 * len(costs)), 1, 1)
    names, left, bars = [cost.name for cost in costs], np.zeros(len(costs)), {}
    colours = "#08519c", "#6baed6", "#c6dbef", "#e6550d", "#fdae6b"
    for colour, (part, title) in zip(colours, ENERGY_TITLES.items(), strict=True):
        energies_j = [cost.breakdown_j[part] for cost in costs]
        bars[title] = axes.barh(names, energies_j, left=left, color=colour)[0]
        left = left + energies_j
    axes.set(xlabel="Estimated energy for one sample", ylim=(len(costs) - 0.4, -0.6))
    axes.set_xlim(0, 1.03 * left.max())
    axes.xaxis.set_major_formatter(EngFormatter("J"))
    add_legend(figure, bars)
    return figure
