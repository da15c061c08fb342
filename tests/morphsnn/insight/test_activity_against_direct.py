"""Firing rates and Dirichlet energy, beside the node-by-node network on SpikingJelly."""

from collections import defaultdict

import pytest
import torch
from torch.testing import assert_close

from morphsnn import Classifier, Framing, ModelConfig, MorphSNN, StageConfig
from morphsnn.insight.activity import measure_activity
from morphsnn.insight.dirichlet import dirichlet_energies
from morphsnn.insight.example import examine
from morphsnn.insight.tracing import traced
from morphsnn.published import renamed_weights

direct_morphsnn = pytest.importorskip("direct_morphsnn", exc_type=ModuleNotFoundError)
NODES = 4


def pair(**changes):
    """Our classifier, frames, and each of the direct network's modules' outputs for them."""
    torch.manual_seed(0)
    config = ModelConfig(classes=3, stem_width=4, stages=(StageConfig(8, NODES),) * 3, **changes)
    direct = direct_morphsnn.DirectMorphSNN(config).double().eval()
    for name, parameter in direct.named_parameters():
        if "0.1." in name:
            torch.nn.init.uniform_(parameter, *((2, 6) if "weight" in name else (0.5, 1.8)))
    model = MorphSNN(config).double()
    model.load_state_dict(renamed_weights(direct.state_dict(), config))
    outputs = defaultdict(list)
    for name, part in direct.named_modules():
        if "feature_transform" not in name:  # Its outputs differ in shape.
            part.register_forward_hook(lambda _, __, out, name=name: outputs[name].append(out))
    frames = torch.poisson(torch.full((3, 3, 2, 131, 134), 0.4))
    with torch.no_grad():
        direct(frames.double().transpose(0, 1))
    classifier = Classifier(model, list("abc"), Framing(134, 131, bins=3))
    return classifier, frames, {name: torch.stack(each) for name, each in outputs.items()}


@pytest.mark.parametrize("plastic", [True, False])
def test_firing_rates_feature_maps_and_spikes(plastic):
    classifier, frames, outputs = pair(plastic=plastic, top_k=2)
    found = measure_activity(classifier, frames.split(2))
    blocks = ("stsp_block", "stsp_block2", "stsp_block3")
    nodes = ["0.conv", *map(str, range(1, NODES))]
    spikes = [[outputs[f"{block}.module_list.{node}"] for node in nodes] for block in blocks]
    expected = [[float(each.mean()) for each in stage] for stage in spikes]
    assert all(0 < rate < 1 for stage in expected for rate in stage)
    assert_close(found.rates.stages, expected)
    assert_close(found.rates.stem, float(outputs["conv1"].mean()))
    everything = [outputs["conv1"], *(each for stage in spikes for each in stage)]
    assert_close(found.rates.overall, float(torch.cat([*map(torch.flatten, everything)]).mean()))

    second_source = next(cost for cost in found.paper if cost.name == "Stage 2 source")
    assert second_source.additions == round(sum(each.sum() for each in spikes[0]).item() * 72 / 3)
    maps = examine(classifier, frames[1].numpy()).maps[0]
    assert_close(torch.from_numpy(maps), outputs["stsp_block"][0, :, 1].mean(0))


@pytest.mark.parametrize("steps", [1, 3])
def test_dirichlet_energy_is_eq_28_of_whole_maps(steps):
    classifier, frames, outputs = pair(top_k=2, diffusion_steps=steps, graph_momentum=0.0)
    expected = []
    for block in ("stsp_block", "stsp_block2", "stsp_block3"):
        graphs, source = outputs[f"{block}.gat_builder"], outputs[f"{block}.module_list.0"]
        kept = graphs * (graphs >= graphs.topk(2).values[..., -1:])
        weights = (kept + kept.mT) / 2
        roots = weights.sum(-1, keepdim=True).sqrt()
        operator = weights / roots / roots.mT
        before = torch.nn.functional.pad(source.flatten(2)[:, :, None], (0, 0, 0, NODES - 1))
        signals = torch.stack([before, operator.matrix_power(steps) @ before])
        products = signals * ((torch.eye(NODES) - operator) @ signals)
        expected.append(products.sum(-2).mean(-1))
    energies = dirichlet_energies(traced(classifier, frames)[1], classifier.model.config)
    assert_close(energies, torch.stack(expected).mean((0, 2)).T, rtol=1e-3, atol=1e-6)
    assert (energies[:, 1] < energies[:, 0]).all()
