"""Running a classifier on frames, and keeping what went through its layers."""

import torch
from torch import Tensor

from morphsnn.classifier import Classifier
from morphsnn.model import Inspection, Trace


@torch.no_grad()
def traced(classifier: Classifier, frames: Tensor) -> tuple[Inspection, Trace]:
    """One pass in evaluation mode over frames [B, *framing.shape]."""
    trace = Trace()
    return classifier.model.eval().inspect(classifier.inputs(frames), trace), trace
