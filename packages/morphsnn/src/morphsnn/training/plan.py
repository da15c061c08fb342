"""The rules that choose a framing, a model and a number of epochs for the data at hand."""

import math

from morphsnn.framing import Framing
from morphsnn.model import ABLATIONS, ModelConfig, StageConfig
from morphsnn.settings import Settings
from snncore.errors import InputError

FRAME_PIXELS = 64 * 64
MAX_FRAME_VALUES = 1 << 26
SMALLEST_MAP = 4


def plan_framing(width: int, height: int, settings: Settings) -> Framing:
    """Downsample by the least whole factor that leaves at most 64×64 pixels' worth."""
    downsample = settings.downsample or math.ceil(math.sqrt(width * height / FRAME_PIXELS))
    framing = Framing(
        width, height, settings.bins, settings.by, downsample, settings.counts, 2 * SMALLEST_MAP
    )
    if math.prod(framing.shape) > MAX_FRAME_VALUES:
        raise InputError(
            f"frames of {framing.shape} hold over {MAX_FRAME_VALUES:,} values for each recording; "
            "raise --downsample or lower --bins"
        )
    return framing


def plan_model(framing: Framing, classes: int, settings: Settings) -> ModelConfig:
    """Halve the frames until they are 4 to 7 cells on their shorter side."""
    height, width = framing.shape[2:]
    halvings = (min(height, width) // SMALLEST_MAP).bit_length() - 1
    stages = settings.stages or min(halvings, 2 if halvings < 4 else 3)
    if 1 << stages > min(height, width):
        raise InputError(
            f"{stages} stages need frames of at least {1 << stages} pixels a side, and these are "
            f"{width}×{height}; lower --stages or --downsample"
        )
    # Every stage halves once. Further halvings come as early as they can, where they save most.
    spare = halvings - stages
    return ModelConfig(
        classes=classes,
        stem_width=settings.channels,
        pool_stem=spare > 0,
        stages=tuple(
            StageConfig(settings.channels, settings.nodes, pool_output=spare > 1 + index)
            for index in range(stages)
        ),
        top_k=min(settings.top_k, settings.nodes),
        diffusion_steps=settings.diffusion_steps,
        trace_decay=settings.trace_decay,
        graph_momentum=settings.graph_momentum,
        **ABLATIONS[settings.ablation],
    )


def plan_epochs(samples: int, settings: Settings) -> int:
    """Small sets need more passes than large ones, though fewer steps in all."""
    return settings.epochs or min(max(round(4000 / math.sqrt(samples)), 10), 70)
