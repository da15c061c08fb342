"""The page: its order, and the sections on how well the runs do."""

import numpy as np

from morphsnn import plots
from morphsnn.insight.perturbations import LEVELS
from morphsnn.insight.sweep_results import Sweep
from morphsnn.report import curves
from morphsnn.report.energy_sections import energy_sections
from morphsnn.report.findings import Findings, RunFindings
from morphsnn.report.inside_sections import inside_sections
from morphsnn.report.unknown_section import unknown_section
from morphsnn.scores import Evaluation
from snncore.app.page import Section, Table

MISTAKES = 10


def summary(findings: Findings) -> str:
    first, *others = findings.runs
    judged = first.evaluation
    source = "the data" if judged.part == "all" else f"the data's {judged.part} part"
    text = f"Accuracy {judged.accuracy:.1%} on {judged.samples:,} samples of {source}"
    if judged.samples < findings.available:
        text += f", a stratified draw from its {findings.available:,}"
    if judged.part == "all":
        text += ", which has no test part and so may hold samples that were trained on"
    beside = ", ".join(f"{run.title} with {run.evaluation.accuracy:.1%}" for run in others)
    return f"{text}. Beside it: {beside}." if others else f"{text}."


def all_sections(findings: Findings) -> list[Section]:
    first = findings.runs[0]
    return [
        _previews(findings),
        _training(first),
        _answers(first.evaluation),
        _robustness(findings.runs),
        *inside_sections(findings),
        *([unknown_section(first, findings.detectors)] if findings.detectors else []),
        *([_sweep(findings.sweep)] if findings.sweep and findings.sweep.curves() else []),
        *energy_sections(findings.runs),
    ]


def _previews(findings: Findings) -> Section:
    text = "The first sample of each class"
    if len(findings.previews) < sum(map(any, findings.runs[0].evaluation.confusion)):
        text = f"The first sample of each of the first {len(findings.previews)} classes"
    if not plots.is_image(findings.runs[0].example.frames):
        text += ", step by step. Red pixels grew brighter (ON events) and blue ones darker (OFF)"
    return Section("What the network sees", f"{text}.", plots.frames_figure(findings.previews))


def _training(run: RunFindings) -> Section:
    if run.training is None:
        return Section("Training", "This model came without a history of its training.")
    return Section(
        "Training",
        f"Epoch {run.training.best_epoch} had the least validation loss and was kept. "
        "Training loss is measured on augmented samples.",
        plots.history_figure(run.training),
    )


def _answers(evaluation: Evaluation) -> Section:
    wrong, names = np.array(evaluation.confusion), evaluation.classes
    np.fill_diagonal(wrong, 0)
    worst = np.argsort(-wrong, axis=None, kind="stable")[:MISTAKES]
    pairs = zip(*np.unravel_index(worst, wrong.shape), strict=True)
    rows = [[names[i], names[j], str(wrong[i, j])] for i, j in pairs if wrong[i, j]]
    return Section(
        "Answers",
        "Each sample is given its best class, and none is turned away as unknown.",
        plots.confusion_figure(evaluation),
        [Table("The most common mistakes", ["Class", "Answer", "Samples"], rows)] if rows else [],
    )


def _robustness(runs: list[RunFindings]) -> Section:
    rows = [
        [f"{title}: {run.title}", *(f"{100 * each:.1f}" for each in run.robustness.accuracy[kind])]
        for kind, title in curves.PERTURBATION_TITLES.items()
        for run in runs
    ]
    return Section(
        "Robustness",
        f"Accuracy on {runs[0].robustness.samples:,} samples, damaged at each level. Salt and "
        "pepper hits 2% of the pixels for each level. Poisson noise has a variance of the level "
        "times the pixel's value. Each frame, or each row of a frame, is lost with a chance of 5% "
        "for each level.",
        curves.robustness_figure({run.title: run.robustness for run in runs}),
        [Table("Accuracy, %", ["Level", *map(str, LEVELS)], rows)],
    )


def _sweep(sweep: Sweep) -> Section:
    header, *rows = sweep.rows()
    return Section(
        "Settings, one at a time",
        "Each point is a run with one setting changed, at its best epoch, on its "
        f"{sweep.trials[0].samples:,} validation samples. Lines join the means over the seeds, and "
        "dotted lines mark the unchanged values. A difference within the spread of the seeds "
        "means nothing.",
        curves.sweep_figure(sweep),
        [Table("Means over the seeds", header, rows)],
    )
