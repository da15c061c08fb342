"""Every setting of both neurons, beside SpikingJelly 2.0."""

import pytest
import torch
from torch.testing import assert_close

from snncore import LIF, PLIF

peer = pytest.importorskip("spikingjelly.activation_based.neuron")
surrogates = pytest.importorskip("spikingjelly.activation_based.surrogate")


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=["fused", "plain"])
@pytest.mark.parametrize("learned", [False, True])
@pytest.mark.parametrize("reset", ["hard", "subtract"])
@pytest.mark.parametrize("decay_input", [False, True])
@pytest.mark.parametrize("detach_reset", [False, True])
@pytest.mark.parametrize("surrogate", ["sigmoid", "arctan"])
def test_spikes_voltages_and_gradients(dtype, learned, reset, decay_input, detach_reset, surrogate):
    shared = {"decay_input": decay_input, "detach_reset": detach_reset}
    ours = (PLIF if learned else LIF)(
        3.0, threshold=0.8, reset=reset, surrogate=surrogate, **shared
    )
    theirs = (peer.ParametricLIFNode if learned else peer.LIFNode)(
        3.0,
        v_threshold=0.8,
        v_reset=0.0 if reset == "hard" else None,
        surrogate_function=surrogates.Sigmoid() if surrogate == "sigmoid" else surrogates.ATan(),
        step_mode="m",
        store_v_seq=True,
        **shared,
    )
    ours.to(dtype), theirs.to(dtype)
    generator = torch.Generator().manual_seed(1)
    currents, *weights = torch.randn(3, 7, 3, 37, generator=generator, dtype=dtype)
    currents = (currents + 1).requires_grad_()
    start = torch.rand(3, 37, generator=generator, dtype=dtype).requires_grad_()

    def results(neuron, spikes, membranes, voltage):
        loss = (spikes * weights[0]).sum() + (membranes * weights[1]).sum() + voltage.square().sum()
        grads = torch.autograd.grad(loss, [currents, start, *neuron.parameters()])
        return membranes, voltage, *grads

    recording = ours.record(currents, start)
    theirs.v = start
    spikes = theirs(currents)
    assert 0.1 < spikes.mean() < 0.9
    assert torch.equal(recording.spikes, spikes)
    expected = results(theirs, spikes, theirs.v_seq, theirs.v)
    assert_close(results(ours, *recording), expected, rtol=2e-5, atol=2e-5)
