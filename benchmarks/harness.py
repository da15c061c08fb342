"""Timing and reporting that every benchmark shares."""

import os
import statistics
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

DATA = Path(os.environ.get("SNN_DATA", Path(__file__).parents[2] / "shared" / "data"))


def unpacked(archive: str, folder: Path) -> Path:
    """The one folder in an archive of DATA, unpacked into `folder` unless it is already there."""
    place = folder / Path(archive).name.split(".")[0]
    if not place.exists():
        if not (DATA / archive).exists():
            sys.exit(f"{DATA / archive}: no such file; set SNN_DATA to the folder of real data")
        folder.mkdir(parents=True, exist_ok=True)
        with (
            tempfile.TemporaryDirectory(dir=folder) as scratch,
            tarfile.open(DATA / archive) as tar,
        ):
            tar.extractall(scratch, filter="data")
            Path(scratch, place.name).rename(place)
    return place


def race(
    contenders: Mapping[str, Callable[[], object]],
    rounds: int = 5,
    turn_s: float = 0.2,
    warm_ups: int = 2,
) -> dict[str, float]:
    """Median seconds per call. Contenders take turns, so that a slow spell hits them all alike."""
    for run in contenders.values():
        for _ in range(warm_ups):
            run()
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, run in contenders.items():
            turn_ends = time.perf_counter() + turn_s
            while (start := time.perf_counter()) < turn_ends:
                run()
                times[name].append(time.perf_counter() - start)
    return {name: statistics.median(samples) for name, samples in times.items()}


def duration(seconds: float) -> str:
    if seconds < 1e-3:
        return f"{seconds * 1e6:.0f} µs"
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def mean_and_spread(values: Sequence[float], digits: int) -> str:
    """The mean, and the standard deviation of the sample if there are several values."""
    spread = f" ± {statistics.stdev(values):.{digits}f}" if len(values) > 1 else ""
    return f"{statistics.fmean(values):.{digits}f}{spread}"


def against(ratio: float, target: float, at_most: bool = False) -> str:
    """A ratio, marked if it misses its target."""
    met = ratio <= target if at_most else ratio >= target
    return f"{ratio:.2f}×" if met else f"{ratio:.2f}× (misses {target:g}×)"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is measured."""
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
