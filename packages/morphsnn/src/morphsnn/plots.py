"""Figures of frames, of a run's history and of a confusion matrix.

Names are drawn with `parse_math=False`, so that a class such as "$5 or $10" stays text.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import NDArray

from morphsnn.scores import Evaluation
from morphsnn.training.report import Report

TRAINING_COLOUR = "#777777"
VALIDATION_COLOUR = "#2166ac"


def frames_figure(examples: Mapping[str, NDArray[Any]]) -> Figure:
    """One column for each titled example [T, 2, H, W], with ON minus OFF as colour."""
    bins = max(map(len, examples.values()))
    figure = Figure((0.88 * len(examples) + 0.3, 0.88 * bins + 0.3), layout="constrained")
    grid = figure.subplots(
        bins, len(examples), squeeze=False, subplot_kw={"xticks": [], "yticks": []}
    )
    for column, (title, frames) in zip(grid.T, examples.items(), strict=True):
        signed = frames[:, 1].astype(np.float32) - frames[:, 0]
        limit = np.abs(signed).max() or 1
        column[0].set_title(title, fontsize=9, parse_math=False)
        for axes, frame in zip(column, signed, strict=False):
            axes.imshow(frame, cmap="bwr", vmin=-limit, vmax=limit, interpolation="nearest")
            axes.spines[:].set_color("#cccccc")
    for step, axes in enumerate(grid[:, 0], 1):
        axes.set_ylabel(f"Step {step}", fontsize=9)
    return figure


def history_figure(report: Report) -> Figure:
    figure = Figure((9, 3.2), layout="constrained")
    loss, accuracy = figure.subplots(1, 2)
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
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False)
    accuracy.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return figure


def confusion_figure(evaluation: Evaluation) -> Figure:
    """Counts, shaded by their share of the true class."""
    counts = np.array(evaluation.confusion)
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    side = min(2 + 0.32 * len(counts), 16)
    figure = Figure((side + 1, side), layout="compressed")
    axes = figure.subplots()
    image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    figure.colorbar(image, label="Share of the true class", format=PercentFormatter(1), shrink=0.8)
    names, ticks = evaluation.classes, range(len(counts))
    axes.set_xticks(ticks, names, parse_math=False, rotation=90 * (max(map(len, names)) > 3))
    axes.set_yticks(ticks, names, parse_math=False)
    axes.set(xlabel="Answer", ylabel="True class")
    for row, column in np.argwhere(counts):
        colour = "white" if shares[row, column] > 0.6 else "black"
        axes.text(column, row, str(counts[row, column]), color=colour, ha="center", va="center")
    return figure
