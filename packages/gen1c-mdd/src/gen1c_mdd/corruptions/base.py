"""What all corruptions share: the draws are made once, and then applied to any run of frames."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from gen1c_mdd.recordings.frames import Frames, as_array, as_counts, read_only
from snncore.errors import InputError

Shape = tuple[int, int, int, int]
Box = tuple[int, int, int, int, int, int]


class Corruption(ABC):
    """One fault, drawn for one recording.

    Attributes:
        shape: The recording's N, 20, H and W.
        frames: For each frame, whether the fault may change it.
        parameters: What was drawn, as plain JSON data.
    """

    family: ClassVar[str]
    parameters: dict[str, Any]

    def __init__(self, shape: Shape, severity: int, rng: np.random.Generator) -> None:
        self.shape, self.severity = shape, severity
        self.frames: NDArray[np.bool_] = np.ones(shape[0], np.bool_)
        self._draw(rng)
        self.frames.setflags(write=False)

    def pixels(self, frame: int) -> NDArray[np.bool_]:
        """`[H, W]`: the pixels that the fault may change in that frame."""
        self._check_run(frame, 1)
        touched = np.zeros(self.shape[2:], np.bool_)
        active = (self.regions[:, 0] <= frame) & (frame < self.regions[:, 1])
        for top, bottom, left, right in self.regions[active, 2:].tolist():
            touched[top:bottom, left:right] = True
        return touched

    @cached_property
    def regions(self) -> NDArray[np.int64]:
        """The boxes that it may change, each as first frame, end frame, top, bottom, left, right.

        End frame, bottom and right lie just outside the box.
        """
        regions = np.array(self._regions(), np.int64).reshape(-1, 6)
        regions.setflags(write=False)
        return regions

    def apply(self, chunk: Frames, start: int = 0, out: Frames | None = None) -> Frames:
        """A corrupted copy of `chunk`, which holds the recording's frames from `start` on."""
        chunk = as_counts(as_array(chunk))
        if chunk.shape[1:] != self.shape[1:]:
            raise InputError(
                f"the frames are {list(chunk.shape[1:])}, but the corruption was drawn for "
                f"{list(self.shape[1:])}; draw one for this recording"
            )
        self._check_run(start, len(chunk))
        if out is None:
            out = np.empty(chunk.shape, np.uint8)
        elif not _is_free_for(out, chunk):
            raise InputError(
                f"out must be a writable, contiguous uint8 array {list(chunk.shape)} that shares "
                "no memory with the input; use np.empty_like(chunk)"
            )
        self._apply(read_only(chunk), int(start), out)
        return out

    @abstractmethod
    def _draw(self, rng: np.random.Generator) -> None:
        """Set `parameters`, and clear the `frames` that are left alone.

        The kind and the order of the draws define the benchmark, and must not change.
        """

    @abstractmethod
    def _apply(self, chunk: Frames, start: int, out: Frames) -> None: ...

    def _regions(self) -> list[Box]:
        return [
            (first, end, 0, self.shape[2], 0, self.shape[3]) for first, end in runs(self.frames)
        ]

    def _check_run(self, start: int, count: int) -> None:
        if not isinstance(start, int | np.integer) or not 0 <= start <= self.shape[0] - count:
            raise InputError(
                f"{count:,} frames from {start!r} on are not among the {self.shape[0]:,} that "
                "the corruption was drawn for; check the position"
            )

    def __repr__(self) -> str:
        return f"<Corruption {self.family} at severity {self.severity} for {list(self.shape)}>"


def runs(flags: NDArray[np.bool_]) -> list[list[int]]:
    """Where each run of True starts, and the position after its end."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    pairs: list[list[int]] = edges.reshape(-1, 2).tolist()
    return pairs


def _is_free_for(out: object, chunk: Frames) -> bool:
    return (
        isinstance(out, np.ndarray)
        and (out.shape, out.dtype) == (chunk.shape, chunk.dtype)
        and out.flags.c_contiguous
        and out.flags.writeable
        and not np.may_share_memory(out, chunk)
    )
