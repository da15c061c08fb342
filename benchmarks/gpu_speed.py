"""The Triton kernels and the replayed training step, beside their peers on the same GPU."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
import torch

from direct_descriptors import DirectDescriber, DirectHost
from gen1c_mdd import FrontEnd, extract, open_recording, simulate_drive
from gen1c_mdd.recordings import Frames
from gpu_harness import Contenders, kernel_seconds, race_each
from harness import DATA, against, duration, print_table
from model_speed import TRAINING, label
from neuron_speed import contenders
from workloads import Workload

# Currents are read twice; spikes, their gradient and the currents' gradient pass once each.
NEURON_PASSES = 5
NEURONS = [(steps, neurons) for steps in (4, 32) for neurons in (1 << 16, 1 << 24)]
MODELS = [
    replace(workload, device="cuda", bfloat16=bfloat16)
    for workload in (*TRAINING, Workload("cifar10", steps=4, batch=64))
    for bfloat16 in (False, True)
]
TARGETS = {"dvs-gesture": {"eager": 8, "compiled": 2}, "cifar10": {"eager": 2}}
STREET = DATA / "golden" / "gen1_street_frames.npz"
FRAMES, PEER_FRAMES = 240, 8


def neuron_race(steps: int, neurons: int) -> Contenders:
    source, target = torch.randn(2, steps, neurons, device="cuda")
    return contenders(steps, neurons, False, "cuda") | {"copy": lambda: target.copy_(source)}


def neuron_row(steps: int, neurons: int, times: dict[str, float]) -> list[str]:
    ours, peer = times["ours"], times["eager"]
    share = times["copy"] / 2 * NEURON_PASSES / ours
    cells = [duration(ours), duration(peer), against(peer / ours, 1), f"{share:.0%}"]
    return [str(steps), f"{neurons:,}", *cells]


def model_race(workload: Workload) -> Contenders:
    """The peer runs in both memory layouts, and its faster one counts."""
    replayed = replace(workload, replayed=True)
    runs = {"ours": replayed.ours(), "launched": workload.ours()}
    for layout in (False, True):
        runs[f"eager {layout}"] = workload.peer(channels_last=layout)
        runs[f"replayed {layout}"] = replayed.peer(channels_last=layout)
    return runs


def compiled_race(workload: Workload) -> Contenders:
    replayed = replace(workload, replayed=True)
    peer = replayed.peer(channels_last=True, compiled="steps")
    return {"ours": replayed.ours(), "compiled": peer}


def model_row(workload: Workload, times: dict[str, float], *forms: str) -> list[str]:
    def cell(form: str) -> str:
        seconds = fastest(times, form)
        if form in ("ours", "launched"):
            return duration(seconds)
        target = TARGETS.get(workload.preset, {}).get(form, 0)
        return f"{duration(seconds)}, {against(seconds / times['ours'], target)}"

    title = f"{label(workload)}, {'bfloat16' if workload.bfloat16 else 'float32'}"
    return [title, *map(cell, forms)]


def fastest(times: dict[str, float], form: str) -> float:
    return float(np.fmin.reduce([time for name, time in times.items() if name.startswith(form)]))


def gen1_frames() -> Frames:
    return (open_recording(STREET) if STREET.is_file() else simulate_drive(0, 24)).take(range(24))


def descriptor_race() -> Contenders:
    frames = gen1_frames()
    host = FrontEnd().calibrate(frames).cuda()
    long = np.resize(frames, (FRAMES, *frames.shape[1:]))

    def direct(run: DirectHost) -> object:
        describe = DirectDescriber(host.valid(*frames.shape[2:]))
        rows = [describe(run(frame)) for frame in torch.tensor(frames[:PEER_FRAMES]).cuda()]
        return [torch.stack(column).cpu() for column in zip(*rows, strict=True)]

    peers = {
        f"peer {layout}": partial(direct, DirectHost(host, layout)) for layout in (False, True)
    }
    return {"ours": lambda: extract(host, long), "live": lambda: extract(host, long[:1]), **peers}


def descriptor_row(times: dict[str, float]) -> list[str]:
    ours = times["ours"] / FRAMES
    peers = {name: run for name, run in descriptor_race().items() if name.startswith("peer")}
    peer = fastest(times, "peer") / PEER_FRAMES
    floor = min(map(kernel_seconds, peers.values())) / PEER_FRAMES
    return [
        f"{duration(ours)}, {1 / ours:,.0f} a second{' (misses 2,000)' * (ours > 1 / 2000)}",
        duration(times["live"]),
        f"{duration(peer)}, {against(peer / ours, 5)}",
        f"{duration(floor)}, {floor / ours:.2f}×",
    ]


def main() -> None:
    if not torch.cuda.is_available():
        raise SystemExit("the gpu benchmark needs a CUDA device")
    races = [partial(neuron_race, *size) for size in NEURONS]
    races += [partial(model_race, workload) for workload in MODELS]
    results = race_each([*races, descriptor_race])
    times = iter(results)
    print_table(
        f"PLIF, forward and backward, float32, on {torch.cuda.get_device_name()}",
        ["T", "Neurons", "snncore", "SpikingJelly", "Speed-up", "Share of copy bandwidth"],
        (neuron_row(*size, next(times)) for size in NEURONS),
    )
    print_table(
        "Training step, beside SpikingJelly",
        ["Model", "morphsnn", "Not replayed", "Eager", "Replayed"],
        (model_row(each, next(times), "ours", "launched", "eager", "replayed") for each in MODELS),
    )
    print_table(
        f"From {'real street' if STREET.is_file() else 'simulated'} frames to descriptors, each",
        ["gen1c-mdd", "One frame alone", "Plain PyTorch", "Its kernels alone"],
        [descriptor_row(next(times))],
    )
    # Last, since compiling takes minutes.
    compiled = [each for each in MODELS if "compiled" in TARGETS.get(each.preset, ())]
    results += (last := race_each([partial(compiled_race, each) for each in compiled]))
    print_table(
        "Training step, beside SpikingJelly under torch.compile",
        ["Model", "morphsnn", "Compiled and replayed"],
        (model_row(*each, "ours", "compiled") for each in zip(compiled, last, strict=True)),
    )
    if any(math.isnan(seconds) for each in results for seconds in each.values()):
        raise SystemExit("some contenders failed; see above")
