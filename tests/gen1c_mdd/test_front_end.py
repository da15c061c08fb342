import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from direct_descriptors import DirectDescriber, DirectHost
from gen1c_mdd import FrontEnd, extract, open_recording
from gen1c_mdd.descriptors.features import ARRAYS
from gen1c_mdd.efficient.sampling import grids_of
from gen1c_mdd.hosts import event_driven
from snncore import LIF, InputError, plain_path


def random_frames(count, height, width, density=0.03, seed=0):
    rng = np.random.default_rng(seed)
    shape = (count, 20, height, width)
    return (rng.integers(1, 11, shape) * (rng.random(shape) < density)).astype(np.uint8)


def exact_host(width, time, gain=1, seed=0):
    """Weights in sixteenths make every sum exact, so that no spike depends on the order of sums."""
    host, rng = FrontEnd(width, time=time), np.random.default_rng(seed)
    for block in host.blocks:
        block.norm.eps = 2**-10
        block.norm.running_var.fill_(1 - 2**-10)
        block.norm.running_mean.copy_(
            torch.tensor(rng.integers(-8, 9, block.norm.weight.shape) / 16)
        )
        for values in block.conv.parameters():
            values.data.copy_(torch.tensor(gain * rng.integers(-8, 10, values.shape) / 16))
    return host


def assert_same(actual, expected):
    for name in ARRAYS:
        assert_array_equal(getattr(actual, name), getattr(expected, name))


def assert_matches_direct(host, frames):
    ours = extract(host, frames)
    run, describe = DirectHost(host), DirectDescriber(host.valid(*frames.shape[2:]))
    for index, frame in enumerate(frames):
        phi, spatial = describe([layer.double() for layer in run(torch.tensor(frame))])
        assert_allclose(ours.phi[index], phi, rtol=1e-4, atol=1e-4)
        assert_allclose(ours.phi_spatial[index], spatial, rtol=1e-4, atol=1e-4)


def test_the_paper_s_sizes():
    frames = random_frames(2, 240, 304, 0.01)
    host = FrontEnd().calibrate(frames)
    descriptors = extract(host, frames)
    assert descriptors.phi.shape == (2, 2112)
    assert descriptors.phi_spatial.shape == (2, 1488)
    assert host.valid(240, 304) == [(120, 152), (60, 76), (30, 38), (30, 38)]
    shapes = [tuple(layer.shape) for layer in host.membranes(frames[0])]
    assert shapes == [(10, 64, 128, 160), (10, 128, 64, 80), (10, 256, 32, 40), (10, 256, 32, 40)]
    assert [block.conv.bias is not None for block in host.blocks] == [False, False, False, True]


@settings(max_examples=25)
@given(
    width=st.sampled_from([1, 5, 8, 12, 16, 20]),
    size=st.tuples(st.integers(17, 70), st.integers(17, 70)),
    density=st.sampled_from([0, 0.002, 0.05, 0.9]),
    time=st.sampled_from(["independent", "recurrent"]),
    seed=st.integers(0, 99),
)
def test_event_driven_descriptors_agree_with_plain_pytorch(width, size, density, time, seed):
    frames = random_frames(2, *size, density, seed)
    frames[1, :, -1, -1] = frames[1, :, 0, 0] = 255
    assert_matches_direct(exact_host(width, time, seed=seed), frames)


@pytest.mark.parametrize("width", [3, 16])
def test_dense_and_event_driven_sums_agree(monkeypatch, width):
    host, frames = exact_host(width, "recurrent", gain=2), random_frames(2, 40, 50, 0.2)
    monkeypatch.setattr(event_driven, "DENSE_ABOVE", 1)
    sparse = host.features(frames)
    monkeypatch.setattr(event_driven, "DENSE_ABOVE", 0)
    assert sparse.spike_rates.mean() > 0.1
    assert_same(host.features(frames), sparse)


def test_the_plain_path_gives_the_same_features_and_follows_other_neurons(device):
    host, frames = exact_host(6, "recurrent"), random_frames(2, 33, 47)
    host.blocks[1].neuron = LIF(4, threshold=0.5, reset="subtract", decay_input=False)
    fused = host.to(device).features(frames)
    with plain_path():
        plain = host.features(frames)
    for name in ARRAYS:
        assert_allclose(getattr(fused, name), getattr(plain, name), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(("width", "time"), [(1, "recurrent"), (8, "independent")])
def test_each_device_gives_float64_s_membranes_for_weights_of_any_size(width, time, device):
    frames = random_frames(2, 20, 27, 0.1)
    frames[1, :, -1, -1] = 255
    host = FrontEnd(width, time=time)
    host.blocks[1].conv.weight.data *= torch.logspace(-6, 3, 2 * width).view(-1, 1, 1, 1)
    grids = grids_of(host.calibrate(frames), frames[0])
    features, samples = host.to(device).sampled_features(frames, grids)
    expected, expected_samples = host.cpu().double().sampled_features(frames, grids)
    assert_allclose(samples, expected_samples, rtol=1e-5, atol=1e-5)
    assert_allclose(features.spike_rates, expected.spike_rates, rtol=1e-6)
    assert_allclose(features.phi, expected.phi, rtol=1e-3, atol=1e-3)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
def test_a_cuda_host_follows_its_weights_and_no_frame_depends_on_another(monkeypatch):
    frames = random_frames(19, 64, 96)
    host = FrontEnd(64).cuda().calibrate(frames)
    assert host.fingerprint() == FrontEnd(64).calibrate(frames).fingerprint()
    whole = host.features(frames)
    monkeypatch.setattr("gen1c_mdd.hosts.tiled.MAX_BATCH", 3)
    pieces = host.features(frames[::-1])[::-1]
    for name in ARRAYS:
        assert_allclose(getattr(pieces, name), getattr(whole, name), rtol=1e-5, atol=1e-5)
    host.blocks[0].norm.bias.data -= 10
    assert host.features(frames).phi[0, 0] < whole.phi[0, 0] - 4


@pytest.mark.parametrize("device", ["cpu", *["cuda"] * torch.cuda.is_available()])
def test_real_street_frames_agree_with_plain_pytorch_at_full_width(data, device):
    with np.load(data / "golden" / "gen1_street_frames.npz") as file:
        frames = file["frames"]
    host = FrontEnd().calibrate(frames)
    ours = extract(host.to(device), frames[:1])
    layers = DirectHost(host.cpu())(torch.tensor(frames[0]))
    phi, spatial = DirectDescriber(host.valid(240, 304))([layer.double() for layer in layers])
    # A neuron within rounding of its threshold may fire in one and not in the other.
    assert_allclose(ours.phi[0], phi, atol=5e-3)
    assert_allclose(ours.phi_spatial[0], spatial, atol=5e-3)
    assert np.median(np.abs(ours.phi[0] - phi.numpy())) < 1e-5
    assert 0.01 < ours.spike_rates.mean() < 0.05


def test_one_event_worked_by_hand_under_both_time_conventions():
    frame = np.zeros((20, 32, 32), np.uint8)
    frame[10:13, 4, 6] = 3  # ON, in the first three bins
    for time, expected in [
        ("independent", [0.75] * 3 + [0]),
        ("recurrent", [0.75, 0, 0.75, 0.375]),
    ]:
        host = exact_host(1, time)
        host.blocks[0].conv.weight.data.zero_()[0, 1, 1, 1] = 0.5
        host.blocks[0].norm.running_mean.zero_()
        assert host.membranes(frame)[0][:4, 0, 2, 3].tolist() == expected


@pytest.mark.parametrize("time", ["independent", "recurrent"])
def test_calibration_standardises_every_block(time):
    frames = random_frames(6, 30, 40) * np.arange(1, 7, dtype=np.uint8)[:, None, None, None]
    host, seen = FrontEnd(4, time=time).calibrate([frames[:2], frames[2:]]), []
    for block in host.blocks:
        block.conv.register_forward_hook(lambda module, inputs, output: seen.append(output))
    host(torch.tensor(frames).unflatten(1, (2, 10)).permute(2, 0, 1, 3, 4))
    for block, output in zip(host.blocks, seen, strict=True):
        variance, mean = torch.var_mean(output.detach(), (0, 2, 3), correction=0)
        assert_allclose(block.norm.running_mean, mean, rtol=1e-3, atol=1e-4)
        assert_allclose(block.norm.running_var, variance, rtol=2e-3)


def test_results_do_not_depend_on_batch_size_order_or_training_mode():
    frames = random_frames(19, 64, 96)
    host = FrontEnd(32).calibrate(frames)
    whole = host.features(frames)
    assert_same(host.features(frames[::-1])[::-1], whole)
    assert_same(host.train().features(frames[7:8]), whole[7:8])
    counts = torch.tensor(frames[:3]).unflatten(1, (2, 10)).permute(2, 0, 1, 3, 4)
    exact = exact_host(4, "independent").train()
    assert torch.equal(exact(counts)[:, 1:2], exact(counts[:, 1:2]))
    assert_array_equal(extract(host, open_recording(frames)).phi, whole.phi)


def test_the_seed_sets_the_filters_and_leaves_torch_s_generator_alone():
    state = torch.get_rng_state()
    prints = [FrontEnd(2, seed=seed).fingerprint() for seed in (0, 0, 1)]
    assert prints[0] == prints[1] != prints[2]
    assert FrontEnd(2, time="recurrent").fingerprint() != prints[0]
    assert torch.equal(state, torch.get_rng_state())


def test_changed_weights_are_followed():
    frames = random_frames(1, 32, 32)
    host = FrontEnd(2).calibrate(frames)
    before = host.features(frames).phi
    host.blocks[0].norm.bias.data -= 10
    assert host.features(frames).phi[0, 0] < before[0, 0] - 4


@pytest.mark.parametrize("name", ["conv.weight", "norm.running_var", "neuron.w"])
def test_a_nan_weight_is_an_error_even_where_no_spike_reads_it(name):
    host = exact_host(2, "independent")
    host.blocks[3].state_dict()[name].view(-1)[0] = np.nan
    with pytest.raises(InputError, match="NaN"):
        host.features(np.zeros((1, 20, 32, 32), np.uint8))


def test_mistakes_are_named():
    frames = random_frames(1, 8, 8, 0.5)
    with pytest.raises(InputError, match="calibrate"):
        extract(FrontEnd(2), frames)
    with pytest.raises(InputError, match="no events"):
        FrontEnd(2).calibrate(0 * frames)
    with pytest.raises(InputError, match="one kind of sensor"):
        FrontEnd(2).calibrate([frames, random_frames(1, 8, 9)])
    with pytest.raises(InputError, match=r"uint8 \[N, 20, H, W\]"):
        FrontEnd(2).calibrate(frames).features(frames[:, :10])
    changed = exact_host(2, "independent")
    changed.blocks[3].conv.stride = (2, 2)
    with pytest.raises(InputError, match="convolutions were changed"):
        extract(changed, frames)
    with pytest.raises(InputError, match="width is 0"):
        FrontEnd(0)
    with pytest.raises(InputError, match="'independent' or 'recurrent'"):
        FrontEnd(2, time="batch")
    with pytest.raises(InputError, match="downsample them"):
        exact_host(64, "independent").features(np.broadcast_to(np.uint8(0), (1, 20, 4000, 4000)))
