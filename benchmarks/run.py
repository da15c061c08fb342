"""Print the benchmarks as Markdown tables: `nox -s bench -- [PART...] [--compiled]`."""

import argparse
import importlib
import platform

import torch

PARTS = {
    "neuron": "neuron_speed",
    "model": "model_speed",
    "cifar": "cifar_speed",
    "loading": "loading",
    "footprint": "footprint",
    "events": "events_speed",
    "corruptions": "corruption_speed",
    "mdd": "mdd_speed",
    "mdd-fit": "mdd_fit",
    "ssel": "ssel_speed",
    "breadth": "breadth",
    "drives": "drive_realism",
    "accuracy": "accuracy",
    "gpu": "gpu_speed",
}
SPEED_PARTS = [part for part in PARTS if part not in ("breadth", "drives", "accuracy", "gpu")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of: {', '.join(PARTS)}")
    parser.add_argument("--compiled", action="store_true", help="time torch.compile's peer too")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no part is called {unknown.pop()}; use any of: {', '.join(PARTS)}")
    cpu = f"{platform.machine()} with {torch.backends.cpu.get_cpu_capability()}"
    print(f"{cpu}, {torch.get_num_threads()} threads, torch {torch.__version__}")
    for part in arguments.parts or SPEED_PARTS:
        options = {"compiled": arguments.compiled} if part in ("neuron", "model") else {}
        importlib.import_module(PARTS[part]).main(**options)


if __name__ == "__main__":
    main()
