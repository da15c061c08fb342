"""`load`: open a saved classifier."""

from dataclasses import replace
from pathlib import Path

from morphsnn.classifier import Classifier
from morphsnn.run_folder import MODEL_FORMAT, RunFolder, model_file
from morphsnn.saving import arguments_in
from snncore.devices import choose_device
from snncore.errors import InputError
from snncore.files import AnyPath


def load(run: AnyPath, device: str = "cpu", false_alarm_rate: float | None = None) -> Classifier:
    """Open the classifier in a run's folder, or its model file, on the CPU unless told otherwise.

    Args:
        device: "auto" is CUDA if there is one. By default, `.model` takes tensors on the CPU.
        false_alarm_rate: The share of known inputs to call unknown, in place of the saved one.
    """
    path = model_file(Path(run))
    home = RunFolder(path.absolute().parent)
    if not path.exists() and home.checkpoint.exists():
        raise InputError(f"{run}: training has not finished; repeat its command to resume it")
    classifier = MODEL_FORMAT.build(
        path, lambda saved: Classifier(**arguments_in(saved)), "train anew"
    )
    classifier.home = home
    if classifier.detector and false_alarm_rate is not None:
        classifier.detector = replace(classifier.detector, false_alarm_rate=false_alarm_rate)
    elif false_alarm_rate:
        raise InputError(f"{run}: has no detector; give it one with morphsnn calibrate")
    classifier.model.to(choose_device(device))
    return classifier


def opened(run: AnyPath | Classifier, device: str = "cpu") -> Classifier:
    """A saved run is loaded onto `device`; a `Classifier` stays where it is."""
    return run if isinstance(run, Classifier) else load(run, device)
