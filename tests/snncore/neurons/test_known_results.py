"""Small inputs whose results were worked out by hand, on the fused and the plain path."""

import math
from contextlib import nullcontext

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from snncore import LIF, PLIF, InputError, plain_path


@pytest.fixture(autouse=True, params=[nullcontext, plain_path], ids=["fused", "plain"])
def path(request):
    with request.param():
        yield


@pytest.mark.parametrize("kind", [LIF, PLIF])
class TestHalfwayNeuron:
    def test_a_second_call_starts_from_rest(self, kind):
        neuron = kind()
        assert neuron(torch.tensor([1.5])).tolist() == [0]
        assert neuron(torch.tensor([1.5])).tolist() == [0]

    def test_whole_and_streamed(self, kind):
        neuron, currents = kind(), torch.full((3,), 1.5)
        spikes, voltage = neuron.stream(currents)
        assert (spikes.tolist(), voltage.item()) == ([0, 1, 0], 0.75)
        first, voltage = neuron.stream(currents[:1], None)
        rest, voltage = neuron.stream(currents[1:], voltage)
        assert (first.tolist(), rest.tolist(), voltage.item()) == ([0], [1, 0], 0.75)

    @pytest.mark.parametrize("state", [(4, 5), (1, 5), (5,), (5, 3)])
    def test_state_of_another_shape(self, kind, state):
        with pytest.raises(InputError) as raised:
            kind().stream(torch.zeros(2, 3, 5), torch.zeros(state))
        assert str(state) in str(raised.value)
        assert "(3, 5)" in str(raised.value)

    def test_fires_at_exactly_the_threshold(self, kind):
        below = math.nextafter(2, 0) - 1e-7
        assert kind()(torch.tensor([[2.0, below]])).tolist() == [[1, 0]]

    def test_membranes(self, kind):
        currents = torch.full((3,), 1.5)
        assert kind().record(currents, at="before_reset").membranes.tolist() == [0.75, 1.125, 0.75]
        assert kind().record(currents).membranes.tolist() == [0.75, 0, 0.75]

    @pytest.mark.parametrize("reset", ["hard", "subtract"])
    @pytest.mark.parametrize("bad", [math.nan, math.inf, -math.inf])
    @pytest.mark.parametrize("step", [0, 2])
    def test_nan_and_infinity_are_refused(self, kind, reset, bad, step):
        currents = torch.ones(3, 40)
        currents[step, 37] = bad
        with pytest.raises(InputError, match="NaN or infinity"):
            kind(reset=reset)(currents)

    def test_counts_are_taken_as_float32(self, kind):
        spikes = kind()(torch.tensor([[1, 2, 200]], dtype=torch.uint8))
        assert (spikes.dtype, spikes.tolist()) == (torch.float32, [[0, 1, 1]])

    def test_empty_batch(self, kind):
        assert kind()(torch.zeros(3, 0, 5)).shape == (3, 0, 5)

    @pytest.mark.parametrize("shape", [(), (0, 3)])
    def test_no_steps(self, kind, shape):
        with pytest.raises(InputError, match="T at least 1"):
            kind()(torch.zeros(shape))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_small_inputs_add_up_in_16_bits(dtype):
    neuron = LIF(tau=math.inf, decay_input=False).to(dtype)
    spikes, voltage = neuron.stream(torch.full((1024, 1), 1 / 512, dtype=dtype))
    assert spikes.nonzero()[:, 0].tolist() == [511, 1023]
    assert (spikes.dtype, voltage.dtype) == (dtype, torch.float32)


def test_subtractive_reset_keeps_the_excess():
    spikes, membranes, _ = LIF(reset="subtract").record(torch.tensor([3.0, 1.0, 2.0]))
    assert (spikes.tolist(), membranes.tolist()) == ([1, 0, 1], [0.5, 0.75, 0.375])


@pytest.mark.parametrize(
    ("surrogate", "at_threshold", "one_above"),
    [("sigmoid", 1, 4 * math.e**4 / (1 + math.e**4) ** 2), ("arctan", 1, 1 / (1 + math.pi**2))],
)
def test_surrogate_slopes(surrogate, at_threshold, one_above):
    currents = torch.tensor([[1.0, 2.0]], requires_grad=True)
    LIF(decay_input=False, surrogate=surrogate)(currents).sum().backward()
    assert currents.grad[0].tolist() == pytest.approx([at_threshold, one_above], rel=1e-5)


@given(st.lists(st.integers(-8, 24), min_size=1, max_size=12))
def test_morphsnn_equation_1(eighths):
    """u = u / 2 + C - s, where s is the previous step's spike."""
    potential, spike, expected = 0.0, 0.0, []
    for eighth in eighths:
        potential = potential / 2 + eighth / 8 - spike
        spike = float(potential >= 1)
        expected.append(potential)
    neuron = LIF(reset="subtract", reset_by=2.0, decay_input=False)
    assert (
        neuron.record(torch.tensor(eighths) / 8, at="before_reset").membranes.tolist() == expected
    )


@given(st.lists(st.integers(1, 4), min_size=1, max_size=4), st.integers(0, 99))
def test_any_cut_of_a_stream_gives_the_same_spikes(cuts, seed):
    neuron = PLIF(tau=3)
    currents = 3 * torch.rand(sum(cuts), 2, 19, generator=torch.Generator().manual_seed(seed))
    voltage, pieces = None, []
    for piece in currents.split(cuts):
        spikes, voltage = neuron.stream(piece, voltage)
        pieces.append(spikes)
    whole, final = neuron.stream(currents)
    assert torch.equal(torch.cat(pieces), whole)
    assert torch.equal(voltage, final)


@pytest.mark.parametrize(
    ("kind", "settings", "named"),
    [
        (LIF, {"tau": 0.5}, "tau"),
        (LIF, {"tau": math.nan}, "tau"),
        (LIF, {"tau": math.inf}, "decay_input"),
        (PLIF, {"tau": 1}, "tau"),
        (LIF, {"threshold": 0}, "threshold"),
        (LIF, {"reset": "soft"}, "subtract"),
        (LIF, {"reset_by": 1}, "reset_by"),
        (LIF, {"surrogate": "atan"}, "arctan"),
        (LIF, {"steepness": -1}, "steepness"),
    ],
)
def test_bad_settings(kind, settings, named):
    with pytest.raises(InputError, match=named):
        kind(**settings)


def test_tau_reads_back():
    assert (LIF(tau=5).tau, PLIF(tau=5).tau) == (5, pytest.approx(5))
    assert PLIF().w.item() == 0


@pytest.mark.filterwarnings("ignore:.*torch.jit.script")  # Set off inside torch.func.
def test_forward_mode_and_second_derivatives_are_the_surrogates():
    """At 1.7 the membrane is 0.85, so the smooth step is sigmoid(2 * (x - 2))."""
    current, level = torch.tensor([1.7]), 1 / (1 + math.exp(0.6))
    first = 2 * level * (1 - level)
    assert torch.func.jacfwd(LIF())(current).item() == pytest.approx(first)
    second = torch.func.hessian(LIF())(current).item()
    assert second == pytest.approx(2 * first * (1 - 2 * level))
