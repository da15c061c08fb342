"""Descriptors of corrupted recordings, with the host run only on frames that it has not seen."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gen1c_mdd.corruptions import Corruption, changed_frames
from gen1c_mdd.descriptors.features import Features
from gen1c_mdd.descriptors.history import Descriptors, History
from gen1c_mdd.hosts.host import Host
from gen1c_mdd.recordings import Frames, Recording


class Piece(NamedTuple):
    """One chunk under one corruption. `damaged` is overwritten by the next chunk."""

    rows: slice
    clean: Frames
    damaged: Frames
    changed: NDArray[np.bool_]
    descriptors: Descriptors
    features: Features


def chunks_with_rows(recording: Recording) -> Iterator[tuple[slice, Frames]]:
    """Each chunk, after the positions of its frames."""
    start = 0
    for chunk in recording.chunks():
        yield slice(start, start + len(chunk)), chunk
        start += len(chunk)


def corrupted_pieces(
    host: Host, recording: Recording, clean: Features, corruptions: Sequence[Corruption]
) -> Iterator[list[Piece]]:
    """For each chunk, a piece for each corruption. `clean` is of the whole recording.

    A frame that equals the clean one, or the same frame under an earlier corruption of the list,
    takes that one's features.
    """
    histories = [History() for _ in corruptions]
    buffers = np.empty((len(corruptions), 0), np.uint8)
    for rows, chunk in chunks_with_rows(recording):
        if buffers.shape[1] < len(chunk):
            buffers = np.empty((len(corruptions), *chunk.shape), np.uint8)
        known: list[tuple[Frames, Features]] = []
        pieces = []
        for corruption, history, buffer in zip(corruptions, histories, buffers, strict=True):
            damaged, changed, features = chunk, np.zeros(len(chunk), bool), clean[rows]
            if corruption.frames[rows].any():
                damaged = corruption.apply(chunk, rows.start, out=buffer[: len(chunk)])
                changed = changed_frames(chunk, damaged)
                features = updated(host, features, damaged, changed, known)
                known.append((damaged, features))
            descriptors = history.describe(features)
            pieces.append(Piece(rows, chunk, damaged, changed, descriptors, features))
        yield pieces


def updated(
    host: Host,
    features: Features,
    damaged: Frames,
    stale: NDArray[np.bool_],
    known: Sequence[tuple[Frames, Features]] = (),
) -> Features:
    """`features`, with the `stale` rows made anew for `damaged` unless they are `known`."""
    for frames, their_features in known:
        if stale.any() and (same := stale & ~changed_frames(frames, damaged)).any():
            features, stale = features.with_rows(same, their_features[same]), stale & ~same
    if stale.all():
        return host.features(damaged)
    return features.with_rows(stale, host.features(damaged[stale])) if stale.any() else features
