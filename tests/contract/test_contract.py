"""What every neuron, layer and model promises, whatever it computes."""

import copy
import io
import pickle
from collections.abc import Callable
from typing import NamedTuple

import pytest
import torch
from torch.testing import assert_close

from morphsnn.model import StageConfig, create_model
from snncore import LIF, PLIF, InputError, SpikingConv2d, plain_path

TWO_STAGES = StageConfig(8, 3), StageConfig(12, 4, pool_output=False)


class Case(NamedTuple):
    build: Callable[[], torch.nn.Module]
    side: int = 16
    batch_axis: int = 1


def small_model(side=32, stages=TWO_STAGES, **changes):
    changes |= {"top_k": 2, "stem_width": 8, "stages": stages}
    return Case(lambda: create_model("dvs-gesture", **changes), side, 0)


LAYERS = {
    "LIF": Case(LIF),
    "PLIF": Case(lambda: PLIF(2.7, reset="subtract", surrogate="arctan", detach_reset=False)),
    "SpikingConv2d": Case(lambda: SpikingConv2d(2, 6, pool=2)),
}
MODELS = {
    "full": {"stages": TWO_STAGES},
    "static": {"plastic": False, "head_grid": (2, 1)},
    "lif-model": {"neuron": "lif", "pool_stem": False},
    "random": {"ablation": "random"},
    "ann": {"plastic": False, "neuron": "gelu", "shortcuts": True},
    "imagenet": {"plastic": False, "wide_stem": True, "gates": True, "shortcuts": True, "side": 64},
}
SMALL_CASES = LAYERS | {name: small_model(**changes) for name, changes in MODELS.items()}
# Tracing takes seconds for each node, so one model has both stages and the rest have one.
TRACED_CASES = LAYERS | {
    name: small_model(**{"stages": (StageConfig(12, 3),)} | changes)
    for name, changes in MODELS.items()
}
# With the small cases, these two and the narrow forms have every part of every preset.
CASES = SMALL_CASES | {
    **{n: Case(lambda n=n: create_model(n), 128, 0) for n in ("dvs-gesture", "cifar10-dvs")},
    "asymmetric": small_model(ablation="asymmetric"),
}


@pytest.fixture(params=CASES)
def case(request):
    return CASES[request.param]


@pytest.fixture
def module(case):
    """In evaluation mode, with norms set so that every layer fires."""
    torch.manual_seed(0)
    module = case.build()
    for part in module.modules():
        if isinstance(part, torch.nn.BatchNorm2d):
            torch.nn.init.uniform_(part.weight, 2, 6)
            torch.nn.init.uniform_(part.bias, 0, 1.5)
    return module.eval()


def make_frames(case, batch=2, extra=(0, 0)):
    shape = (3, batch, 2, case.side + extra[0], case.side + extra[1])
    return torch.poisson(torch.ones(shape), torch.Generator().manual_seed(1))


@pytest.fixture
def frames(case):
    return make_frames(case)


def assert_alike(actual, expected):
    """Equal up to rounding, which in a large model can tip a few spikes."""
    assert_close(actual, expected, rtol=0, atol=2e-2 if expected.ndim == 2 else 1e-6)


def test_output_follows_the_input_and_no_earlier_call(module, frames):
    first = module(frames)
    assert not torch.equal(module(frames.flip(-1) * 2), first)
    assert torch.equal(module(frames), first)


def test_input_is_left_alone(module, frames):
    before = frames.clone()
    module.train()(frames)
    assert torch.equal(frames, before)


def test_state_dict(case, module, frames):
    with torch.no_grad():
        for parameter in module.parameters():
            parameter.mul_(1.1)
    file = io.BytesIO()
    torch.save(module.state_dict(), file)
    other = case.build().eval()
    other.load_state_dict(torch.load(io.BytesIO(file.getvalue()), weights_only=True))
    assert torch.equal(other(frames), module(frames))


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))])
def test_copies_after_a_training_pass(module, frames, duplicate):
    module.train()(frames)
    assert torch.equal(duplicate(module.eval())(frames), module(frames))


def test_to_float64(module, frames):
    expected = module(frames)
    assert_alike(module.to(torch.float64)(frames.double()), expected.double())


@pytest.mark.parametrize("training", [False, True])
def test_to_bfloat16(module, frames, training):
    output = module.to(torch.bfloat16).train(training)(frames.bfloat16())
    assert output.dtype == torch.bfloat16
    assert output.isfinite().all()


def test_to_another_device_leaves_nothing_behind(module, frames):
    expected = module(frames).shape
    with torch.no_grad():
        output = module.to("meta")(frames.to("meta"))
    assert (output.shape, output.device.type) == (expected, "meta")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
def test_to_cuda(module, frames, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    expected = module(frames)
    assert_alike(module.cuda()(frames.cuda()).cpu(), expected)


def test_autocast(module, frames, device):
    module, frames = module.to(device), frames.to(device)
    expected = module(frames)
    with torch.autocast(device, torch.bfloat16):
        assert (module(frames) - expected).abs().mean() < 0.1 * expected.abs().mean()
        output = module.train()(frames.requires_grad_())
    output.float().square().sum().backward()
    for tensor in (frames, *module.parameters()):
        assert tensor.grad.dtype == torch.float32
        assert tensor.grad.isfinite().all()


# The compiler sets off torch 2.11's own deprecation warnings, and on a GPU gives advice.
@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore:TensorFloat32")
@pytest.mark.parametrize("case", TRACED_CASES.values(), ids=TRACED_CASES)
def test_compile_as_one_graph(case, module, frames, device):
    """Inductor takes a minute for each model, so one model and the small modules go through it."""
    torch.compiler.reset()
    inductor = case.batch_axis == 1 or case is TRACED_CASES["static"]
    module, frames = module.to(device).train(), frames[:2].to(device)
    frames.requires_grad_(isinstance(module, LIF))
    twin = copy.deepcopy(module)
    # Most of its time would go on probing the C++ compiler and on its headers for vectors.
    quickly = {"options": {"cpp.vec_isa_ok": False, "compile_threads": 1}}
    twin.compile(fullgraph=True, **quickly if inductor else {"backend": "aot_eager"})
    results = []
    for each in (module, twin):
        torch.manual_seed(2)
        output = each(frames)
        inputs = [tensor for tensor in (frames, *each.parameters()) if tensor.requires_grad]
        results.append(
            [output, torch.autograd.grad(output.square().sum(), inputs), each.state_dict()]
        )
    assert_close(*results, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("case", TRACED_CASES.values(), ids=TRACED_CASES)
def test_export_needs_none_of_our_operators(module, frames):
    exported = torch.export.export(module, (frames,))
    assert "snncore" not in {getattr(node.target, "namespace", "") for node in exported.graph.nodes}
    assert_alike(exported.module()(frames), module(frames))


def test_batch_size_one(case, module, frames):
    alone = module(frames[:, 1:])
    assert_alike(alone, module(frames).narrow(case.batch_axis, 1, 1))
    module.train()(frames[:, 1:].requires_grad_()).sum().backward()


def test_odd_sizes(case, module):
    frames = make_frames(case, batch=1, extra=(3, 7))
    with plain_path():
        expected = module(frames)
    assert_alike(module(frames), expected)


@pytest.mark.parametrize(
    "scatter",
    [
        lambda x: x.permute(0, 1, 3, 4, 2).contiguous().permute(0, 1, 4, 2, 3),
        lambda x: x.transpose(0, 1).contiguous().transpose(0, 1),
        lambda x: x.repeat_interleave(2, -1)[..., ::2],
    ],
    ids=["channels-last", "batch-first", "strided"],
)
def test_non_contiguous_input(module, frames, scatter):
    assert not scatter(frames).is_contiguous()
    assert torch.equal(module(scatter(frames)), module(frames))


def test_a_still_image_expanded_over_time(module, frames):
    still = frames[:1].expand_as(frames)
    assert torch.equal(module(still), module(still.contiguous()))


def test_streaming_one_step_at_a_time(case, module, frames):
    if case is CASES["imagenet"]:
        with pytest.raises(InputError, match="all the steps at once"):
            module.stream(frames)
        return
    state, outputs = None, []
    for step in frames.split(1):
        output, state = module.stream(step, state)
        outputs.append(output)
    assert_alike(torch.cat(outputs) if case.batch_axis else outputs[-1], module(frames))
    with pytest.raises(InputError, match=r"shape \(2, .*needs \(1, "):
        module.stream(frames[:, :1], state)


@pytest.mark.parametrize("bad", [float("nan"), float("inf")])
def test_nan_is_an_error_and_spoils_no_statistics(module, frames, bad):
    before = copy.deepcopy(module.state_dict())
    frames[1, 0, 1, 5, 5] = bad
    with pytest.raises(InputError, match="NaN"):
        module.train()(frames)
    assert_close(module.state_dict(), before, rtol=0, atol=0)


def test_inference_mode(module, frames):
    with torch.inference_mode():
        output = module(frames)
    assert torch.equal(output, module(frames))
