"""The share of an epoch that goes on reading and augmenting, and training beyond memory."""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from unittest.mock import patch

import morphsnn
from harness import duration, print_table, unpacked
from morphsnn.training.batches import Batches
from snncore.app.progress import console
from strokes import write_strokes

CASES = {
    "Strokes, 16×16": ("strokes", {}),
    "N-MNIST": ("events/nmnist.tar.xz", {}),
    "N-MNIST, static": ("events/nmnist.tar.xz", {"ablation": "static"}),
    "N-CARS": ("events/ncars.tar.xz", {}),
    "CIFAR-10": ("images/cifar10.tar.xz", {"mirror": True}),
    "CIFAR-10, its recipe": ("images/cifar10.tar.xz", {"recipe": "cifar10", "channels": 32}),
}
MEMORY_CAP = 3 << 29
ENLARGED = "--epochs 1 --frame-size 192 --downsample 1 --channels 4 --nodes 2 --batch-size 8"


def beyond_memory(folder: Path) -> None:
    """Train on enlarged N-CARS frames in a process that may not hold half of them. Linux only."""
    import resource

    data, cache = unpacked("events/ncars.tar.xz", folder), folder / "frames"
    command = ["train", data, "--out", folder / "capped", "--cache", cache, *ENLARGED.split()]
    subprocess.run(
        [sys.executable, "-m", "morphsnn", *command],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP)),
        check=True,
    )
    frames = sum(file.stat().st_size for file in cache.glob("*.frames"))
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss << 10
    sizes = [f"{size >> 20:,} MiB" for size in (frames, MEMORY_CAP, peak)]
    print_table("One epoch beyond memory", ["Frames", "Memory allowed", "Peak memory"], [sizes])


def measured(title: str, data: Path, run: Path, settings: morphsnn.Settings) -> list[str]:
    """The last epoch, and the time in it that the network waited for its batches."""
    of, waits = Batches.of, []

    def timed(*arguments: object) -> Iterator:
        waits.append(0.0)
        start = time.perf_counter()
        for batch in of(*arguments):
            waits[-1] += time.perf_counter() - start
            yield batch
            start = time.perf_counter()

    with patch.object(Batches, "of", timed):
        epoch = morphsnn.train(data, run, settings, overwrite=True).history[-1].seconds
    share = waits[-1] / epoch
    return [
        title,
        duration(epoch),
        duration(waits[-1]),
        f"{share:.1%}{' (misses 10%)' * (share > 0.1)}",
    ]


def main(arguments: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--beyond-memory", action="store_true", help="run that trial instead")
    options = parser.parse_args(arguments)
    console.quiet = True
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if options.beyond_memory:
            return beyond_memory(folder)
        write_strokes(folder / "strokes")

        def row(name: str) -> list[str]:
            source, changes = CASES[name]
            data = folder / source if source == "strokes" else unpacked(source, folder)
            # Augmentation is at its heaviest before it fades.
            settings = morphsnn.Settings(epochs=2, fade=False, **changes)
            return measured(name, data, folder / "run", settings)

        header = ["Data", "Epoch", "Reading and augmenting", "Share"]
        return print_table("The second of two epochs", header, map(row, options.cases))


if __name__ == "__main__":
    main(sys.argv[1:])
