"""The rules that choose a model and a number of epochs for the data at hand."""

import math
from dataclasses import replace

from morphsnn.framing import AnyFraming
from morphsnn.model import ABLATIONS, PRESETS, ModelConfig, StageConfig
from morphsnn.settings import Settings
from snncore.errors import InputError

SMALLEST_MAP = 4
CHANNELS = 32


def plan_model(framing: AnyFraming, classes: int, settings: Settings) -> ModelConfig:
    """The preset, or a model that suits the input, with the changes that the settings ask for."""
    _, in_channels, height, width = framing.input_shape
    if settings.preset:
        base = _preset(settings.preset, settings.stages)
    else:
        base = _for_input(min(height, width), in_channels == 3, settings.stages)
    if base.stride > min(height, width):
        cure = f"give --frame-size {base.stride}, or lower --stages"
        raise InputError(
            f"these {len(base.stages)} stages need frames of at least {base.stride} pixels a side, "
            f"and the frames are {width}×{height}; {cure}"
        )
    first = base.stages[0].width
    channels = settings.channels or first
    stages = tuple(
        replace(stage, width=stage.width * channels // first, nodes=settings.nodes or stage.nodes)
        for stage in base.stages
    )
    return replace(
        base,
        classes=classes,
        in_channels=in_channels,
        stem_width=base.stem_width * channels // first,
        stages=stages,
        top_k=min(settings.top_k or base.top_k, max(stage.nodes for stage in stages)),
        diffusion_steps=settings.diffusion_steps,
        trace_decay=settings.trace_decay,
        graph_momentum=settings.graph_momentum,
        **ABLATIONS.get(settings.ablation or "", {}),
    )


def _preset(name: str, stages: int | None) -> ModelConfig:
    preset = PRESETS[name]
    if (stages or 0) > len(preset.stages):
        raise InputError(f"the preset {name} has {len(preset.stages)} stages; lower --stages")
    return replace(preset, stages=preset.stages[:stages])


def _for_input(side: int, images: bool, stages: int | None) -> ModelConfig:
    """Halve the frames until they are 4 to 7 cells on their shorter side.

    Images get a narrow form of the paper's CIFAR model: static, gated, and wider at each stage.
    """
    halvings = (side // SMALLEST_MAP).bit_length() - 1
    stages = stages or min(halvings, 2 if halvings < 4 and not images else 3)
    # Every stage halves once. Further halvings come as early as they can, where they save most.
    spare = halvings - stages
    return replace(
        PRESETS["cifar10" if images else "dvs-gesture"],
        stem_width=CHANNELS // 2 if images else CHANNELS,
        pool_stem=spare > 0,
        stages=tuple(
            StageConfig(CHANNELS << min(index, 3), 4, pool_output=spare > 1 + index)
            if images
            else StageConfig(CHANNELS, 7, pool_output=spare > 1 + index)
            for index in range(stages)
        ),
    )


def plan_epochs(samples: int, settings: Settings) -> int:
    """Small sets need more passes than large ones, though fewer steps in all."""
    return settings.epochs or min(max(round(4000 / math.sqrt(samples)), 10), 70)
