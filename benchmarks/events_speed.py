"""Reading a recording and binning it into five frames, beside tonic.

tonic gets its own reader where it has one, and the quickest reader that it depends on or that is
installed where it has none. It is told the sensor's size, and its transform is made beforehand.
"""

import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import expelliarmus
import faery
import numpy as np
import tonic

from harness import DATA, against, duration, print_table, race
from snncore.events import Events, moving_image, read_events, to_frames

BINS = 5
TARGET = 5
Reader = Callable[[str], np.ndarray]


def read_bin(path: str) -> np.ndarray:
    return tonic.io.read_mnist_file(path, dtype=tonic.io.events_struct)


def read_aedat2(path: str) -> np.ndarray:
    """`tonic.io.read_dvs_128` fails in tonic 1.7, so these are its steps."""
    version, start, _ = tonic.io.read_aedat_header_from_file(path)
    words = tonic.io.get_aer_events_from_file(path, version, start)
    address = words["address"]
    x, y, p = address >> 1 & 127, address >> 8 & 127, address & 1
    return tonic.io.make_structured_array(x, y, words["timeStamp"], p)


def read_aedat4(path: str) -> np.ndarray:
    """The steps of `tonic.io.read_aedat4`, with faery's decoder in place of the aedat package."""
    with faery.aedat.Decoder(path) as packets:
        own = [packet.view(np.uint8) for track, packet in packets if track.data_type == "events"]
    return np.concatenate(own).view([("t", "u8"), ("x", "u2"), ("y", "u2"), ("p", "?")])


def read_npz(path: str) -> np.ndarray:
    with np.load(path) as arrays:
        return tonic.io.make_structured_array(*(arrays[name] for name in "xytp"))


def read_text(path: str) -> np.ndarray:
    t, x, y, p = np.loadtxt(path, unpack=True)
    return tonic.io.make_structured_array(x, y, t * 1e6, p)


def real_recordings(scratch: Path) -> Iterator[tuple[str, Path, Reader]]:
    def by_size(archive: str) -> list[Path]:
        """The archive's first hundred files, from the smallest to the largest."""
        paths = []
        with tarfile.open(DATA / "events" / archive) as files:
            for member in islice(filter(tarfile.TarInfo.isfile, files), 100):
                paths.append(scratch / member.name.replace("/", "_"))
                paths[-1].write_bytes(files.extractfile(member).read())
        return sorted(paths, key=lambda path: path.stat().st_size)

    events, formats = DATA / "events", DATA / "events" / "formats"
    dat, evt2, evt3 = (expelliarmus.Wizard(name).read for name in ("dat", "evt2", "evt3"))
    cars = by_size("ncars.tar.xz")
    yield "N-MNIST .bin", by_size("nmnist.tar.xz")[50], read_bin
    yield "N-CARS .dat, median", cars[50], dat
    yield "N-CARS .dat, smallest", cars[0], dat
    yield "Gesture .bin", events / "gesture_clips" / "class05.bin", read_bin
    yield "DVS128 AEDAT 2.0", events / "dvs128_indoor" / "scene7.aedat", read_aedat2
    yield "Gen4 .dat", formats / "gen4.dat", dat
    yield "Gen3 EVT2", formats / "evt2_sparklers.raw", evt2
    yield "Gen4 EVT3, short", formats / "evt3_driving.raw", evt3
    yield "Gen4 EVT3, long", formats / "evt3.raw", evt3
    yield "DAVIS346 AEDAT 4", formats / "davis346.aedat4", read_aedat4
    yield "Gen1 compressed .npz", events / "gen1_street.npz", read_npz
    yield "DAVIS240 text", formats / "uzh_slider_depth.txt", read_text


def simulated_recordings(scratch: Path) -> Iterator[tuple[str, Path, Reader]]:
    rng = np.random.default_rng(0)
    for name, side in (("Small", 34), ("Large", 230)):
        image = rng.random((8, 8))
        events = moving_image(image, width=side, height=side, duration_us=300_000, rng=rng)
        yield f"{name} .bin", write_bin(scratch / f"{name}.bin", events), read_bin
        dat = write_dat(scratch / f"{name}.dat", events)
        yield f"{name} .dat", dat, expelliarmus.Wizard("dat").read


def write_bin(path: Path, events: Events) -> Path:
    t = events.t
    octets = [events.x, events.y, events.p * 128 | t >> 16, t >> 8, t]
    np.stack(octets, axis=1).astype(np.uint8).tofile(path)
    return path


def write_dat(path: Path, events: Events) -> Path:
    words = np.stack([events.t, events.x + events.y * np.int64(2**14) + events.p * 2**28], axis=1)
    path.write_bytes(b"% Version 2\n\x0c\x08" + words.astype("<u4").tobytes())
    return path


def compare(name: str, path: Path, read: Reader) -> list[str]:
    events = read_events(path)
    transform = tonic.transforms.ToFrame((events.width, events.height, 2), n_event_bins=BINS)
    name_on_disk = str(path)
    contenders = {
        "ours": lambda: to_frames(read_events(path), bins=BINS),
        "tonic": lambda: transform(read(name_on_disk)),
    }
    # Both do the same work, but for the remainder of the events, which tonic leaves out.
    ours, theirs = (run() for run in contenders.values())
    if ours.shape != theirs.shape or ours.sum() - theirs.sum() != len(events) % BINS:
        raise RuntimeError(f"{name}: tonic counts {theirs.sum()} events, and we {ours.sum()}")
    seconds = race(contenders, turn_s=0.1)
    size = f"{events.width}×{events.height}"
    speed_up = against(seconds["tonic"] / seconds["ours"], TARGET)
    return [name, size, f"{len(events):,}", *map(duration, seconds.values()), speed_up]


def cold_seconds(program: str) -> float:
    """The best of three runs in a new process, imports included."""

    def run() -> float:
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", program], check=True)
        return time.perf_counter() - start

    return min(run() for _ in range(3))


def compare_cold(path: Path) -> list[str]:
    events = read_events(path)
    ours = cold_seconds(
        "from snncore.events import read_events, to_frames\n"
        f"to_frames(read_events({str(path)!r}), bins={BINS})"
    )
    theirs = cold_seconds(
        "import tonic\n"
        f"events = tonic.io.read_mnist_file({str(path)!r}, tonic.io.events_struct)\n"
        f"tonic.transforms.ToFrame({events.width, events.height, 2}, n_event_bins={BINS})(events)"
    )
    return [duration(ours), duration(theirs), f"{theirs / ours:.2f}×"]


def main() -> None:
    real = (DATA / "events").is_dir()
    source = "real recordings" if real else "simulated recordings (set SNN_DATA for real ones)"
    with tempfile.TemporaryDirectory() as scratch:
        recordings = list((real_recordings if real else simulated_recordings)(Path(scratch)))
        print_table(
            f"Reading and binning into {BINS} frames: {source}",
            ["Recording", "Sensor", "Events", "snncore", "tonic", "Speed-up"],
            (compare(*recording) for recording in recordings),
        )
        name, path, _ = recordings[0]
        header = ["snncore", "tonic", "Speed-up"]
        print_table(f"One {name} file in a new process, with imports", header, [compare_cold(path)])


if __name__ == "__main__":
    main()
