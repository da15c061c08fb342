"""MorphSNN: a spiking classifier for event cameras whose wiring changes per sample."""

from typing import TYPE_CHECKING

from snncore.exports import on_first_use

if TYPE_CHECKING:
    from morphsnn.classifier import Classifier
    from morphsnn.data.public.download import download
    from morphsnn.demo.workflow import run_demo
    from morphsnn.evaluation import evaluate
    from morphsnn.framing import Framing, ImageFraming
    from morphsnn.insight.robustness import Robustness, robustness
    from morphsnn.insight.sweep import sweep
    from morphsnn.insight.sweep_results import Sweep
    from morphsnn.loading import load
    from morphsnn.model import ModelConfig, MorphSNN, StageConfig, create_model
    from morphsnn.onnx_export import export_onnx
    from morphsnn.ood import Detector
    from morphsnn.ood.calibration import calibrate
    from morphsnn.ood.comparison import compare_detectors
    from morphsnn.predictions import Prediction, WindowPrediction
    from morphsnn.published import import_published
    from morphsnn.report.workflow import WrittenReport, write_report
    from morphsnn.scores import Evaluation
    from morphsnn.settings import Settings, read_settings
    from morphsnn.training.report import Report
    from morphsnn.training.workflow import train

__all__ = [
    "Classifier",
    "Detector",
    "Evaluation",
    "Framing",
    "ImageFraming",
    "ModelConfig",
    "MorphSNN",
    "Prediction",
    "Report",
    "Robustness",
    "Settings",
    "StageConfig",
    "Sweep",
    "WindowPrediction",
    "WrittenReport",
    "calibrate",
    "compare_detectors",
    "create_model",
    "download",
    "evaluate",
    "export_onnx",
    "import_published",
    "load",
    "read_settings",
    "robustness",
    "run_demo",
    "sweep",
    "train",
    "write_report",
]

_MODULES = {
    "classifier": ("Classifier",),
    "data.public.download": ("download",),
    "demo.workflow": ("run_demo",),
    "evaluation": ("evaluate",),
    "framing": ("Framing", "ImageFraming"),
    "insight.robustness": ("Robustness", "robustness"),
    "insight.sweep": ("sweep",),
    "insight.sweep_results": ("Sweep",),
    "loading": ("load",),
    "model": ("ModelConfig", "MorphSNN", "StageConfig", "create_model"),
    "onnx_export": ("export_onnx",),
    "ood": ("Detector",),
    "ood.calibration": ("calibrate",),
    "ood.comparison": ("compare_detectors",),
    "predictions": ("Prediction", "WindowPrediction"),
    "published": ("import_published",),
    "report.workflow": ("WrittenReport", "write_report"),
    "scores": ("Evaluation",),
    "settings": ("Settings", "read_settings"),
    "training.report": ("Report",),
    "training.workflow": ("train",),
}
__getattr__, __dir__ = on_first_use(__name__, _MODULES)
