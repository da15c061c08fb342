"""MDD beside plain PyTorch, and the time and memory of `gen1c watch`."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import torch

from direct_descriptors import DirectDescriber, DirectHost
from direct_mdd import DirectMDD
from gen1c_mdd import Describer, Descriptors, FrontEnd, Monitor, corrupt, extract, simulate_drive
from gen1c_mdd.cli.watch import ALARM_STATUS
from gen1c_mdd.recordings import Frames, open_recording, write_recording
from harness import DATA, against, duration, print_table, race

WATCH = """
import pathlib, re, sys
from gen1c_mdd.cli import main
try:
    main(["watch", "--detector=mdd", *sys.argv[1:]])
finally:
    print(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
"""


def descriptor_rows(monitor: Monitor, frame: Frames) -> list[list[str]]:
    valid = monitor.host.valid(*frame.shape[1:])
    layouts = {
        name: DirectHost(monitor.host, channels_last)(torch.tensor(frame))
        for name, channels_last in (("Contiguous", False), ("Channels last", True))
    }
    ours, direct, rows = Describer(valid), DirectDescriber(valid), []
    for name, layers in layouts.items():
        times = race(
            {
                "ours": lambda layers=layers: ours(layers),
                "as given": lambda layers=layers: direct(layers),
                "converted": lambda layers=layers: direct([each.contiguous() for each in layers]),
            }
        )
        mine = times.pop("ours")
        peer = min(times.values())
        rows.append([name, duration(mine), duration(peer), against(peer / mine, 10)])
    return rows


def direct_pipeline(
    monitor: Monitor, scorer: DirectMDD, frames: Frames, channels_last: bool
) -> Callable[[], object]:
    host = DirectHost(monitor.host, channels_last)

    def run() -> object:
        describe = DirectDescriber(monitor.host.valid(*frames.shape[2:]))
        rows = [describe([each.contiguous() for each in host(f)]) for f in torch.tensor(frames)]
        phi, spatial = (torch.stack(column).numpy() for column in zip(*rows, strict=True))
        return scorer.branches(Descriptors(monitor.detector.channels, phi, spatial, phi, phi))

    return run


def pipeline_row(name: str, monitor: Monitor, scorer: DirectMDD, frames: Frames) -> list[str]:
    monitor = replace(monitor, width=frames.shape[3], height=frames.shape[2])
    times = race(
        {
            "ours": lambda: list(monitor.watch(frames, "mdd")),
            "live": lambda: list(monitor.watch(iter(frames), "mdd")),
            "contiguous": direct_pipeline(monitor, scorer, frames, False),
            "channels last": direct_pipeline(monitor, scorer, frames, True),
        },
        rounds=3,
    )
    ours, live, *peers = (seconds / len(frames) for seconds in times.values())
    ratios = [against(min(peers) / each, 8) for each in (ours, live)]
    return [name, *map(duration, (ours, live, min(peers))), *ratios, f"{1 / ours:.0f}"]


def overhead_row(host_width: int, width: int, height: int) -> list[str]:
    """Processor time for each frame, the least of five turns."""
    drives = [simulate_drive(seed, 64, width=width, height=height) for seed in range(4)]
    monitor = Monitor.fit(drives[:3], host_width=host_width)
    clean = drives[3].take(range(64))
    faulty = corrupt(corrupt(clean, "spatial_dropout", 5), "polarity_flip", 5)

    def seconds(frames: Frames, detector: str) -> float:
        start = time.process_time()
        list(monitor.watch(frames, detector))
        return (time.process_time() - start) / len(frames)

    cases = [(clean, each) for each in ("mdd", "monitor", "input")]
    cases += [(faulty, each) for each in ("mdd", "monitor")]
    turns = [[seconds(*case) for case in cases] for _ in range(5)]
    mdd, ours, alone, faulty_mdd, faulty_ours = map(min, zip(*turns, strict=True))
    ratios = (f"{ratio:.2f}×" for ratio in (ours / mdd, faulty_ours / faulty_mdd))
    return [f"{width}×{height}, width {host_width}", *map(duration, (mdd, ours, alone)), *ratios]


def watch_row(monitor: Path, frames: int) -> list[str]:
    folder = monitor.with_name(f"drive_{frames}")
    write_recording(folder, simulate_drive(7, frames))
    start = time.perf_counter()
    command = [sys.executable, "-c", WATCH, str(monitor), str(folder)]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode not in (0, ALARM_STATUS):
        done.check_returncode()
    peak_kb = int(done.stdout.split()[-1])
    return [f"{frames:,}", duration(time.perf_counter() - start), f"{peak_kb / 1024:,.0f} MB"]


def main() -> None:
    print_table(
        "The default monitor beside MDD alone, on simulated drives; the target is 1.2×",
        ["Sensor and host", "MDD", "Monitor", "Input alone", "Ratio", "Ratio, in an alarm"],
        (overhead_row(*each) for each in ((16, 152, 120), (16, 304, 240), (64, 304, 240))),
    )
    if "--overhead" in sys.argv:
        return None
    street = DATA / "golden" / "gen1_street_frames.npz"
    if not street.is_file():
        return print(f"\nSkipping MDD's speed: {street} is missing; set SNN_DATA")
    frames = open_recording(street).take(range(24))
    # The norms come from the street frames, which sets how much fires. The scorer's time does
    # not depend on what it was fitted on.
    clean = [simulate_drive(seed, 128) for seed in range(3)]
    monitor = Monitor.fit(clean, host=FrontEnd().calibrate(frames))
    described = [extract(monitor.host, each) for each in clean]
    scorer = DirectMDD(described[:2], described[2:])
    print_table(
        "Descriptors from one street frame's membranes, full width",
        ["Layout", "gen1c-mdd", "Plain PyTorch", "Ratio"],
        descriptor_rows(monitor, frames[0]),
    )
    flooded = corrupt(frames[:6], "event_flood", 5)
    cases = {
        "Street, 24 real frames": frames,
        "The same with hot pixels, S5": corrupt(frames[:6], "hot_pixel", 5),
        "The same flooded, S5": flooded,
        "Simulated drive, 640×360": simulate_drive(8, 64, width=640, height=360).take(
            range(60, 64)
        ),
        "Simulated drive, 128×128": simulate_drive(9, 64, width=128, height=128).take(
            range(32, 64)
        ),
    }
    print_table(
        "Frames to score, full-width host included; time for each frame",
        ["Frames", "Recorded", "Live", "Plain PyTorch", "Ratio", "Ratio, live", "Frames a second"],
        (pipeline_row(name, monitor, scorer, each) for name, each in cases.items()),
    )
    if sys.platform == "linux":
        with tempfile.TemporaryDirectory() as folder:
            monitor.save(saved := Path(folder, "monitor"))
            print_table(
                "gen1c watch on a simulated drive at 304×240, full width, start-up included",
                ["Frames", "Time", "Peak memory"],
                (watch_row(saved, count) for count in (32, 300, 3000)),
            )
    return None


if __name__ == "__main__":
    main()
