"""Starting from a saved classifier, with other classes."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch

from morphsnn.classifier import Classifier, load, model_file
from morphsnn.model import ModelConfig, MorphSNN
from morphsnn.run_folder import RunFolder
from morphsnn.settings import Settings
from snncore.errors import InputError

INHERITED = (
    *("sensor_width", "sensor_height", "downsample", "bins", "by", "counts", "frame_size"),
    *("preset", "stages", "channels", "nodes", "top_k"),
    *("diffusion_steps", "trace_decay", "graph_momentum", "ablation"),
)


class Start:
    """The saved classifier whose network and framing a new run takes over."""

    def __init__(self, source: Path, run: RunFolder, settings: Settings) -> None:
        path = model_file(source)
        if path.resolve() == run.model.resolve():
            raise InputError(f"{run.path}: holds the run to start from; choose another --out")
        self.classifier: Classifier = load(source)
        self.digest = hashlib.sha256(path.read_bytes()).hexdigest()
        for name in INHERITED:
            if name in settings.model_fields_set and getattr(settings, name) is not None:
                raise InputError(f"{source}: a run that starts from it keeps its {name}; omit that")

    def config(self, classes: int) -> ModelConfig:
        return replace(self.classifier.model.config, classes=classes)

    @torch.no_grad()
    def fill(self, model: MorphSNN, classes: Sequence[str]) -> None:
        """Copy all the weights; of the head, those for the classes that keep their name."""
        earlier = self.classifier.model
        model.stem.load_state_dict(earlier.stem.state_dict())
        model.stages.load_state_dict(earlier.stages.state_dict())
        rows = {name: row for row, name in enumerate(self.classifier.classes)}
        for row, name in enumerate(classes):
            if name in rows:
                model.head.weight[row] = earlier.head.weight[rows[name]]
                model.head.bias[row] = earlier.head.bias[rows[name]]
