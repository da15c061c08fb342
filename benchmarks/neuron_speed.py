"""PLIF alone, forward and backward, beside SpikingJelly 2.0's multi-step neuron."""

from collections.abc import Callable

import torch
from spikingjelly.activation_based import neuron, surrogate

from harness import against, duration, print_table, race
from snncore import PLIF

STEPS = (4, 8, 32)
NEURONS = (1 << 10, 1 << 16, 1 << 22)


def contenders(
    steps: int, neurons: int, compiled: bool, device: str = "cpu"
) -> dict[str, Callable[[], object]]:
    torch.manual_seed(0)
    currents = (1 + torch.randn(steps, neurons, device=device)).requires_grad_()
    grad = torch.randn_like(currents)

    def both_passes(module: torch.nn.Module) -> Callable[[], object]:
        inputs = (currents, module.to(device).w)
        return lambda: torch.autograd.grad(module(currents), inputs, grad)

    def peer(compile_it: bool) -> Callable[[], object]:
        module = neuron.ParametricLIFNode(
            surrogate_function=surrogate.Sigmoid(4.0), detach_reset=True, step_mode="m"
        )
        if compile_it:
            torch.compiler.reset()
            module.compile(dynamic=False)
        run = both_passes(module)
        return lambda: (run(), module.reset())

    runs = {"ours": both_passes(PLIF()), "eager": peer(False)}
    return runs | {"compiled": peer(True)} if compiled else runs


def row(steps: int, neurons: int, compiled: bool) -> list[str]:
    times = race(contenders(steps, neurons, compiled), rounds=3)
    cells = [str(steps), f"{neurons:,}", duration(times["ours"])]
    for name, target in (("eager", 4), ("compiled", 1))[: 1 + compiled]:
        cells += [duration(times[name]), against(times[name] / times["ours"], target)]
    return cells


def main(compiled: bool = False) -> None:
    header = ["T", "Neurons", "snncore", "SpikingJelly", "Speed-up"]
    print_table(
        "PLIF, forward and backward, float32",
        header + ["SpikingJelly compiled", "Speed-up"] * compiled,
        (row(steps, neurons, compiled) for steps in STEPS for neurons in NEURONS),
    )
