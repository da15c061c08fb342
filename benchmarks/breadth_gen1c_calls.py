"""The breadth benchmark's cases for gen1c-mdd's calls, but for those that a command only wraps."""

from collections import deque

import numpy as np
import safetensors.torch
import torch

import breadth_drives as drives
import direct_gen1c
from breadth_cases import SEED, Cases, Work
from breadth_drives import monitor_file, passes, unpacking, unseen
from breadth_gen1c import length, one_drive
from breadth_jobs import Call, Trial
from direct_descriptors import DirectDescriber, DirectHost
from direct_mdd import DirectMDD
from gen1c_mdd import FAMILIES, MDD, Monitor, corrupt, extract, open_recording
from gen1c_mdd.gauges import read_gauges
from synthetic_descriptors import synthetic_descriptors

CASES = Cases()
CHANNELS = tuple(drives.HOST_WIDTH * times for times in (1, 2, 4, 4))


def in_memory(work: Work) -> tuple[np.ndarray, str]:
    frames = np.concatenate([drives.sample(work.usual)] * work.scale)
    return frames, f"{len(frames):,} frames of {drives.PIXELS}"


@CASES.add("gen1c_mdd.Recording.chunks")
def chunks(work: Work) -> Trial:
    ours = Call(lambda: deque(open_recording(unseen(work)).chunks(), 0))
    return Trial(one_drive(work), ours, [unpacking(work, length(work))])


@CASES.add("gen1c_mdd.corrupt")
def corrupting(work: Work) -> Trial:
    frames, words = in_memory(work)
    some = drives.sample(work.usual)
    ours = Call(lambda: deque((corrupt(frames, family, 3) for family in FAMILIES), 0))
    peer = Call(
        lambda: deque((direct_gen1c.corrupt(some.copy(), family, 3) for family in FAMILIES), 0),
        "NumPy",
        work.scale,
    )
    return Trial(f"{words}; 6 faults", ours, [peer])


@CASES.add("gen1c_mdd.extract")
def extracting(work: Work) -> Trial:
    (frames, words), host = in_memory(work), Monitor.load(monitor_file(work)).host
    direct, describe = DirectHost(host), DirectDescriber(host.valid(*frames.shape[2:]))
    peer = Call(lambda: describe(direct(torch.tensor(frames[0]))), "plain PyTorch", len(frames))
    return Trial(words, Call(lambda: extract(host, frames)), [peer])


@CASES.add("gen1c_mdd.gauges.read_gauges")
def gauges(work: Work) -> Trial:
    frames, words = in_memory(work)
    plain = Call(lambda: frames.sum(1, dtype=np.uint16), "NumPy summing each pixel's counts")
    return Trial(words, Call(lambda: read_gauges(frames)), [plain])


@CASES.add("gen1c_mdd.Monitor.watch")
def watch(work: Work) -> Trial:
    (frames, words), monitor = in_memory(work), Monitor.load(monitor_file(work))
    faulty = corrupt(frames, "hot_pixel", 1)
    ours = Call(lambda: deque(monitor.watch(faulty), 0))
    plain = Call(lambda: extract(monitor.host, faulty), "the network's passes")
    return Trial(f"{words}, with hot pixels", ours, [plain])


@CASES.add("gen1c_mdd.EfficientMDD.score")
def efficient(work: Work) -> Trial:
    (frames, words), monitor = in_memory(work), Monitor.load(monitor_file(work))
    ours = Call(lambda: monitor.efficient.score(monitor.host, frames))
    return Trial(words, ours, [passes(work.usual, len(frames))])


@CASES.add("gen1c_mdd.Monitor.load", grows=False)
def load(work: Work) -> Trial:
    path = monitor_file(work)
    peer = Call(lambda: safetensors.torch.load(path.read_bytes()), "safetensors")
    return Trial(f"{path.stat().st_size / 1e6:.1f} MB", Call(lambda: Monitor.load(path)), [peer])


@CASES.add("gen1c_mdd.MDD.fit and score")
def detector(work: Work) -> Trial:
    size = 1000 * work.scale
    fitting, other = (synthetic_descriptors(size, SEED + each, CHANNELS) for each in range(2))
    ours = Call(lambda: MDD.fit([fitting], [other]).score(other))
    peer = Call(lambda: DirectMDD([fitting], [other]).branches(other), "scikit-learn")
    return Trial(f"Twice {size:,} frames' descriptors", ours, [peer])
