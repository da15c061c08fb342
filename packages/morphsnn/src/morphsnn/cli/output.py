"""Results as text or JSON on standard output."""

from collections.abc import Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from morphsnn.predictions import Prediction, WindowPrediction
from snncore.app.command import print_json, print_lines, print_paths, print_table
from snncore.app.text import printable

if TYPE_CHECKING:
    from morphsnn import Evaluation, Report
    from morphsnn.demo.workflow import Demo
    from morphsnn.onnx_export import Exported
    from morphsnn.ood.comparison import Comparison

MAX_MATRIX_CLASSES = 30


def print_report(report: "Report", run: Path, as_json: bool) -> None:
    if as_json:
        return print_json({"run": run, **report.to_dict()})
    print_lines(f"Saved epoch {report.best_epoch} of {len(report.history)} in {run}")
    print_lines(_accuracy(report.validation))
    if report.test:
        print_lines(_accuracy(report.test), *_rejected(report.test))
    return None


def print_evaluation(evaluation: "Evaluation", as_json: bool) -> None:
    if as_json:
        return print_json(evaluation.to_dict())
    print_lines(_accuracy(evaluation), *_rejected(evaluation), "")
    scores = [
        [name, score.samples, _percent(score.recall), _percent(score.precision)]
        for name, score in evaluation.per_class.items()
    ]
    print_table([["Class", "Samples", "Recall", "Precision"], *scores])
    if len(evaluation.classes) > MAX_MATRIX_CLASSES:
        return print_lines("", "The confusion matrix is too wide to print; --json gives it")
    print_lines("", "Confusion matrix: rows are true classes, columns are answers", "")
    headings, names = evaluation.classes, evaluation.classes
    if sum(len(name) + 2 for name in names) > 60:
        headings = [f"#{number}" for number in range(1, len(names) + 1)]
        names = [f"{heading:3} {name}" for heading, name in zip(headings, names, strict=True)]
    counts = [[name, *row] for name, row in zip(names, evaluation.confusion, strict=True)]
    return print_table([["", *headings], *counts])


def print_prediction(file: str, prediction: Prediction, as_json: bool) -> None:
    if as_json:
        return print_json({"file": file, **asdict(prediction)})
    return typer.echo(f"{printable(file)}\t{_answer(prediction)}")


def print_window(file: str, window: WindowPrediction, as_json: bool) -> None:
    found = window.prediction
    if as_json:
        answer = asdict(found) if found else {each.name: None for each in fields(Prediction)}
        span = {"start_us": window.start_us, "end_us": window.end_us, "events": window.events}
        return print_json({"file": file, **span, **answer})
    words = _answer(found) if found else "(no events)\t-"
    times = f"{window.start_us / 1e6:.6f}\t{window.end_us / 1e6:.6f}"
    return typer.echo(f"{printable(file)}\t{times}\t{words}")


def print_comparison(comparison: "Comparison", as_json: bool) -> None:
    found = comparison.to_dict()
    if as_json:
        return print_json(found)
    print_lines(f"{found['known']:,} known {found['part']} inputs, {found['unknown']:,} unfamiliar")
    print_lines("")
    print_table(comparison.table())
    return print_lines(
        "",
        "FPR95 in: known inputs rejected, when 95% of the unfamiliar are (the paper's definition)",
        "FPR95 out: unfamiliar inputs passed, when 95% of the known are (the authors' code)",
        f"Caught and False alarms: at the threshold set for {100 * found['false_alarm_rate']:.3g}%",
    )


def print_exported(exported: "Exported", as_json: bool) -> None:
    if as_json:
        return print_json(asdict(exported))
    return print_lines(
        f"Saved {exported.path}. On {exported.inputs} inputs, ONNX Runtime's outputs are "
        f"within {exported.largest_difference:.1e} of ours"
    )


def print_saved(model: Path, classes: Sequence[str], as_json: bool) -> None:
    if as_json:
        return print_json({"model": model, "classes": classes})
    return print_lines(f"Saved {model}, with the classes {', '.join(classes)}")


def print_demo(demo: "Demo", as_json: bool) -> None:
    if as_json:
        paths = {"data": demo.data, "run": demo.run, "page": demo.page}
        return print_json({"simulated": True, **paths, **demo.test.to_dict()})
    print_lines(f"{_accuracy(demo.test)} of simulated events")
    return print_paths({"Recordings": demo.data, "Classifier": demo.run, "Plots": demo.page})


def _answer(prediction: Prediction) -> str:
    if prediction.label is None:
        return f"unknown\t(most like {printable(prediction.best_class)})"
    return f"{printable(prediction.label)}\t{prediction.confidence:.1%}"


def _accuracy(evaluation: "Evaluation") -> str:
    name = "Accuracy" if evaluation.part == "all" else f"{evaluation.part.capitalize()} accuracy"
    return f"{name} {evaluation.accuracy:.1%} on {evaluation.samples:,} samples"


def _rejected(evaluation: "Evaluation") -> list[str]:
    if evaluation.unknown is None:
        return []
    return [
        f'predict would answer "unknown" for {evaluation.unknown / evaluation.samples:.1%} of them'
    ]


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"
