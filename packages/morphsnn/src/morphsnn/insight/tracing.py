"""Running a classifier on frames, and keeping what went through its layers."""

import torch
from torch import Tensor

from morphsnn.classifier import Classifier
from morphsnn.model import Inspection, Trace
from snncore.devices import without_tf32


@torch.no_grad()
@without_tf32()
def traced(classifier: Classifier, frames: Tensor) -> tuple[Inspection, Trace]:
    """One pass in evaluation mode over frames [B, *framing.shape]."""
    trace = Trace()
    return classifier.model.eval().inspect(classifier.inputs(frames), trace), trace
