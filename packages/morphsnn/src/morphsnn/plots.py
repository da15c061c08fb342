"""Figures of frames, of a run's history and of a confusion matrix, and what all figures share.

Names are drawn with `parse_math=False`, so that a class such as "$5 or $10" stays text.
"""

import textwrap
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import NDArray

from morphsnn.scores import Evaluation
from morphsnn.training.report import Report
from snncore.app.text import printable

TRAINING_COLOUR = "#777777"
VALIDATION_COLOUR = "#2166ac"
MAX_STEPS = 8
MAX_TALLNESS = 4
MAX_NAMED_CLASSES = 30
MAX_CELLS = 200


def open_axes(
    size_in: tuple[float, float], rows: int, columns: int, **more: Any
) -> tuple[Figure, Any]:
    """A figure and its grid of axes, for charts."""
    figure = Figure(size_in, layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False, **more)
    for axes in grid.flat:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, grid


def blank_axes(size_in: tuple[float, float], rows: int, columns: int) -> tuple[Figure, Any]:
    """A figure and its grid of axes, for pictures."""
    figure = Figure(size_in, layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False, subplot_kw={"xticks": [], "yticks": []})
    for axes in grid.flat:
        axes.spines[:].set_color("#cccccc")
        # Even an empty axis is slow to lay out. Only the first column has labels.
        axes.xaxis.set_visible(False)
        axes.yaxis.set_visible(axes in grid[:, 0])
    return figure, grid


def add_legend(figure: Figure, marks: Mapping[str, Artist]) -> None:
    names = [_short(name, 40) for name in marks]
    columns = max(1, int(10 * figure.get_figwidth()) // (max(map(len, names)) + 7))
    # The names go in afterwards, since a legend would drop one that starts with an underscore.
    legend = figure.legend(
        marks.values(), ["-"] * len(names), loc="outside lower center", ncols=columns, frameon=False
    )
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, parse_math=False)


def is_image(frames: NDArray[Any]) -> bool:
    return bool(frames.shape[1] == 3)


def shown_steps(steps: int) -> list[int]:
    return [round(step) for step in np.linspace(0, steps - 1, min(steps, MAX_STEPS))]


def step_pictures(frames: NDArray[Any], steps: list[int]) -> NDArray[np.uint8]:
    """RGB [steps, H, W, 3] of frames [T, 2, H, W], with ON minus OFF as colour, or of an image."""
    if is_image(frames):
        return frames[[0] * len(steps)].transpose(0, 2, 3, 1)
    signed = frames[steps, 1].astype(np.float32) - frames[steps, 0]
    # A few hot pixels would leave all the others white.
    limit = np.quantile(np.abs(signed[signed != 0]), 0.99) if signed.any() else 1
    return np.asarray(colormaps["bwr"](0.5 + signed / (2 * limit), bytes=True))[..., :3]


def frames_figure(examples: Mapping[str, NDArray[Any]]) -> Figure:
    """One column for each titled example, [T, 2, H, W] or an image [1, 3, H, W].

    They are tiles of one picture, since each further pair of axes is slow to make and lay out.
    """
    first = next(iter(examples.values()))
    steps, tallness = shown_steps(len(first)), min(first.shape[2] / first.shape[3], MAX_TALLNESS)
    rows, columns = len(steps), len(examples)
    figure, ((axes,),) = blank_axes((0.88 * columns + 0.6, 0.88 * tallness * rows + 0.6), 1, 1)
    tiles = np.hstack([np.concatenate(step_pictures(each, steps)) for each in examples.values()])
    axes.imshow(tiles, extent=(0, columns, rows, 0), aspect=tallness, interpolation="nearest")
    axes.vlines(range(1, columns), 0, rows, "#999999", linewidth=0.8)
    axes.hlines(range(1, rows), 0, columns, "#999999", linewidth=0.8)
    titles = ["\n".join(map(_wrapped, title.split("\n"))) for title in examples]
    axes.xaxis.set(visible=True, ticks_position="top")
    axes.set_xticks(np.arange(columns) + 0.5, titles, size=8, parse_math=False)
    if not is_image(first):
        axes.set_yticks(np.arange(rows) + 0.5, [f"Step {step + 1}" for step in steps], size=9)
    axes.tick_params(length=0)
    return figure


def history_figure(report: Report) -> Figure:
    figure, ((loss, accuracy),) = open_axes((9, 3.2), 1, 2)
    numbers = [epoch.number for epoch in report.history]
    for axes, field, label, colour in (
        (loss, "training_loss", "Training", TRAINING_COLOUR),
        (loss, "validation_loss", "Validation", VALIDATION_COLOUR),
        (accuracy, "validation_accuracy", "Validation", VALIDATION_COLOUR),
    ):
        values = [getattr(epoch, field) for epoch in report.history]
        axes.plot(numbers, values, ".-", color=colour, label=label)
    for axes, quantity in ((loss, "Loss"), (accuracy, "Accuracy")):
        axes.axvline(report.best_epoch, color="black", linestyle=":", label="Epoch kept")
        axes.set(xlabel="Epoch", ylabel=quantity)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.legend(frameon=False)
    accuracy.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return figure


def confusion_figure(evaluation: Evaluation) -> Figure:
    """Counts, shaded by their share of the true class. Very many classes share cells."""
    counts, classes = np.array(evaluation.confusion), len(evaluation.classes)
    starts = np.arange(0, classes, -(-classes // MAX_CELLS))
    counts = np.add.reduceat(np.add.reduceat(counts, starts, 0), starts, 1)
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    names = [_short(name, 28) for name in evaluation.classes if classes <= MAX_NAMED_CLASSES]
    side = 2 + 0.32 * classes + 0.07 * max(map(len, names)) if names else 6
    figure = Figure((side + 1, side), layout="compressed")
    axes = figure.subplots()
    edges = (-0.5, classes - 0.5, classes - 0.5, -0.5)
    image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, extent=edges, interpolation="nearest")
    figure.colorbar(image, label="Share of the true class", format=PercentFormatter(1), shrink=0.8)
    axes.set(xlabel="Answer", ylabel="True class")
    if not names:
        return figure
    turn_deg = 90 * (max(map(len, names)) > 3)
    axes.set_xticks(range(classes), names, parse_math=False, rotation=turn_deg)
    axes.set_yticks(range(classes), names, parse_math=False)
    for row, column in np.argwhere(counts):
        colour = "white" if shares[row, column] > 0.6 else "black"
        axes.text(column, row, str(counts[row, column]), color=colour, ha="center", va="center")
    return figure


def _wrapped(line: str) -> str:
    """Lines may also break after an underscore."""
    return textwrap.fill(printable(line).replace("_", "_ "), 14, max_lines=4).replace("_ ", "_")


def _short(name: str, most: int) -> str:
    name = printable(name)
    return name if len(name) <= most else f"{name[: most - 1]}…"
