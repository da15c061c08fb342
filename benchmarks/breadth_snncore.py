"""The breadth benchmark's cases for snncore's calls."""

from collections import deque
from functools import partial

import numpy as np
import tonic
import torch
from torch.nn import functional

import neuron_speed
from breadth_cases import SEED, Cases, Work
from breadth_event_files import FORMATS, SIDE, columns, random_events
from breadth_jobs import Call, Trial
from snncore import SpikingConv2d
from snncore.events import iter_events, iter_frames, read_events, simulate, to_frames, write_events

CASES = Cases()


def described(work: Work) -> str:
    return f"{len(random_events(work.scale)):,} random events of {SIDE}×{SIDE}"


def reading(name: str, work: Work) -> Trial:
    path, (*_, peer, read) = FORMATS[name].file(work), FORMATS[name]
    if len(read_events(path)) != len(random_events(work.scale)):
        raise RuntimeError(f"{path}: does not hold the events that were written")
    return Trial(
        described(work), Call(lambda: read_events(path)), [Call(lambda: read(str(path)), peer)]
    )


def streaming(name: str, work: Work) -> Trial:
    path, (*_, peer, read) = FORMATS[name].file(work), FORMATS[name]
    ours = Call(lambda: deque(iter_events(path), 0))
    return Trial(described(work), ours, [Call(lambda: read(str(path)), f"{peer}, all at once")])


for name in FORMATS:
    CASES.add(f"read_events, {name}")(partial(reading, name))
for name in (".dat", "CSV", ".mat"):
    CASES.add(f"iter_events, {name}")(partial(streaming, name))


def by_tonic(work: Work, **framing: int) -> Call:
    array = tonic.io.make_structured_array(*map(columns(random_events(work.scale)).get, "xytp"))
    return Call(partial(tonic.transforms.ToFrame((SIDE, SIDE, 2), **framing), array), "tonic")


@CASES.add("to_frames")
def framing(work: Work) -> Trial:
    ours = Call(partial(to_frames, random_events(work.scale), bins=5))
    return Trial(f"{described(work)}, 5 bins", ours, [by_tonic(work, n_event_bins=5)])


@CASES.add("iter_frames")
def framing_a_stream(work: Work) -> Trial:
    ours = Call(lambda: deque(iter_frames([random_events(work.scale)], 10_000), 0))
    return Trial(f"{described(work)}, 10 ms windows", ours, [by_tonic(work, time_window=10_000)])


@CASES.add("write_events")
def writing(work: Work) -> Trial:
    events, path = random_events(work.scale), work.fresh("written.npz")
    peer = Call(lambda: np.savez(path, **columns(events)), "np.savez")
    return Trial(described(work), Call(lambda: write_events(path, events)), [peer])


@CASES.add("simulate")
def simulating(work: Work) -> Trial:
    rng, count = np.random.default_rng(SEED), 20 * work.scale
    images, times_us = rng.uniform(0.3, 0.8, (count, SIDE, SIDE)), 10_000 * np.arange(count)
    ours = partial(simulate, images, times_us, rng=rng)
    times = rng.permutation(ours().t)
    plain = [
        Call(lambda: np.log(images), "the logarithms"),
        Call(times.argsort, "sorting the times"),
    ]
    return Trial(f"{count} images of noise, {len(times):,} events", Call(ours), plain)


@CASES.add("PLIF, forward and backward")
def neurons(work: Work) -> Trial:
    count = 65_536 * work.scale
    ours, peer = neuron_speed.contenders(4, count, compiled=False).values()
    return Trial(f"{count:,} neurons, T=4", Call(ours), [Call(peer, "SpikingJelly")])


@CASES.add("SpikingConv2d, forward and backward")
def layer(work: Work) -> Trial:
    torch.manual_seed(SEED)
    ours, frames = SpikingConv2d(32, 32), torch.rand(4, 8 * work.scale, 32, 32, 32).round()
    maps = frames.flatten(0, 1).contiguous(memory_format=torch.channels_last)
    weight = torch.randn(32, 32, 3, 3, requires_grad=True)
    plain = Call(
        lambda: functional.conv2d(maps, weight, padding=1).sum().backward(), "conv2d alone"
    )
    return Trial(f"Spikes {[*frames.shape]}", Call(lambda: ours(frames).sum().backward()), [plain])
