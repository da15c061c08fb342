"""Threads, forks, memory and compiled code: what the CPU kernels need around their arithmetic."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from snncore import LIF, PLIF, SpikingConv2d, plain_path
from snncore.functional import convolve
from snncore.kernels import buffers, conv
from snncore.kernels.cpu import tasks, threads


@pytest.fixture
def set_threads():
    before = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(before)


# Starting torch takes seconds, so each process serves several tests.
FRESH_PROCESS = """
import json, sys, snncore, snncore.events
found = {"torch came with events": "torch" in sys.modules}
neuron = snncore.LIF()
snncore.PLIF()
found["heavy modules"] = list({"numba", "triton", "torch._dynamo"} & set(sys.modules))

import torch
currents, found["threads"], found["fired"] = torch.full((20, 20_000), 1.5), [], []
for count in (1, 3):
    torch.set_num_threads(count)
    found["fired"].append(int(neuron(currents).sum()))
    found["threads"].append(torch.get_num_threads())

def collate(batch):
    torch.set_num_threads(2)  # The input is too small for torch itself to use them.
    return int(neuron(currents).numpy().sum())

if sys.platform == "linux":
    loader = torch.utils.data.DataLoader(
        range(4), num_workers=2, collate_fn=collate, multiprocessing_context="fork", timeout=60
    )
    found["forked"] = [[fired, int(neuron(currents).sum())] for fired in loader]
print(json.dumps(found))
"""


def run_fresh(**environment):
    environment = {**os.environ, "NUMBA_NUM_THREADS": "2", **environment}
    command = [sys.executable, "-c", FRESH_PROCESS]
    done = subprocess.run(command, capture_output=True, text=True, timeout=240, env=environment)
    assert done.returncode == 0, done.stderr
    *log, found = done.stdout.splitlines()
    return {**json.loads(found), "log": " ".join(log).split()}


@pytest.fixture(scope="module")
def usual_process():
    """Started once this process has compiled the same kernels."""
    LIF()(torch.ones(2, 2))
    tasks.run_shared(0, 0, 0, 2)  # No task: it only compiles.
    return run_fresh(NUMBA_THREADING_LAYER="default", NUMBA_DEBUG_CACHE="1")


@pytest.fixture(scope="module")
def bare_process():
    """Without OpenMP, and with nowhere to cache."""
    nowhere = "IPythonCacheLocator"
    return run_fresh(NUMBA_THREADING_LAYER="workqueue", NUMBA_CACHE_LOCATOR_CLASSES=nowhere)


def test_results_do_not_depend_on_the_thread_count(set_threads):
    torch.manual_seed(0)
    layer, neuron = SpikingConv2d(2, 24, pool=2).eval(), PLIF()
    frames, currents = 9 * torch.rand(3, 3, 2, 40, 40), torch.randn(4, 30_000, requires_grad=True)
    results = []
    for count in (1, 2, 3):
        set_threads(count)
        pooled, spikes = layer(frames), neuron(currents)
        inputs = [*layer.parameters(), currents, neuron.w]
        results.append([pooled, spikes, *torch.autograd.grad(pooled.sum() + spikes.sum(), inputs)])
    assert_close(results[1:], results[:1] * 2, rtol=0, atol=0)


def test_kernels_follow_torchs_thread_count(set_threads, monkeypatch):
    monkeypatch.setattr(threads.numba.config, "NUMBA_NUM_THREADS", 8)
    for count in (1, 3):
        set_threads(count)
        assert threads.thread_count(tasks=100, elements=10**8) == count
    assert threads.thread_count(tasks=100, elements=1000) == 1


def test_loading_the_kernels_leaves_torchs_thread_count_alone(usual_process):
    assert usual_process["threads"] == [1, 3]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks loader workers")
def test_kernels_run_beside_and_inside_forked_workers(usual_process, bare_process):
    assert usual_process["forked"] == bare_process["forked"] == [[200_000, 200_000]] * 4


def test_calls_from_several_threads():
    neuron, levels = LIF(), [1.5, 2.5] * 8
    with ThreadPoolExecutor(4) as pool:
        sums = pool.map(lambda level: neuron(torch.full((3, 200_000), level)).sum().item(), levels)
    assert list(sums) == [200_000, 600_000] * 8


def test_compiled_code_is_found_again_by_another_process(usual_process):
    assert "loaded" in usual_process["log"]
    assert "saved" not in usual_process["log"]


def test_kernels_run_with_nowhere_to_cache_them(bare_process):
    assert bare_process["fired"] == [200_000] * 2


def test_reading_events_does_not_import_torch_nor_a_neuron_numba(usual_process):
    assert not usual_process["torch came with events"]
    assert not usual_process["heavy modules"]


def test_a_buffer_is_reused_only_once_every_view_of_it_is_gone():
    like = torch.empty(1 << 18)
    first = buffers.empty(like).fill_(1)
    start, view = first.data_ptr(), first[5:]
    del first
    second = buffers.empty(like).fill_(2)
    assert view.eq(1).all()
    del view
    assert buffers.empty(like).data_ptr() == start != second.data_ptr()


def test_idle_buffers_are_limited(monkeypatch):
    monkeypatch.setattr(buffers, "MAX_IDLE_BYTES", 5 << 20)
    buffers.release()
    for eighths in range(8, 17):  # Sizes within an eighth of one another would share a block.
        buffers.empty(torch.empty(0), [eighths << 14])
    assert 4 << 20 < sum(map(len, buffers._idle)) <= 5 << 20


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_large_outputs_can_be_changed_in_place(dtype):
    currents = torch.ones(2, 1 << 18, dtype=dtype, requires_grad=True)
    LIF(decay_input=False)(currents).mul_(3).sum().backward()
    assert currents.grad.eq(3).all()


@pytest.mark.parametrize("autocast", [False, True])
def test_convolution_in_pieces(monkeypatch, autocast):
    monkeypatch.setattr(conv, "PIECE_BYTES", 4000)
    torch.manual_seed(0)
    maps = torch.randn(5, 3, 6, 7, 5, requires_grad=True)
    weight, grad = torch.randn(11, 5, 3, 3, requires_grad=True), torch.randn(5, 3, 6, 7, 11)

    def results():
        with torch.autocast("cpu", enabled=autocast):
            currents = convolve(maps, weight)
        return currents, *torch.autograd.grad(currents, [maps, weight], grad.to(currents))

    with plain_path():
        expected = results()
    tolerance = 2e-2 if autocast else 1e-4
    assert_close(results(), expected, rtol=tolerance, atol=tolerance)


@given(
    st.tuples(*(st.integers(low, high) for low, high in [(1, 4), (1, 3), (1, 6), (2, 9), (2, 20)])),
    st.integers(1, 40),
    st.integers(1, 2),
)
def test_layers_of_any_shape(shape, width, pool):
    torch.manual_seed(0)
    layer, frames = SpikingConv2d(shape[2], width, pool=pool), torch.randn(shape)
    results = []
    for dtype in (torch.float32, torch.float64):
        pooled = layer.to(dtype)(frames)
        grads = torch.autograd.grad(pooled.sum(), [*layer.parameters()])
        results.append([tensor.float() for tensor in (pooled, *grads)])
    assert_close(*results, rtol=1e-3, atol=1e-3)


def test_the_sigmoid_surrogate_is_accurate_everywhere():
    excess = torch.cat([torch.linspace(-9, 9, 10_001), torch.tensor([-1e30, -1e4, 1e4, 1e30])])
    currents = (1 + excess)[None].requires_grad_()
    LIF(decay_input=False)(currents).sum().backward()
    level = (4 * (currents.detach().double() - 1)).sigmoid()
    assert_close(currents.grad.double(), 4 * level * (1 - level), rtol=0, atol=1e-6)
