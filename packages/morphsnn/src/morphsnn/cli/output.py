"""Results as text or JSON on standard output, and errors as one line on standard error."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from morphsnn.text import printable

if TYPE_CHECKING:
    from morphsnn import Evaluation, Prediction, Report
    from morphsnn.demo.workflow import Demo

MAX_MATRIX_CLASSES = 30


def print_error(error: Exception | str) -> None:
    if isinstance(error, OSError) and error.strerror:
        where = f"{error.filename}: " if error.filename else ""
        error = f"{where}{error.strerror}; check the path, its permissions and the free space"
    typer.echo(f"Error: {printable(str(error))}", err=True)


def print_report(report: "Report", run: Path, as_json: bool) -> None:
    if as_json:
        return typer.echo(json.dumps({"run": str(run), **report.to_dict()}))
    _print(f"Saved epoch {report.best_epoch} of {len(report.history)} in {run}")
    _print(_accuracy(report.validation))
    if report.test:
        _print(_accuracy(report.test))
    return None


def print_evaluation(evaluation: "Evaluation", as_json: bool) -> None:
    if as_json:
        return typer.echo(json.dumps(evaluation.to_dict()))
    _print(_accuracy(evaluation), "")
    scores = [
        [name, score.samples, _percent(score.recall), _percent(score.precision)]
        for name, score in evaluation.per_class.items()
    ]
    _print_table([["Class", "Samples", "Recall", "Precision"], *scores])
    if len(evaluation.classes) > MAX_MATRIX_CLASSES:
        return _print("", "The confusion matrix is too wide to print; --json gives it")
    _print("", "Confusion matrix: rows are true classes, columns are answers", "")
    headings, names = evaluation.classes, evaluation.classes
    if sum(len(name) + 2 for name in names) > 60:
        headings = [f"#{number}" for number in range(1, len(names) + 1)]
        names = [f"{heading:3} {name}" for heading, name in zip(headings, names, strict=True)]
    counts = [[name, *row] for name, row in zip(names, evaluation.confusion, strict=True)]
    return _print_table([["", *headings], *counts])


def print_prediction(file: str, prediction: "Prediction", as_json: bool) -> None:
    if as_json:
        return typer.echo(json.dumps({"file": file, **asdict(prediction)}))
    return typer.echo(
        f"{printable(file)}\t{printable(prediction.label)}\t{prediction.confidence:.1%}"
    )


def print_saved(model: Path, classes: Sequence[str], as_json: bool) -> None:
    if as_json:
        return typer.echo(json.dumps({"model": str(model), "classes": classes}))
    return _print(f"Saved {model}, with the classes {', '.join(classes)}")


def print_demo(demo: "Demo", as_json: bool) -> None:
    paths = {"data": str(demo.data), "run": str(demo.run), "page": str(demo.page)}
    if as_json:
        return typer.echo(json.dumps({"simulated": True, **paths, **demo.test.to_dict()}))
    return _print(
        f"{_accuracy(demo.test)} of simulated events",
        f"Recordings: {demo.data}",
        f"Classifier: {demo.run}",
        f"Plots:      {demo.page}",
    )


def _accuracy(evaluation: "Evaluation") -> str:
    name = "Accuracy" if evaluation.part == "all" else f"{evaluation.part.capitalize()} accuracy"
    return f"{name} {evaluation.accuracy:.1%} on {evaluation.samples:,} samples"


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def _print(*lines: str) -> None:
    for line in lines:
        typer.echo(printable(line))


def _print_table(rows: Sequence[Sequence[object]]) -> None:
    """Plain columns that are never cut or wrapped, so that a narrow terminal hides no digit."""
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    first, *others = (max(map(len, column)) for column in zip(*cells, strict=True))
    for name, *values in cells:
        _print("  ".join([name.ljust(first), *map(str.rjust, values, others)]))
