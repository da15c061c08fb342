"""The network: a stem, stages of graph diffusion, and a linear head."""

from morphsnn.model.config import ModelConfig, StageConfig
from morphsnn.model.network import Inspection, MorphSNN, State, create_model
from morphsnn.model.presets import ABLATIONS, PRESETS
from morphsnn.model.trace import Trace

__all__ = [
    "ABLATIONS",
    "PRESETS",
    "Inspection",
    "ModelConfig",
    "MorphSNN",
    "StageConfig",
    "State",
    "Trace",
    "create_model",
]
