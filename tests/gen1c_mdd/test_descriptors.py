import contextlib

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from direct_descriptors import DirectDescriber
from gen1c_mdd import Describer
from gen1c_mdd.descriptors.describer import frame_features
from gen1c_mdd.descriptors.history import History
from snncore import InputError, plain_path

BOTH_PATHS = pytest.mark.parametrize("path", [contextlib.nullcontext, plain_path])


def membranes(*shape, seed=0):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed))


@BOTH_PATHS
def test_moments_of_two_pixels_worked_by_hand(path, device):
    # Means 1 and 2; variances 3 and 1; fourth moments 21 and 1.
    layer = torch.tensor([[0.0, 1], [0, 1], [0, 3], [4, 3]], device=device).reshape(4, 1, 1, 2)
    with path():
        phi, spatial = Describer()([layer])
    assert phi == pytest.approx([1.5, 2, (21 / 9 + 1) / 2 - 3])
    assert spatial[:2] == pytest.approx([0.25, 16 / (2 * 10)])
    assert_array_equal(spatial[2:], np.zeros(20))


@BOTH_PATHS
@pytest.mark.parametrize("level", [0.0, 0.3, -1234.567])
def test_a_constant_layer_is_exactly_flat_at_any_level(path, level, device):
    with path():
        phi, spatial = Describer()([torch.full((10, 1, 9, 11), level, device=device)])
    assert phi == pytest.approx([level, 1e-8, -3])
    assert_array_equal(spatial, [0, 1] + [0] * 10 + [1] * 10)


@BOTH_PATHS
def test_a_flat_region_far_from_the_mean_has_no_rounding_noise(path, device):
    layer = membranes(10, 5, 24, 24).to(device)
    layer[:, :, 8:20, 8:20] = 37.3
    with path():
        _, spatial = Describer()([layer])
    assert spatial[10:20].max() < 1e-6
    assert spatial[23] == pytest.approx(100 / 22**2)  # the flat share of the variance map


def test_persistence_counts_frames_since_the_start():
    flat, busy = torch.zeros(2, 1, 3, 3), membranes(2, 1, 3, 3)
    describe = Describer()
    last = [describe([layer])[1][-4:] for layer in [busy] + [flat] * 100]
    assert last[0] == pytest.approx([0, 0, 0, 0])
    assert last[9] == pytest.approx([0.9, 0.9, 0, 0])
    assert last[10] == pytest.approx([10 / 11, 10 / 11, 1, 0])
    assert last[99][3] == 0
    assert last[100][3] == 1
    assert Describer()([flat])[1][-4:] == pytest.approx([1, 1, 1, 1])


@given(
    steps=st.integers(1, 12),
    channels=st.sampled_from([1, 3, 16, 17, 40]),
    size=st.tuples(st.integers(3, 50), st.integers(3, 50)),
    padding=st.tuples(st.integers(0, 5), st.integers(0, 5)),
    channels_last=st.booleans(),
    seed=st.integers(0, 99),
)
def test_the_kernel_agrees_with_a_direct_float64_reading(
    steps, channels, size, padding, channels_last, seed
):
    ours, direct = Describer([size]), DirectDescriber([size])
    for frame in range(2):
        layer = membranes(steps, channels, *np.add(size, padding), seed=seed + frame)
        layer[:, :, 1 : size[0] // 2, 1 : size[1] // 2 + frame] = 0.25
        if channels_last:
            layer = layer.contiguous(memory_format=torch.channels_last)
        for actual, expected in zip(ours([layer]), direct([layer.double()]), strict=True):
            assert_allclose(actual, expected, rtol=1e-4, atol=2e-5)


@given(shape=st.tuples(st.integers(1, 4), st.integers(1, 20), st.integers(1, 9), st.integers(1, 9)))
def test_the_kernel_and_the_plain_path_agree_on_small_maps(shape):
    layers = [membranes(*shape), membranes(*shape, seed=1).transpose(2, 3)]
    fused = frame_features(layers)
    with plain_path():
        plain = frame_features(layers)
    for name in ("phi", "dispersion", "flatness", "patches"):
        assert_allclose(getattr(fused, name), getattr(plain, name), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(
    ("shape", "valid"),
    [
        ((1, 1, 1, 1), (1, 1)),
        ((3, 2, 2, 7), (2, 5)),
        ((12, 70, 5, 6), (3, 3)),
        ((4, 5, 37, 21), (34, 20)),
    ],
)
@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_each_device_agrees_with_the_plain_path_in_float64(shape, valid, layout, device):
    layer = 50 + membranes(*shape).contiguous(memory_format=layout)
    layer[:, :, : shape[2] // 2, : shape[3] // 2] = 49
    fused, plain = (frame_features([each], [valid]) for each in (layer.to(device), layer.double()))
    for name in ("phi", "dispersion", "flatness", "flat", "patches"):
        assert_allclose(getattr(fused, name), getattr(plain, name), rtol=1e-4, atol=2e-5)


def test_results_do_not_depend_on_threads_or_on_how_frames_are_grouped():
    frames = [membranes(4, 70, 30, 40, seed=seed).round() for seed in range(3)]
    features = [frame_features([frame]) for frame in frames]
    whole = History().describe(type(features[0]).join(features))
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        describe = Describer()
        rows = [describe([frame]) for frame in frames]
    finally:
        torch.set_num_threads(threads)
    assert_array_equal(whole.phi, [phi for phi, _ in rows])
    assert_array_equal(whole.phi_spatial, [spatial for _, spatial in rows])


@pytest.mark.parametrize("dtype", [torch.float64, torch.bfloat16, torch.float16, torch.int16])
def test_other_types_and_arrays_give_the_float32_result(dtype, device):
    layer = (membranes(5, 3, 8, 8) * 4).round()
    expected = Describer()([layer.numpy()])
    for actual, wanted in zip(Describer()([layer.to(device, dtype)]), expected, strict=True):
        assert_allclose(actual, wanted, rtol=1e-5, atol=1e-6)


@BOTH_PATHS
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, 1e30])
@pytest.mark.parametrize("place", [(0, 0, 0, 0), (3, 16, 9, 9)])
def test_bad_membranes_are_an_error_and_leave_persistence_alone(path, bad, place):
    good = [torch.zeros(4, 2, 5, 5), membranes(4, 17, 10, 10)]
    damaged = [good[0], good[1].clone()]
    damaged[1][place] = bad
    describe = Describer([(5, 5), (8, 8)])
    with path():
        with pytest.raises(InputError, match="layer 2 hold NaN or infinity"):
            describe(damaged)
        assert_array_equal(describe(good)[1], Describer([(5, 5), (8, 8)])(good)[1])


@pytest.mark.filterwarnings("ignore::RuntimeWarning:triton")  # Its interpreter runs on NumPy.
@pytest.mark.parametrize("bad", [np.nan, -np.inf, 1e30])
def test_each_device_notices_one_bad_membrane_in_the_padding(bad, device):
    layer = membranes(3, 2, 4, 4).to(device)
    layer[2, 1, 3, 3] = bad
    with pytest.raises(InputError, match="layer 1 hold NaN or infinity"):
        Describer([(3, 3)])([layer])


@pytest.mark.parametrize(
    ("valid", "shapes", "message"),
    [
        (None, [], "0 layers"),
        ([(4, 4)], [(2, 1, 4, 4)] * 2, "2 layers; pass a list of 1"),
        (None, [(2, 1, 1, 4, 4)], "no batch axis"),
        (None, [(0, 1, 4, 4)], r"\[0, 1, 4, 4\]"),
        ([(5, 4)], [(2, 1, 4, 5)], "5 high and 4 wide"),
        ([(0, 4)], [(2, 1, 4, 5)], "0 high"),
    ],
)
def test_wrong_shapes_are_named(valid, shapes, message):
    with pytest.raises(InputError, match=message):
        Describer(valid)([torch.zeros(shape) for shape in shapes])


@pytest.mark.parametrize("shape", [(2, 1, 6, 5), (2, 1, 5, 7), (2, 2, 5, 6), (3, 1, 5, 6)])
def test_a_frame_of_another_size_cannot_join_a_recording(shape):
    describe = Describer()
    describe([torch.zeros(2, 1, 5, 6)])
    with pytest.raises(InputError, match="new recording"):
        describe([torch.zeros(shape)])
