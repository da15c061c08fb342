"""The CIFAR-10 preset's training step beside its convolutions alone."""

from collections.abc import Iterator

import torch

from harness import against, duration, print_table, race
from snncore.devices import has_fast_bfloat16
from workloads import Workload


def rows() -> Iterator[list[str]]:
    for bfloat16 in {False, has_fast_bfloat16(torch.device("cpu"))}:
        workload = Workload("cifar10", steps=4, batch=64, bfloat16=bfloat16)
        runs = {"ours": workload.ours(), "convolutions": workload.convolutions()}
        ours, alone = race(runs, rounds=3, turn_s=0.5).values()
        verdict = f"{against(ours / alone, 1.4, at_most=True)} the time"
        yield ["bfloat16" if bfloat16 else "float32", duration(ours), duration(alone), verdict]


def main() -> None:
    header = ["Precision", "morphsnn", "Its convolutions alone", "Result"]
    print_table("The CIFAR-10 preset's training step, T=4, batch 64", header, rows())
