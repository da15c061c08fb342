"""`export_onnx`: a classifier as one ONNX file, which is written only if ONNX Runtime agrees."""

import copy
import json
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from morphsnn.classifier import Classifier
from morphsnn.data.samples import frames_of
from morphsnn.framing import AnyFraming, ImageFraming
from morphsnn.loading import opened
from morphsnn.ood import Evidence
from snncore.errors import InputError
from snncore.extras import require_extra
from snncore.files import AnyPath, written_whole

NEEDED = ("onnx", "onnxruntime", "onnxscript")
NOISE_RATES = np.geomspace(0.02, 5, 8)  # events for each cell of a frame
# Rounding may tip a spike, so some inputs differ a little. A wrong graph makes most differ a lot.
MEDIAN_BOUND, LARGEST_BOUND = 0.01, 0.1


@dataclass(frozen=True)
class Exported:
    """The file, and how ONNX Runtime's outputs differed from ours on `inputs` inputs."""

    path: Path
    inputs: int
    median_difference: float
    largest_difference: float


class _Answers(nn.Module):
    """A classifier's probabilities, and its detector's score if it has one."""

    def __init__(self, classifier: Classifier) -> None:
        super().__init__()
        self.model, self.framing = classifier.model, classifier.framing
        self.detector = classifier.detector

    def forward(self, frames: Tensor) -> tuple[Tensor, ...]:
        evidence = Evidence.of(self.model, self.framing.inputs(frames))
        scores = [self.detector.score(evidence)] if self.detector else []
        return evidence.logits.softmax(1), *scores


def export_onnx(
    run: AnyPath | Classifier,
    out: AnyPath,
    *,
    check: Sequence[AnyPath] = (),
    overwrite: bool = False,
) -> Exported:
    """Write a graph from `frames` to `probabilities` [batch, classes] and `unfamiliarity` [batch].

    It is checked on frames of noise, and on the recordings or images in `check`.
    """
    path = Path(out)
    _check_target(path, overwrite)
    classifier = opened(run)
    inputs = _check_inputs(classifier.framing, check)
    answers = copy.deepcopy(_Answers(classifier)).cpu().eval()
    graph = _traced(answers, classifier.classes)
    differences = _differences(graph, answers, inputs).max(1)
    median, largest = float(np.median(differences)), float(differences.max())
    if not (median <= MEDIAN_BOUND and largest <= LARGEST_BOUND):
        raise InputError(
            f"{path}: not written, since ONNX Runtime's outputs differ from ours by up to "
            f"{largest:.2g} (median {median:.2g}); upgrade torch, onnxscript and onnxruntime"
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    with written_whole(path) as scratch:
        scratch.write_bytes(graph)
    return Exported(path, len(inputs), median, largest)


def _check_target(path: Path, overwrite: bool) -> None:
    if path.suffix.lower() != ".onnx" or path.is_dir():
        raise InputError(f"{path}: is not the name of an ONNX file; give one that ends in .onnx")
    if path.exists() and not overwrite:
        raise InputError(f"{path}: already exists; choose another --out, or pass --overwrite")
    require_extra("morphsnn[onnx]", "exporting", *NEEDED)


def _check_inputs(framing: AnyFraming, files: Sequence[AnyPath]) -> list[Tensor]:
    rng = np.random.default_rng(0)
    frames: list[NDArray[Any]] = [rng.poisson(rate, framing.shape) for rate in NOISE_RATES]
    if isinstance(framing, ImageFraming):
        frames = [(40 * each).clip(0, 255) for each in frames]
    frames += [frames_of(file, framing) for file in files]
    return [torch.from_numpy(each).float()[None] for each in frames]


def _traced(answers: _Answers, classes: Sequence[str]) -> bytes:
    from morphsnn.onnx_graph import graph_of  # It needs the extra.

    example = torch.zeros(2, *answers.framing.shape)
    outputs = ["probabilities"] + ["unfamiliarity"] * bool(answers.detector)
    # The tracer cannot pool to a grid that does not divide the maps.
    model = graph_of(answers, example, outputs, may_trace=answers.model.config.head_grid == (1, 1))
    about: dict[str, object] = {"classes": classes, "framing": asdict(answers.framing)}
    if answers.detector:  # JSON has no infinity.
        about["threshold"] = min(answers.detector.threshold, sys.float_info.max)
    for key, value in about.items():
        model.metadata_props.add(key=key, value=json.dumps(value))
    return bytes(model.SerializeToString())


def _differences(graph: bytes, answers: _Answers, inputs: Sequence[Tensor]) -> NDArray[Any]:
    """[inputs, outputs]: absolute for probabilities, and relative for scores beyond 1."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
    differences = []
    for frames in inputs:
        with torch.no_grad():
            ours = [each.numpy() for each in answers(frames)]
        pairs = zip(session.run(None, {"frames": frames.numpy()}), ours, strict=True)
        differences.append([(abs(it - own) / abs(own).clip(1)).max() for it, own in pairs])
    return np.array(differences)
