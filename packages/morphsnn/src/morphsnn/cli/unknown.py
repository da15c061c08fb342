"""The commands for unfamiliar inputs."""

from pathlib import Path
from typing import Annotated

from typer import Option

import morphsnn
from morphsnn.cli import output
from morphsnn.cli.options import Data, Manifest, Out, PublicSet, Run
from morphsnn.setting_fields import DetectorName, SettingFields
from snncore.app.command import Device, Json, Overwrite

DETECTOR, FALSE_ALARM_RATE = (
    vars(SettingFields)[name].default for name in ("detector", "false_alarm_rate")
)


def ood(
    run: Run,
    data: Data,
    unknown: Annotated[Path, Option(metavar="DIR", help="Inputs of no class that RUN knows.")],
    manifest: Manifest = None,
    dataset: PublicSet = None,
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Compare the detectors of unfamiliar inputs. DATA is what RUN was trained on."""
    found = morphsnn.compare_detectors(
        run, data, unknown, manifest=manifest, dataset=dataset, device=device
    )
    output.print_comparison(found, as_json)


def calibrate(
    run: Run,
    data: Data,
    out: Out,
    detector: Annotated[DetectorName, Option(help="What decides.")] = DETECTOR,
    false_alarm_rate: Annotated[
        float, Option(help="Share of known inputs to call unknown.")
    ] = FALSE_ALARM_RATE,
    manifest: Manifest = None,
    dataset: PublicSet = None,
    device: Device = "auto",
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Give a classifier a new detector of unfamiliar inputs, without training it again."""
    from morphsnn.run_folder import check_target

    check_target(out, overwrite)
    classifier = morphsnn.calibrate(
        *(run, data),
        detector=detector,
        false_alarm_rate=false_alarm_rate,
        manifest=manifest,
        dataset=dataset,
        device=device,
    )
    classifier.say_rate()
    output.print_saved(classifier.save(out, overwrite=overwrite), classifier.classes, as_json)
