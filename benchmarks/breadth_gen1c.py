"""The breadth benchmark's cases for the `gen1c` command."""

import breadth_drives as drives
from breadth_cases import SEED, Cases, Work, reading_bytes
from breadth_drives import PIXELS, monitor_file, packing, passes, unpacking, unseen
from breadth_jobs import Command, Imports, Trial
from gen1c_mdd.demo.workflow import CLEAN_DRIVES, FRAMES, HOST_WIDTH, SIZE, TEST_DRIVES, WINDOW

CASES = Cases()
IMPORTS, WITH_PLOTS = Imports("torch, numba"), Imports("torch, numba, matplotlib.figure")
WITHOUT_NETWORK = Imports("numba, h5py, hdf5plugin")
HOST = f"--host-width {HOST_WIDTH} --window {WINDOW}"
ALARM_OR_NONE = (0, 3)
PASSES_OF_A_TESTED_DRIVE, SCENARIOS = 22, 81


def length(work: Work) -> int:
    return drives.UNSEEN_FRAMES * work.scale


def one_drive(work: Work) -> str:
    return f"A drive of {length(work):,} frames of {PIXELS}"


def several_drives(work: Work, count: int) -> str:
    return f"{count} drives of {FRAMES * work.scale:,} frames of {PIXELS}"


@CASES.add("gen1c fit")
def fit(work: Work) -> Trial:
    ours = Command(f"gen1c fit {{}} --out monitor {HOST}", drives.clean(work))
    frames = CLEAN_DRIVES * FRAMES * work.scale
    plain = [IMPORTS, unpacking(work, frames), passes(work, frames)]
    return Trial(several_drives(work, CLEAN_DRIVES), ours, plain)


def watching(work: Work, detector: str) -> Command:
    line = "gen1c watch {} {} --detector {}"
    return Command(line, monitor_file(work), unseen(work), detector, status=ALARM_OR_NONE)


@CASES.add("gen1c watch")
def watch(work: Work) -> Trial:
    file = drives.unseen_events(work)
    ours = Command("gen1c watch {} {}", monitor_file(work), file, status=ALARM_OR_NONE)
    plain = [IMPORTS, reading_bytes(file), passes(work, length(work))]
    return Trial(f"{one_drive(work)}, as EVT2", ours, plain)


@CASES.add("gen1c watch --detector mdd")
def watch_mdd(work: Work) -> Trial:
    plain = [IMPORTS, unpacking(work, length(work)), passes(work, length(work))]
    return Trial(one_drive(work), watching(work, "mdd"), plain)


@CASES.add("gen1c watch --detector input")
def watch_input(work: Work) -> Trial:
    plain = [WITHOUT_NETWORK, unpacking(work, length(work))]
    return Trial(one_drive(work), watching(work, "input"), plain)


@CASES.add("gen1c benchmark")
def benchmark(work: Work) -> Trial:
    line = f"gen1c benchmark {{}} --out report --protocol split --downsample 2 {HOST}"
    ours = Command(line, sorted(drives.clean(work).glob("drive*"))[:TEST_DRIVES])
    frames, tested = FRAMES * work.scale, 2
    each_frame = TEST_DRIVES - tested + tested * PASSES_OF_A_TESTED_DRIVE
    through = passes(work, each_frame * frames, downsample=2)
    plain = [WITH_PLOTS, unpacking(work, TEST_DRIVES * frames), through]
    return Trial(f"{several_drives(work, TEST_DRIVES)}, downsampled by 2", ours, plain)


@CASES.add("gen1c field")
def field(work: Work) -> Trial:
    line, fault_frames = "gen1c field {} {} --out report --rounds 1 --fault-frames {}", 8
    ours = Command(line, monitor_file(work), unseen(work), fault_frames)
    through = passes(work, length(work) + SCENARIOS * fault_frames)
    plain = [WITH_PLOTS, unpacking(work, length(work)), through]
    return Trial(f"{one_drive(work)}; 1 round, faults of {fault_frames} frames", ours, plain)


@CASES.add("gen1c corrupt")
def corrupt(work: Work) -> Trial:
    line = "gen1c corrupt {} --out out --family hot_pixel --family temporal_jitter --severity 3"
    plain = [WITHOUT_NETWORK, unpacking(work, length(work)), packing(work, 2 * length(work))]
    return Trial(f"{one_drive(work)}; 2 faults", Command(line, unseen(work)), plain)


@CASES.add("gen1c simulate")
def simulate(work: Work) -> Trial:
    line = "gen1c simulate --out out --recordings {} --frames {} --seed {} --width {} --height {}"
    count, frames = CLEAN_DRIVES + TEST_DRIVES, FRAMES * work.scale
    ours = Command(line, count, frames, SEED, SIZE["width"], SIZE["height"])
    plain = [WITHOUT_NETWORK, packing(work, count * frames)]
    return Trial(several_drives(work, count), ours, plain)


@CASES.add("gen1c export-c")
def export_c(work: Work) -> Trial:
    line, frames = "gen1c export-c {} --out model --recording {} --frames {}", 8 * work.scale
    ours = Command(line, monitor_file(work), unseen(work), frames)
    return Trial(f"Golden vectors from {frames} frames", ours, [IMPORTS, passes(work, 10 * frames)])


@CASES.add("gen1c stream")
def stream(work: Work) -> Trial:
    line, frames = "gen1c stream {} {} --frames {}", FRAMES * work.scale
    ours = Command(
        line, monitor_file(work), unseen(work), frames, beside=lambda: drives.board(work)
    )
    plain = [IMPORTS, unpacking(work, frames), passes(work, frames)]
    return Trial(f"{frames:,} frames of {PIXELS}, to the firmware on this computer", ours, plain)
