"""Importing the DVS-Gesture checkpoints that the paper's authors released."""

from collections.abc import Mapping
from pathlib import Path

import torch
from torch import Tensor

from morphsnn.classifier import Classifier
from morphsnn.data.gestures import GESTURES
from morphsnn.framing import Framing
from morphsnn.model import ModelConfig, create_model
from snncore.checkpoints import checked_weights, read_checkpoint
from snncore.errors import InputError
from snncore.files import AnyPath

STAGE_KEYS = ("stsp_block", "stsp_block2", "stsp_block3")
NORM_KEYS = ("weight", "bias", "running_mean", "running_var")


def import_published(path: AnyPath, top_k: int = 3) -> Classifier:
    """A classifier from the authors' full or static checkpoint.

    A checkpoint does not hold `top_k`. The authors trained with 5 and evaluated with 3.
    """
    weights = _read_weights(Path(path))
    beta = weights.get(f"{STAGE_KEYS[0]}.beta_param")
    changes = {} if beta is None else {"graph_momentum": round(beta.float().mean().item(), 6)}
    with torch.random.fork_rng(devices=[]):
        ablation = "static" if beta is None else "full"
        model = create_model("dvs-gesture", ablation, top_k=top_k, **changes)
    try:
        model.load_state_dict(renamed_weights(weights, model.config))
    except (KeyError, RuntimeError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else "its shapes differ"
        raise InputError(
            f"{path}: not a MorphSNN DVS-Gesture checkpoint ({cause}); pass one of the authors' two"
        ) from error
    # Their folders were named 0 to 10 and sorted as text, which puts the last gesture third.
    classes = [GESTURES[index] for index in sorted(range(len(GESTURES)), key=str)]
    return Classifier(model, classes, Framing(width=128, height=128, bins=5, by="count"))


def _read_weights(path: Path) -> Mapping[str, Tensor]:
    wanted = "the authors' .pth checkpoint"
    return checked_weights(path, read_checkpoint(path, wanted), wanted)


def renamed_weights(theirs: Mapping[str, Tensor], config: ModelConfig) -> dict[str, Tensor]:
    """Their weights under our names. `attn_norm` and `diffusion_gamma` were never used."""
    ours = {"head.weight": theirs["fc.weight"], "head.bias": theirs["fc.bias"]}

    def take_nodes(name: str, nodes: list[str], neurons: list[str]) -> None:
        ours[f"{name}.conv.weight"] = torch.cat([theirs[f"{node}.0.0.weight"] for node in nodes])
        for key in NORM_KEYS:
            ours[f"{name}.norm.{key}"] = torch.cat([theirs[f"{node}.0.1.{key}"] for node in nodes])
        ours[f"{name}.norm.num_batches_tracked"] = theirs[f"{nodes[0]}.0.1.num_batches_tracked"]
        for node, neuron in zip(nodes, neurons, strict=True):
            ours[f"{name}.{neuron}.w"] = theirs[f"{node}.1.w"]

    take_nodes("stem", ["conv1"], ["neuron"])
    for index, (block, stage) in enumerate(zip(STAGE_KEYS, config.stages, strict=True)):
        name, others = f"stages.{index}", range(stage.nodes - 1)
        take_nodes(f"{name}.source", [f"{block}.module_list.0.conv"], ["neuron"])
        nodes = [f"{block}.module_list.{other + 1}" for other in others]
        take_nodes(f"{name}.nodes", nodes, [f"neurons.{other}" for other in others])
        ours[f"{name}.readout"] = theirs[f"{block}.output_weights"]
        if config.plastic:
            for key in ("weight", "bias"):
                ours[f"{name}.plasticity.projection.{key}"] = theirs[
                    f"{block}.feature_transform.1.{key}"
                ]
            ours[f"{name}.plasticity.heads.weight"] = theirs[f"{block}.gat_builder.W.weight"]
            ours[f"{name}.plasticity.attention"] = theirs[f"{block}.gat_builder.a"]
    return ours
