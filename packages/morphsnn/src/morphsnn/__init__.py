"""MorphSNN: a spiking classifier for event cameras whose wiring changes per sample."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from morphsnn.classifier import Classifier, Prediction, load
    from morphsnn.demo.workflow import run_demo
    from morphsnn.evaluation import evaluate
    from morphsnn.framing import Framing
    from morphsnn.model import ModelConfig, MorphSNN, StageConfig, create_model
    from morphsnn.published import import_published
    from morphsnn.scores import Evaluation
    from morphsnn.settings import Settings, read_settings
    from morphsnn.training.report import Report
    from morphsnn.training.workflow import train

__all__ = [
    "Classifier",
    "Evaluation",
    "Framing",
    "ModelConfig",
    "MorphSNN",
    "Prediction",
    "Report",
    "Settings",
    "StageConfig",
    "create_model",
    "evaluate",
    "import_published",
    "load",
    "read_settings",
    "run_demo",
    "train",
]

# Each name is imported on first use, so that `--help` does not wait for torch.
_MODULES = {
    "classifier": ("Classifier", "Prediction", "load"),
    "demo.workflow": ("run_demo",),
    "evaluation": ("evaluate",),
    "framing": ("Framing",),
    "model": ("ModelConfig", "MorphSNN", "StageConfig", "create_model"),
    "published": ("import_published",),
    "scores": ("Evaluation",),
    "settings": ("Settings", "read_settings"),
    "training.report": ("Report",),
    "training.workflow": ("train",),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
