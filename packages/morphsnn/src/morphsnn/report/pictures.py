"""The report's pictures of graphs, feature maps and signatures."""

import textwrap
from collections.abc import Mapping

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from numpy.typing import NDArray

from morphsnn.insight.example import Example
from morphsnn.plots import add_legend, blank_axes, shown_steps, step_pictures
from morphsnn.report.findings import Embedding
from snncore.app.text import printable

CHANNELS_SHOWN = 7
LEAST_MAP_SIDE = 4
MAX_NUMBERED_NODES = 12
MAX_COLOURED_CLASSES = 20


def graphs_figure(example: Example) -> Figure:
    """The input, and under it a row for each stage, with a column for each step."""
    steps, rows = shown_steps(len(example.graphs[0])), 1 + len(example.graphs)
    side = min(1.7, 8 / len(steps))
    figure, grid = blank_axes((side * len(steps) + 1.6, side * rows + 0.3), rows, len(steps))
    for axes, picture in zip(grid[0], step_pictures(example.frames, steps), strict=True):
        axes.imshow(picture, interpolation="nearest")
    grid[0, 0].set_ylabel("Input")
    for stage, (panels, graphs) in enumerate(zip(grid[1:], example.graphs, strict=True)):
        undirected = (graphs + graphs.swapaxes(1, 2))[steps] / 2
        scale = ScalarMappable(Normalize(0, undirected.max()), "plasma_r")
        figure.colorbar(scale, ax=panels, label="Weight", shrink=0.85, aspect=12)
        panels[0].set_ylabel(f"Stage {stage + 1}")
        for axes, graph, step in zip(panels, undirected, steps, strict=True):
            _draw_graph(axes, graph, example.shares[stage][step], scale, side)
    for axes, step in zip(grid[0], steps, strict=True):
        axes.set_title(f"Step {step + 1}", fontsize=10)
    return figure


def _draw_graph(
    axes: Axes,
    graph: NDArray[np.float32],
    shares: NDArray[np.float32],
    scale: ScalarMappable,
    side_in: float,
) -> None:
    nodes = len(graph)
    angles = 2 * np.pi * np.arange(nodes) / nodes
    places = np.stack([np.sin(angles), np.cos(angles)], 1)
    edges = np.argwhere(np.triu(graph, 1))
    edges = edges[np.argsort(graph[tuple(edges.T)])]  # The strongest are drawn last.
    weights = graph[tuple(edges.T)]
    widths = 0.3 + 2 * np.asarray(scale.norm(weights))
    lines = LineCollection(list(places[edges]), colors=scale.to_rgba(weights), linewidths=widths)
    axes.add_collection(lines)
    areas = (8 + 260 * shares) * side_in * min(1, 7 / nodes)
    colours = scale.to_rgba(graph.diagonal())
    xs, ys = places.T
    axes.scatter(xs, ys, s=areas, c=colours, edgecolors="black", linewidths=0.5, zorder=3)
    for node in range(nodes if nodes <= MAX_NUMBERED_NODES else 1):
        x, y = 1.32 * places[node]
        axes.text(x, y, str(node), fontsize=7, ha="center", va="center")
    axes.set(xlim=(-1.5, 1.5), ylim=(-1.5, 1.5), aspect="equal")
    axes.spines[:].set_visible(False)


def maps_figure(examples: Mapping[str, Example]) -> Figure:
    """A row for each run, for the first stage and for the last whose maps are large enough."""
    stages = zip(*(example.maps for example in examples.values()), strict=False)
    sides = [min(min(maps.shape[1:]) for maps in stage) for stage in stages]
    ends = sorted({0, max(0, sum(side >= LEAST_MAP_SIDE for side in sides) - 1)})
    rows, columns = len(ends) * len(examples), 1 + CHANNELS_SHOWN
    figure, grid = blank_axes((9, 0.95 * rows + 0.3), rows, columns)
    for end, block in zip(ends, np.split(grid, len(ends)), strict=True):
        shown = [_shown_channels(example.maps[end]) for example in examples.values()]
        scale = Normalize(0, max(1e-6, *(float(maps.max()) for maps in shown)))
        for panels, title, maps in zip(block, examples, shown, strict=True):
            for axes, picture in zip(panels, maps, strict=False):
                image = axes.imshow(picture, norm=scale, interpolation="nearest")
            for axes in panels[len(maps) :]:
                axes.set_axis_off()
            lines = [*textwrap.wrap(printable(title), 16, max_lines=3), f"stage {end + 1}"]
            panels[0].set_ylabel(
                "\n".join(lines), rotation=0, ha="right", va="center", size=8, parse_math=False
            )
        figure.colorbar(image, ax=block, aspect=8 * len(examples), shrink=0.9, pad=0.02)
    grid[0, 0].set_title("Mean", fontsize=9)
    for channel, axes in enumerate(grid[0, 1:]):
        axes.set_title(f"Channel {channel}" * axes.axison, fontsize=9)
    return figure


def _shown_channels(maps: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.concatenate([maps.mean(0, keepdims=True), maps[:CHANNELS_SHOWN]])


def embedding_figure(embedding: Embedding) -> Figure:
    figure, ((axes,),) = blank_axes((7, 5.6), 1, 1)
    classes = [name for name in dict.fromkeys(embedding.labels) if name is not None]
    labels = np.array(embedding.labels, object)
    unfamiliar = np.array([label is None for label in labels])
    marks = {}
    if len(classes) > MAX_COLOURED_CLASSES:
        marks[f"{len(classes):,} classes"] = axes.scatter(*embedding.points[~unfamiliar].T, s=12)
    else:
        palette = colormaps["tab10" if len(classes) <= 10 else "tab20"]
        for index, name in enumerate(classes):
            marks[name] = axes.scatter(
                *embedding.points[labels == name].T, s=16, color=palette(index)
            )
    if unfamiliar.any():
        marks["(unfamiliar)"] = axes.scatter(
            *embedding.points[unfamiliar].T, s=16, c="black", marker="x", linewidths=0.8
        )
    add_legend(figure, marks)
    return figure
