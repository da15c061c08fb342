"""The Triton kernels and the replayed training step, beside SpikingJelly 2.0 on the same GPU."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

import torch

from harness import duration, print_table, race
from model_speed import TRAINING, label
from neuron_speed import contenders
from workloads import Workload

# Currents are read twice; spikes, their gradient and the currents' gradient pass once each.
NEURON_PASSES = 5


def race_on_gpu(runs: Mapping[str, Callable[[], object]], calls: int = 4) -> dict[str, float]:
    def waited(run: Callable[[], object]) -> Callable[[], None]:
        def several() -> None:
            for _ in range(calls):
                run()
            torch.cuda.synchronize()

        return several

    times = race({name: waited(run) for name, run in runs.items()}, rounds=3, turn_s=0.1)
    return {name: seconds / calls for name, seconds in times.items()}


def neuron_row(steps: int, neurons: int) -> list[str]:
    source, target = torch.randn(2, steps, neurons, device="cuda")
    runs = contenders(steps, neurons, compiled=False, device="cuda")
    times = race_on_gpu(runs | {"copy": lambda: target.copy_(source)}, calls=10)
    bandwidth = times["copy"] / 2 * NEURON_PASSES / times["ours"]
    ours, peer = times["ours"], times["eager"]
    cells = [duration(ours), duration(peer), f"{peer / ours:.2f}×", f"{bandwidth:.0%}"]
    return [str(steps), f"{neurons:,}", *cells]


def model_rows(compiled: bool) -> Iterator[list[str]]:
    """The peer is timed in both memory layouts, and its faster one counts."""
    for bfloat16 in (False, True):
        for each in TRAINING:
            workload = replace(each, device="cuda", bfloat16=bfloat16)
            yield model_row(workload, compiled and each == TRAINING[0] and not bfloat16)


def model_row(workload: Workload, compiled: bool) -> list[str]:
    replayed = replace(workload, replayed=True)
    runs = {"ours": workload.ours(), "ours replayed": replayed.ours()}
    for layout in (False, True):
        runs[f"eager {layout}"] = workload.peer(channels_last=layout)
        runs[f"replayed {layout}"] = replayed.peer(channels_last=layout)
    if compiled:
        runs["compiled"] = replayed.peer(channels_last=True, compiled=True)
    times = race_on_gpu(runs)
    ours = times["ours replayed"]
    peers = [min(times[f"{form} False"], times[f"{form} True"]) for form in ("eager", "replayed")]
    peers += [times["compiled"]] if compiled else []
    return [
        f"{label(workload)}, {'bfloat16' if workload.bfloat16 else 'float32'}",
        duration(ours),
        duration(times["ours"]),
        *(f"{duration(peer)} ({peer / ours:.1f}×)" for peer in peers),
    ]


def main(compiled: bool = False) -> None:
    if not torch.cuda.is_available():
        raise SystemExit("the gpu benchmark needs a CUDA device")
    print_table(
        f"PLIF, forward and backward, float32, on {torch.cuda.get_device_name()}",
        ["T", "Neurons", "snncore", "SpikingJelly", "Speed-up", "Share of copy bandwidth"],
        (neuron_row(steps, neurons) for steps in (4, 32) for neurons in (1 << 16, 1 << 24)),
    )
    peers = ["SpikingJelly eager", "Replayed", *["Compiled and replayed"] * compiled]
    print_table(
        "Training step, 128×128",
        ["Model", "morphsnn replayed", "morphsnn eager", *peers],
        model_rows(compiled),
    )
