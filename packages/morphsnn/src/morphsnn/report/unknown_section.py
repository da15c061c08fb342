"""The section on unfamiliar inputs (Appendix C)."""

import math

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter, PercentFormatter

from morphsnn.ood import Detector
from morphsnn.ood.comparison import Comparison, Trial
from morphsnn.plots import add_legend, open_axes
from morphsnn.report.findings import RunFindings
from snncore.app.page import Section, Table

BINS = 50


def unknown_section(run: RunFindings, comparison: Comparison) -> Section:
    found, name = comparison.to_dict(), (run.classifier.detector or Detector()).name
    headings, *rows = comparison.table()
    role = "this run's detector" if run.classifier.detector else "the default detector"
    return Section(
        "Unfamiliar inputs",
        f"Each detector was fitted on the data's training part, and tried on {found['known']:,} "
        f"known {comparison.part} inputs and {found['unknown']:,} unfamiliar ones. The figure "
        f"shows the scores of {name}, {role}. FPR95 in is the share of known inputs rejected when "
        "95% of the unfamiliar ones are, and FPR95 out the share of unfamiliar inputs passed when "
        "95% of the known ones are. Caught and False alarms are at the threshold that was set on "
        f"the validation part for {100 * found['false_alarm_rate']:.3g}% of false alarms.",
        _scores_figure(comparison.trials[name]),
        [Table(f"Detectors for {run.title}", headings, rows)],
    )


def _scores_figure(trial: Trial) -> Figure:
    figure, ((axes,),) = open_axes((9, 3), 1, 1)
    groups = {"Known": trial.known.double().numpy(), "Unfamiliar": trial.unknown.double().numpy()}
    scores = np.concatenate(list(groups.values()))
    if 0 < 10 * scores.min() < scores.max():  # A far tail would leave the known ones one bin.
        edges = np.geomspace(scores.min(), scores.max(), BINS + 1)
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter(LogFormatter())
        axes.xaxis.set_minor_formatter(LogFormatter(minor_thresholds=(2, 0.4)))
    else:
        edges = np.histogram_bin_edges(scores, BINS)
    marks: dict[str, Artist] = {}
    for colour, (title, own) in zip(("C0", "C3"), groups.items(), strict=True):
        shares = np.histogram(own, edges)[0] / len(own)
        marks[title] = axes.stairs(shares, edges, fill=True, alpha=0.6, color=colour)
    if math.isfinite(trial.detector.threshold):
        marks["Threshold"] = axes.axvline(trial.detector.threshold, color="black", linestyle=":")
    axes.set(xlabel="Score; higher is more unusual", ylabel="Share of the inputs")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    add_legend(figure, marks)
    return figure
