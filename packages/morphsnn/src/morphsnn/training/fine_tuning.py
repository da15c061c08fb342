"""Starting from a saved classifier, with other classes."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch

from morphsnn.classifier import Classifier
from morphsnn.data.samples import Sample
from morphsnn.data.survey import Survey
from morphsnn.loading import load
from morphsnn.model import ModelConfig, MorphSNN
from morphsnn.recipes import RECIPES
from morphsnn.run_folder import RunFolder, model_file
from morphsnn.settings import Settings
from snncore.app.progress import say
from snncore.errors import InputError

INHERITED = (
    *("sensor_width", "sensor_height", "downsample", "bins", "by", "counts", "frame_size"),
    *("preset", "stages", "channels", "nodes", "top_k"),
    *("diffusion_steps", "trace_decay", "graph_momentum", "ablation"),
)


class Start:
    """The saved classifier whose network and framing a new run takes over."""

    def __init__(self, source: Path, run: RunFolder) -> None:
        path = model_file(source)
        if path.resolve() == run.model.resolve():
            raise InputError(f"{run.path}: holds the run to start from; choose another --out")
        self.classifier: Classifier = load(source)
        self.digest = hashlib.sha256(path.read_bytes()).hexdigest()
        self._source = source

    def inherited(self, settings: Settings) -> Settings:
        """With this run's network and framing, in place of the defaults or of a recipe's."""
        earlier = Settings().model_dump() | self.classifier.settings
        recipe = RECIPES.get(settings.recipe or "", {})
        for name in INHERITED:
            accepted = None, recipe.get(name), self.classifier.settings.get(name)
            if name in settings.model_fields_set and getattr(settings, name) not in accepted:
                raise InputError(
                    f"{self._source}: a run that starts from it keeps its {name}; omit that"
                )
        if settings.recipe:
            say(f"Keeping the network and framing of {self._source}; the recipe sets the rest")
        return settings.model_copy(update={name: earlier[name] for name in INHERITED})

    def report_seen(self, samples: Sequence[Sample], survey: Survey) -> None:
        """What the earlier run learnt from flatters the new one, and lowers its threshold."""
        trained = self.classifier.trained_digests()
        for part in ("validation", "test"):
            digests = (survey[sample.path].digest for sample in samples if sample.part == part)
            if count := sum(digest in trained for digest in digests):
                say(
                    f"{self._source} was trained on {count:,} of the {part} samples, so expect a "
                    'lower accuracy on new inputs, and more answers of "unknown"'
                )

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
