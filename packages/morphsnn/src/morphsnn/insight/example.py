"""A close look at one recording or image."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from morphsnn.classifier import Classifier
from morphsnn.insight.tracing import traced
from morphsnn.model.graph import diffused_shares, prune


@dataclass(frozen=True)
class Example:
    """The lists have an entry for each stage. A model with fixed graphs has no graphs or shares.

    Attributes:
        maps: The stage's output, averaged over time: [C, H, W].
        graphs: After pruning, [T, N, N].
        shares: How much of the source's output ends on each node, [T, N].
    """

    frames: NDArray[Any]
    answer: str
    maps: list[NDArray[np.float32]]
    graphs: list[NDArray[np.float32]]
    shares: list[NDArray[np.float32]]

    def to_dict(self) -> dict[str, Any]:
        return {
            "answer": self.answer,
            "graphs": [each.tolist() for each in self.graphs],
            "shares": [each.tolist() for each in self.shares],
        }


def examine(classifier: Classifier, frames: NDArray[Any]) -> Example:
    config = classifier.model.config
    inspection, trace = traced(classifier, torch.from_numpy(frames[None]))
    graphs = [prune(stage[0], config.top_k).cpu() for stage in inspection.graphs]
    shares = [diffused_shares(each, config.diffusion_steps, config.symmetric) for each in graphs]
    return Example(
        frames,
        classifier.classes[int(inspection.logits.argmax())],
        [stage.output[:, 0].mean(0).permute(2, 0, 1).cpu().numpy() for stage in trace.stages],
        [each.numpy() for each in graphs],
        [each[..., 0].numpy() for each in shares],
    )
