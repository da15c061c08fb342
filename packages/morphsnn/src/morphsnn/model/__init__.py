"""The network: a stem, stages of graph diffusion, and a linear head."""

from morphsnn.model.config import PRESETS, ModelConfig, StageConfig
from morphsnn.model.network import Inspection, MorphSNN, State, create_model

__all__ = [
    "PRESETS",
    "Inspection",
    "ModelConfig",
    "MorphSNN",
    "StageConfig",
    "State",
    "create_model",
]
