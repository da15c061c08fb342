"""The frames of the golden vectors."""

import numpy as np

from gen1c_mdd.corruptions import FAMILIES, corrupt
from gen1c_mdd.descriptors.summary import Floats
from gen1c_mdd.efficient import EfficientMDD
from gen1c_mdd.efficient.sequential import SequentialRule
from gen1c_mdd.export.vectors import GoldenFrame
from gen1c_mdd.hosts.host import Host
from gen1c_mdd.recordings import Frames
from gen1c_mdd.recordings.frames import BINS
from snncore.app.progress import track

_UNSOUND = (np.nan, np.inf, -1e30)
_FLAT_FRAMES = 20
_FAULT_FRAMES = 16


def golden_frames(model: EfficientMDD, host: Host, clean: Frames) -> list[GoldenFrame]:
    """Three recordings made of `clean` `[n, 20, H, W]`, with a reset before each.

    1. The clean frames, with NaN, infinity and an overflowing value in three more among them.
    2. All-flat frames, and then each corruption at severities 5 and 2.
    3. The clean frames again.

    With the sequential alarm, those of `_episodes` come before the last.
    """
    versions = [clean, np.zeros_like(clean[:1])]
    for family in FAMILIES:
        versions += [corrupt(clean, family, 5), corrupt(clean[: len(clean) // 4 + 1], family, 2)]
    sound, dark, *damaged = (
        model.sample(host, each) for each in track(versions, "Sampling", len(versions))
    )
    # Enough of them for persistence to show.
    flat = np.repeat([dark[0], np.zeros_like(dark[0])], _FLAT_FRAMES // 2, axis=0)
    episodes = [_episodes(model, model.sequential, host, clean, sound)] if model.sequential else []
    recordings = _with_faults(sound), np.concatenate([flat, *damaged]), *episodes, sound
    return [
        GoldenFrame(frame, not index) for each in recordings for index, frame in enumerate(each)
    ]


def _episodes(
    model: EfficientMDD, rule: SequentialRule, host: Host, clean: Frames, sound: Floats
) -> Floats:
    """Flips in every second frame, jitter, hot pixels, and clean frames for the longest hold."""
    first = clean[:_FAULT_FRAMES]
    flipped, late = first.copy(), np.zeros_like(first)
    flipped[1::2] = np.roll(first[1::2], BINS, axis=1)
    late[:, :BINS], late[:, BINS + 2 :] = first[:, :BINS], first[:, BINS:-2]
    flips, jitter, hot = (
        np.resize(model.sample(host, each), (_FAULT_FRAMES, model.values))
        for each in (flipped, late, corrupt(first[:1], "hot_pixel", 5))
    )
    recovery = np.resize(sound, (rule.holds.max(), model.values))
    return np.concatenate([sound[:4], _with_faults(flips), jitter, hot[:2], recovery])


def _with_faults(samples: Floats) -> Floats:
    faulty = np.repeat(samples[:1], len(_UNSOUND), axis=0)
    faulty[range(len(_UNSOUND)), [0, samples.shape[1] // 2, -1]] = _UNSOUND
    return np.insert(samples, len(samples) // 2, faulty, axis=0)
