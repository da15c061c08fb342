"""The kernels beside the plain path and beside PyTorch's own layers, on every device."""

import copy
import itertools
from contextlib import nullcontext

import pytest
import torch
from torch import nn
from torch.testing import assert_close

from snncore import LIF, PLIF, SpikingConv2d, plain_path
from snncore.functional import fire_and_pool, split_with_moments

SETTINGS = [
    {},
    {"reset": "subtract", "reset_by": 0.7, "decay_input": False, "surrogate": "arctan"},
    {"detach_reset": False, "threshold": 0.6, "steepness": 2.5},
    {"reset": "subtract", "detach_reset": False},
]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def outputs_and_gradients(run, inputs):
    outputs = [output for output in run() if output is not None]
    generator = torch.Generator().manual_seed(1)
    grads = [torch.randn(output.shape, generator=generator).to(output) for output in outputs]
    return [*outputs, *torch.autograd.grad(outputs, inputs, grads, materialize_grads=True)]


def assert_near(actual, expected, tolerance):
    """Within `tolerance` of each tensor's largest value."""
    for one, other in zip(actual, expected, strict=True):
        largest = other.abs().max().item() if other.numel() else 0
        assert_close(one, other, rtol=0, atol=tolerance * max(largest, 1e-2))


def assert_paths_agree(run, inputs, tolerance=2e-5):
    with plain_path():
        expected = outputs_and_gradients(run, inputs)
    actual = outputs_and_gradients(run, inputs)
    assert type(actual[0].grad_fn) is not type(expected[0].grad_fn), "no kernel ran"
    assert_near(actual, expected, tolerance)
    return actual, expected


@pytest.mark.parametrize("settings", SETTINGS)
@pytest.mark.parametrize(
    ("shape", "at"),
    [((1, 1), "after_reset"), ((5, 3, 1501), "before_reset"), ((35, 17), "after_reset")],
)
def test_neuron(device, settings, shape, at):
    neuron = PLIF(2.5, **settings).to(device)
    currents = (1 + torch.randn(shape, device=device)).requires_grad_()
    voltage = torch.rand(shape[1:], device=device, requires_grad=True)
    inputs = [currents, voltage, neuron.w]
    actual, expected = assert_paths_agree(lambda: neuron.record(currents, voltage, at=at), inputs)
    assert_close(actual[:3], expected[:3], rtol=0, atol=0)


@pytest.mark.parametrize("output", [0, 1, 2], ids=["spikes", "membranes", "voltage"])
def test_neuron_with_one_output_used(device, output):
    neuron = PLIF().to(device)
    currents = (1 + torch.randn(4, 50, device=device)).requires_grad_()
    assert_paths_agree(lambda: [neuron.record(currents)[output]], [currents, neuron.w])


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_neuron_in_16_bits(device, dtype):
    if dtype == torch.float16 and device == "cpu":
        pytest.skip("float16 has no CPU kernel")
    neuron = PLIF().to(device)
    currents = (1 + torch.randn(6, 2, 333, device=device)).to(dtype).requires_grad_()
    actual, expected = assert_paths_agree(
        lambda: neuron.stream(currents), [currents, neuron.w], 1e-2
    )
    assert_close(actual[:2], expected[:2], rtol=0, atol=0)


def test_neuron_keeps_a_channels_last_layout(device):
    neuron = PLIF().to(device)
    currents = (
        (1 + torch.randn(3, 2, 5, 7, 4, device=device)).permute(0, 1, 4, 2, 3).requires_grad_()
    )
    voltage = torch.rand(2, 4, 5, 7, device=device, requires_grad=True)
    actual, _ = assert_paths_agree(lambda: neuron.record(currents, voltage), [currents, voltage])
    assert actual[0].stride() == currents.stride()


@pytest.mark.parametrize(
    ("shape", "groups", "pool", "dtype", "settings"),
    [
        ((3, 2, 6, 8, 32), 1, 2, torch.float32, SETTINGS[0]),
        ((1, 3, 5, 7, 60), 3, 2, torch.float32, SETTINGS[1]),
        ((4, 1, 33, 9, 21), 7, 1, torch.float32, SETTINGS[2]),
        ((2, 1, 1, 1, 1), 1, 1, torch.float32, SETTINGS[3]),
        ((3, 2, 7, 6, 78), 2, 2, torch.bfloat16, SETTINGS[0]),
    ],
)
@pytest.mark.parametrize("streamed", [False, True])
def test_fire_and_pool(device, shape, groups, pool, dtype, settings, streamed):
    def variable(*size, dtype=torch.float32, gain=1):
        return (gain * torch.rand(size, device=device)).to(dtype).requires_grad_()

    currents, channels = variable(*shape, dtype=dtype, gain=4), shape[-1]
    scale, shift = variable(*shape[:2], channels, gain=2), variable(1, 1, channels)
    leak, mix = variable(groups), variable(groups)
    voltage = variable(*shape[1:]) if streamed else None
    options = {"mix": mix, "pool": pool, "voltage": voltage, "keep_voltage": streamed}
    assert_paths_agree(
        lambda: fire_and_pool(currents, scale, shift, leak, LIF(**settings).dynamics, **options),
        [currents, scale, shift, leak, mix] + [voltage] * streamed,
        2e-5 if dtype == torch.float32 else 1e-2,
    )


@pytest.mark.parametrize("steps", [1, 2, 3])
def test_moments(device, steps):
    currents = torch.randn(3, 2, 9, 11, 21, device=device, requires_grad=True)
    assert_paths_agree(lambda: [*itertools.chain(*split_with_moments(currents, steps))], [currents])


def test_a_large_mean_costs_the_variance_no_precision(device):
    currents = 1e4 + torch.randn(1, 1, 40, 40, 3, device=device)
    _, (_, variance) = split_with_moments(currents, 1)
    assert_close(variance, currents.double().var((2, 3), correction=0).float(), rtol=1e-4, atol=0)


def test_a_run_may_be_fired_twice_and_a_graph_walked_twice(device):
    currents = torch.randn(2, 2, 4, 4, 8, device=device, requires_grad=True)
    leak = torch.tensor([0.5], device=device)

    def gradients():
        runs, (mean, variance) = split_with_moments(currents, 1)
        loss = sum(
            fire_and_pool(run, gain + variance[:1], mean[:1], leak, LIF().dynamics).pooled.sum()
            for gain, run in zip((1, 2, 3), (*runs, runs[0]), strict=True)
        )
        return [torch.autograd.grad(k * loss, currents, retain_graph=True)[0] for k in (1, 2)]

    with plain_path():
        expected = gradients()
    assert_near(gradients(), expected, 2e-5)


def with_torch_layers(layer, frames):
    """The layer from nn.Conv2d, nn.BatchNorm2d and avg_pool2d."""
    currents = layer.conv(frames.flatten(0, 1)).unflatten(0, frames.shape[:2])
    if layer.norm_each_step:
        normed = torch.stack([layer.norm(step) for step in currents])
    else:
        normed = layer.norm(currents.flatten(0, 1)).view_as(currents)
    with plain_path():
        spikes = layer.neuron(normed)
    return nn.functional.avg_pool2d(spikes.flatten(0, 1), layer.pool).unflatten(0, frames.shape[:2])


@pytest.mark.parametrize("path", [nullcontext, plain_path], ids=["fused", "plain"])
@pytest.mark.parametrize(
    ("shape", "width", "options", "momentum"),
    [
        ((3, 2, 2, 9, 23), 20, {"pool": 2}, 0.1),
        ((2, 3, 3, 5, 4), 7, {"norm_each_step": True}, None),
        ((3, 2, 1, 6, 3), 16, {"pool": 2}, 0.1),
        ((4, 2, 6, 7, 10), 35, {"pool": 2, "norm_each_step": True}, 0.3),
    ],
)
def test_layer_outputs_gradients_and_running_statistics(
    device, path, shape, width, options, momentum
):
    layer = SpikingConv2d(shape[2], width, **options).to(device)
    layer.norm.momentum = momentum
    nn.init.uniform_(layer.norm.weight, 1, 3)
    nn.init.uniform_(layer.norm.bias, 0, 2)
    twin = copy.deepcopy(layer)
    for training in (True, True, False):
        layer.train(training), twin.train(training)
        frames = torch.poisson(torch.ones(shape, device=device))
        with path():
            actual = outputs_and_gradients(lambda x=frames: [layer(x)], [*layer.parameters()])
        expected = outputs_and_gradients(
            lambda x=frames: [with_torch_layers(twin, x)], [*twin.parameters()]
        )
        assert actual[0].mean() > 0.02
        assert_near(actual, expected, 1e-4)
        assert_close(layer.state_dict(), twin.state_dict(), rtol=1e-5, atol=1e-6)


def test_layer_gives_its_input_a_gradient(device):
    layer = SpikingConv2d(2, 8, pool=2).to(device)
    frames = torch.rand(3, 2, 2, 8, 8, device=device, requires_grad=True)
    expected = outputs_and_gradients(lambda: [with_torch_layers(layer, frames)], [frames])
    assert_near(outputs_and_gradients(lambda: [layer(frames)], [frames]), expected, 1e-4)


def test_layer_streams_with_gradients(device):
    layer = SpikingConv2d(2, 8, pool=2, norm_each_step=True).to(device)
    frames = torch.poisson(torch.ones(4, 2, 2, 9, 8, device=device))

    def in_two_parts():
        first, voltage = layer.stream(frames[:1])
        return [torch.cat([first, layer.stream(frames[1:], voltage)[0]])]

    expected = outputs_and_gradients(lambda: [layer(frames)], [*layer.parameters()])
    assert_near(outputs_and_gradients(in_two_parts, [*layer.parameters()]), expected, 2e-5)
