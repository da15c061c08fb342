"""A fused layer whose parts have been replaced or wrapped either follows them or says so."""

import pytest
import torch
from torch import nn
from torch.nn.utils import parametrize, prune

from snncore import InputError, SpikingConv2d


@pytest.mark.parametrize(
    "changes",
    [
        {"kernel_size": 1, "padding": 0},
        {"kernel_size": 5},
        {"stride": 2},
        {"bias": True},
        {"groups": 2},
        {"padding_mode": "reflect"},
    ],
)
def test_another_kind_of_convolution_is_refused(changes):
    layer = SpikingConv2d(2, 8)
    layer.conv = nn.Conv2d(2, 8, **{"kernel_size": 3, "padding": 1, "bias": False, **changes})
    with pytest.raises(InputError, match="3×3"):
        layer(torch.rand(2, 2, 2, 8, 8))


def test_pruning_by_hook_is_refused():
    layer = SpikingConv2d(2, 8)
    prune.l1_unstructured(layer.conv, "weight", 0.5)
    with pytest.raises(InputError, match="parametrize"):
        layer(torch.rand(2, 2, 2, 8, 8))


def test_a_parametrization_is_followed():
    layer, frames = SpikingConv2d(2, 8).eval(), torch.full((2, 1, 2, 8, 8), 50.0)
    assert layer(frames).any()
    parametrize.register_parametrization(layer.conv, "weight", nn.Threshold(9, 0))
    assert not layer(frames).any()


def test_statistics_of_a_large_bright_image():
    torch.manual_seed(0)
    image = 200 + 10 * torch.rand(1, 1, 3, 720, 1280)
    layer = SpikingConv2d(3, 8)
    layer.norm.momentum = 1.0
    with torch.no_grad():
        layer(image)
        expected = nn.functional.conv2d(image[0].double(), layer.conv.weight.double(), padding=1)
    variance = expected.var((0, 2, 3)).float()
    torch.testing.assert_close(layer.norm.running_var, variance, rtol=5e-4, atol=0)
