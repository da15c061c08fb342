"""MorphSNN beside a direct implementation on SpikingJelly 2.0, and beside its own convolutions."""

import time
from collections.abc import Iterator
from dataclasses import replace

import torch

from harness import against, duration, print_table, race
from snncore.devices import has_fast_bfloat16
from workloads import Workload

NAMES = {"dvs-gesture": "DVS-Gesture", "cifar10-dvs": "156-wide", "cifar10": "CIFAR-10"}
TRAINING = (Workload(), Workload(steps=16), Workload("cifar10-dvs"))
INFERENCE = tuple(
    replace(workload, training=False, batch=batch) for workload in TRAINING for batch in (8, 1)
)


def label(workload: Workload) -> str:
    return f"{NAMES[workload.preset]}, T={workload.steps}, batch {workload.batch}"


def rows(workload: Workload, compiled: bool) -> Iterator[list[str]]:
    """The peer is timed in both memory layouts, and its faster one counts."""
    small = workload.preset == "dvs-gesture"
    runs = {
        "ours": workload.ours(),
        "peer": workload.peer(),
        "channels-last peer": workload.peer(channels_last=True),
        "convolutions": workload.convolutions(),
    }
    if small and workload.training:
        runs["static"] = replace(workload, static=True).ours()
        if has_fast_bfloat16(torch.device("cpu")):
            runs["bfloat16"] = replace(workload, bfloat16=True).ours()
    if compiled:
        runs["compiled"] = workload.peer(compiled="whole")
        start = time.perf_counter()
        runs["compiled"]()
        compiling = duration(time.perf_counter() - start)
    times = race(runs, rounds=5 if small else 3, turn_s=0.5)
    ours, peer = times["ours"], min(times["peer"], times["channels-last peer"])

    def compare(what: str, ours: float, other: float, verdict: str) -> list[str]:
        return [label(workload), what, duration(ours), duration(other), verdict]

    yield compare("SpikingJelly", ours, peer, f"{against(peer / ours, 3)} as fast")
    if compiled:
        other = times["compiled"]
        what = f"SpikingJelly compiled (in {compiling})"
        yield compare(what, ours, other, f"{other / ours:.2f}× as fast")
    if "bfloat16" in times:
        verdict = f"{against(peer / times['bfloat16'], 5)} as fast"
        yield compare("SpikingJelly, ours in bfloat16", times["bfloat16"], peer, verdict)
    if "static" in times:
        verdict = f"{against(ours / times['static'], 1.2, at_most=True)} the time"
        yield compare("Our static model", ours, times["static"], verdict)
    if not small:
        verdict = f"{against(ours / times['convolutions'], 1.4, at_most=True)} the time"
        yield compare("Its convolutions alone", ours, times["convolutions"], verdict)


def main(compiled: bool = False) -> None:
    """Compiling the peer takes minutes for each shape, so only the first one is compiled."""
    for title, workloads in (("Training step", TRAINING), ("Inference", INFERENCE)):
        print_table(
            f"{title}, 128×128, float32 unless stated",
            ["Model", "Beside", "morphsnn", "The other", "Result"],
            (row for each in workloads for row in rows(each, compiled and each == TRAINING[0])),
        )
