"""The commands and their options."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import morphsnn
from morphsnn.cli import output
from morphsnn.cli.flags import settings_from, with_setting_flags
from morphsnn.cli.options import Cache, Config, Data, FalseAlarmRate, Manifest, Out, PublicSet, Run
from snncore.app.command import Device, Json, Overwrite, new_app, print_error
from snncore.errors import InputError

app = new_app("Train a spiking classifier on event-camera recordings or images, and use it.")


@app.command()
@with_setting_flags
def train(
    data: Data,
    out: Out,
    config: Config = None,
    start_from: Annotated[
        Path | None, Option(metavar="RUN", help="A saved run to fine-tune on these classes.")
    ] = None,
    manifest: Manifest = None,
    cache: Cache = None,
    device: Device = "auto",
    overwrite: Overwrite = False,
    as_json: Json = False,
    **flags: Any,
) -> None:
    """Train on a folder of recordings or images. The same command resumes a stopped run."""
    report = morphsnn.train(
        *(data, out, settings_from(config, flags)),
        start_from=start_from,
        manifest=manifest,
        cache=cache,
        device=device,
        overwrite=overwrite,
    )
    output.print_report(report, out, as_json)


@app.command()
def evaluate(
    run: Run,
    data: Data,
    manifest: Manifest = None,
    dataset: PublicSet = None,
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Print accuracy, scores per class and the confusion matrix.

    If DATA has a test part, only that is used.
    """
    found = morphsnn.evaluate(run, data, manifest=manifest, dataset=dataset, device=device)
    output.print_evaluation(found, as_json)


@app.command()
def predict(
    run: Run,
    files: Annotated[list[str], Argument(metavar="FILE...", help="Recordings or images.")],
    window_ms: Annotated[
        float | None, Option(help="Label windows of this length, that of the training samples.")
    ] = None,
    step_ms: Annotated[
        float | None, Option(help="From one window to the next; by default half a window.")
    ] = None,
    false_alarm_rate: FalseAlarmRate = None,
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Answer a label or "unknown" for each file, or for each window of a long recording.

    A file that cannot be read is reported, and the others are still labelled.
    """
    window_us, step_us = _window_and_step_us(window_ms, step_ms)
    classifier = morphsnn.load(run, device, false_alarm_rate)
    status, any_unknown = 0, False
    whole_files = classifier.predict_each(files)
    for file in files:
        try:
            if window_us is None:
                if isinstance(found := next(whole_files), Exception):
                    raise found
                output.print_prediction(file, found, as_json)
                any_unknown |= found.label is None
                continue
            for window in classifier.predict_windows(file, window_us, step_us):
                output.print_window(file, window, as_json)
                any_unknown |= window.prediction is not None and window.prediction.label is None
        except BrokenPipeError:
            raise
        except (InputError, OSError) as error:
            print_error(error)
            status = 1
    if any_unknown:
        classifier.say_rate()
    raise typer.Exit(status)


def _window_and_step_us(
    window_ms: float | None, step_ms: float | None
) -> tuple[int | None, int | None]:
    if window_ms is None:
        if step_ms is not None:
            raise InputError("--step-ms is for windows; give --window-ms too")
        return None, None
    if not 0.001 <= window_ms <= 1e9:
        raise InputError(f"--window-ms is {window_ms:g}; give a length from 0.001 to 1e9")
    if step_ms is not None and not 0.001 <= step_ms <= window_ms:
        raise InputError(f"--step-ms is {step_ms:g}; give a step from 0.001 to the window's length")
    return round(window_ms * 1000), None if step_ms is None else round(step_ms * 1000)


@app.command()
def export(
    run: Run,
    out: Annotated[Path, Option(metavar="FILE.onnx", help="The file to write.")],
    check: Annotated[
        list[Path] | None, Option(metavar="FILE", help="An input to check it on; may repeat.")
    ] = None,
    false_alarm_rate: FalseAlarmRate = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Write a classifier as an ONNX file, and check it against ONNX Runtime."""
    classifier = morphsnn.load(run, false_alarm_rate=false_alarm_rate)
    exported = morphsnn.export_onnx(classifier, out, check=check or (), overwrite=overwrite)
    output.print_exported(exported, as_json)


@app.command("import")
def import_(
    checkpoint: Annotated[Path, Argument(metavar="CHECKPOINT", help="The authors' .pth file.")],
    out: Out,
    top_k: Annotated[int, Option(help="Edges that each node keeps.")] = 3,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Turn a checkpoint of the paper's authors into a run."""
    classifier = morphsnn.import_published(checkpoint, top_k=top_k)
    output.print_saved(classifier.save(out, overwrite=overwrite), classifier.classes, as_json)
    classifier.say_rate()


@app.command()
def demo(
    out: Annotated[Path, Option(metavar="DIR", help="Where to write.")] = Path("runs/demo"),
    device: Device = "auto",
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Train on simulated digits, and write a page of plots."""
    output.print_demo(morphsnn.run_demo(out, device=device, overwrite=overwrite), as_json)
