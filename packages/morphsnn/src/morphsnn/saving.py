"""A classifier's file."""

import shutil
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch

from morphsnn.framing import framing_from_dict
from morphsnn.model import ModelConfig, MorphSNN
from morphsnn.ood import Detector
from morphsnn.run_folder import MODEL_FORMAT, RunFolder, check_target
from snncore.files import written_whole
from snncore.saved import Saved

if TYPE_CHECKING:
    from morphsnn.classifier import Classifier

DETECTOR = "detector."


def write(classifier: "Classifier", path: Path, overwrite: bool) -> Path:
    folder, trained_with = RunFolder(path.parent), classifier.trained_with
    taken = check_target(path, overwrite)
    replaces_run = taken and path == folder.model and not folder.holds(trained_with)
    metadata = {
        "model": asdict(classifier.model.config),
        "classes": classifier.classes,
        "framing": asdict(classifier.framing),
        "trained_with": trained_with,
    }
    tensors = classifier.model.state_dict()
    if detector := classifier.detector:
        metadata["detector"] = {
            "name": detector.name,
            "false_alarm_rate": detector.false_alarm_rate,
        }
        tensors |= {DETECTOR + name: each for name, each in detector.tensors().items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    MODEL_FORMAT.write(path, tensors, metadata)
    if replaces_run:
        for outdated in (folder.report, folder.split, folder.checkpoint):
            outdated.unlink(missing_ok=True)
    if path == folder.model and classifier.home and classifier.home.holds(trained_with):
        _copy_records(classifier.home, folder)
    return path


def _copy_records(source: RunFolder, target: RunFolder) -> None:
    for record, copy in (source.split, target.split), (source.report, target.report):
        if record.is_file() and not copy.exists():
            with written_whole(copy) as scratch:
                shutil.copyfile(record, scratch)


def arguments_in(saved: Saved) -> dict[str, Any]:
    """Those of the `Classifier` that was saved."""
    fields, detector = saved.metadata, None
    with torch.random.fork_rng(devices=[]):  # Opening a file should draw no random numbers.
        model = MorphSNN(ModelConfig.from_dict(fields["model"]))
    model.load_state_dict(
        {name: each for name, each in saved.tensors.items() if not name.startswith(DETECTOR)}
    )
    if "detector" in fields:
        detector = Detector(**fields["detector"]).with_tensors(saved.under(DETECTOR))
    return {
        "model": model,
        "classes": fields["classes"],
        "framing": framing_from_dict(fields["framing"]),
        "trained_with": fields["trained_with"],
        "detector": detector,
    }
