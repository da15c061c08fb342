"""Running a classifier on frames, and keeping what went through its layers."""

import torch
from torch import Tensor

from morphsnn.classifier import Classifier
from morphsnn.model import Inspection, Trace


def on_device(classifier: Classifier, frames: Tensor) -> Tensor:
    return frames.to(next(classifier.model.parameters()).device)


@torch.no_grad()
def traced(classifier: Classifier, frames: Tensor) -> tuple[Inspection, Trace]:
    """One pass in evaluation mode over frames [B, *framing.shape]."""
    trace = Trace()
    inputs = classifier.framing.inputs(on_device(classifier, frames))
    return classifier.model.eval().inspect(inputs, trace), trace
