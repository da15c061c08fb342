"""The restructured network beside the node-by-node one on SpikingJelly, in training."""

from contextlib import nullcontext
from dataclasses import replace

import pytest
import torch
from torch.testing import assert_close

from morphsnn.model import PRESETS, ModelConfig, MorphSNN, StageConfig
from morphsnn.published import STAGE_KEYS, renamed_weights
from snncore import plain_path

direct_morphsnn = pytest.importorskip("direct_morphsnn", exc_type=ModuleNotFoundError)


def without_dropout(model):
    for part in model.modules():
        if isinstance(part, torch.nn.Dropout):
            part.p = 0
    return model


def train_once(model, frames):
    """The logits, and a state_dict with each parameter's gradient in its place."""
    logits = model(frames)
    torch.nn.functional.cross_entropy(logits, torch.arange(3, device=logits.device)).backward()
    grads = {name: parameter.grad for name, parameter in model.named_parameters()}
    return logits, model.state_dict() | grads


@pytest.mark.parametrize(
    ("changes", "size"),
    [
        ({"top_k": 2}, (128, 128)),
        ({"top_k": 3, "diffusion_steps": 3, "trace_decay": 0.3, "graph_momentum": 0.5}, (135, 141)),
        ({"plastic": False}, (128, 131)),
    ],
)
def test_logits_gradients_and_running_statistics(changes, size):
    torch.manual_seed(0)
    config = ModelConfig(classes=4, stem_width=4, stages=(StageConfig(8, 4),) * 3, **changes)
    direct = without_dropout(direct_morphsnn.DirectMorphSNN(config)).double()
    for name, parameter in direct.named_parameters():
        if "0.1." in name or name.endswith((".w", "output_weights")):
            torch.nn.init.uniform_(parameter, 0.5, 1.5)
    ours = without_dropout(MorphSNN(config)).double()
    ours.load_state_dict(renamed_weights(direct.state_dict(), config))
    frames = torch.poisson(torch.full((3, 3, 2, *size), 0.4, dtype=torch.float64))
    logits, state = train_once(ours, frames)
    expected_logits, expected_state = train_once(direct, frames)
    assert_close(logits, expected_logits)
    assert_close(state, renamed_weights(expected_state, config))
    assert all(parameter.grad.abs().max() > 0 for parameter in ours.parameters())


def test_the_cifar_preset_s_logits_and_gradients_on_still_images():
    torch.manual_seed(0)
    stages = (StageConfig(16, 4, pool_output=False),) * 3
    config = replace(PRESETS["cifar10"], stem_width=4, stages=stages)
    direct, ours = direct_morphsnn.DirectMorphSNN(config).double(), MorphSNN(config).double()

    def renamed(theirs):
        gates = {
            f"stages.{index}.gate.{part}.weight": theirs[f"{block}.gate.{part}.weight"]
            for index, block in enumerate(STAGE_KEYS)
            for part in ("squeeze", "excite")
        }
        return renamed_weights(theirs, config) | gates

    ours.load_state_dict(renamed(direct.state_dict()))
    images = torch.randn(3, 3, 16, 16, dtype=torch.float64).expand(4, -1, -1, -1, -1)
    (logits, state), (expected, theirs) = train_once(ours, images), train_once(direct, images)
    assert_close(logits, expected)
    for name, _ in ours.named_parameters():
        assert_close(state[name], renamed(theirs)[name])


@pytest.mark.parametrize("changes", [{"top_k": 3}, {"plastic": False}, {"neuron": "lif"}])
def test_fused_and_plain_paths_train_alike(changes, device):
    config = ModelConfig(classes=4, stem_width=8, stages=(StageConfig(20, 4),) * 2, **changes)
    results = []
    for path in (nullcontext, plain_path):
        torch.manual_seed(0)
        model = MorphSNN(config).to(device)
        with path():
            results.append(train_once(model, torch.poisson(torch.ones(3, 3, 2, 35, 38)).to(device)))
    assert_close(*results, rtol=2e-3, atol=2e-4)
