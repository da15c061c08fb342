"""What Efficient MDD adds to the processor time of `Monitor.fit`."""

import time
from collections.abc import Sequence
from unittest import mock

import numpy as np

from gen1c_mdd import Monitor, simulate_drive
from gen1c_mdd.efficient.choice import NoLiveChannelError
from gen1c_mdd.recordings import Frames
from harness import DATA, duration, print_table

STREET = DATA / "golden" / "gen1_street_frames.npz"


def fit_seconds(clean: Sequence[Frames], host_width: int) -> float:
    start = time.process_time()
    Monitor.fit(clean, host_width=host_width)
    return time.process_time() - start


def row(name: str, clean: Sequence[Frames], host_width: int) -> list[object]:
    Monitor.fit(clean[0][:64, :, :32, :32], host_width=host_width, window=8)  # Loads the kernels.
    left_out = NoLiveChannelError("to time the rest")
    with mock.patch("gen1c_mdd.monitor.fitting.choose_descriptor", side_effect=left_out):
        alone = fit_seconds(clean, host_width)
    size = f"{sum(map(len, clean)):,} frames of {clean[0].shape[3]}×{clean[0].shape[2]}"
    return [f"{size}, {name}", host_width, *map(duration, (alone, fit_seconds(clean, host_width)))]


def main() -> None:
    drives = (simulate_drive(seed, 192, width=152, height=120) for seed in range(6))
    noise = np.random.default_rng(0).poisson(0.08, (1200, 20, 16, 16)).astype(np.uint8)
    rows = [
        row("simulated", [np.concatenate(list(each.chunks())) for each in drives], 16),
        row("noise", [noise[start : start + 1136] for start in range(15)], 4),
    ]
    if STREET.is_file():
        street = np.tile(np.load(STREET)["frames"], (6, 1, 1, 1))
        rows.append(row("the real street clip, repeated", [street], 64))
    print_table("Monitor.fit", ["Clean data", "Host width", "MDD alone", "Both"], rows)


if __name__ == "__main__":
    main()
