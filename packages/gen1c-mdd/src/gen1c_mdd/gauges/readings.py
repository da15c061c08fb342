"""All the gauges together: the readings of one recording's frames, in order."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gen1c_mdd.descriptors.summary import Floats
from gen1c_mdd.gauges import background, blur, dead, hot, seam, timing
from gen1c_mdd.gauges.tally import LEVELS, Bytes, Tally
from gen1c_mdd.recordings import CHANNELS, Frames, Source, open_recording
from gen1c_mdd.recordings.frames import as_array, as_counts, read_only
from snncore.errors import InputError

SCALARS = ("timing", "seam", "hot", "saturated", "dead", "silence", "line", "background", "blur")
READING = np.dtype(
    [(name, "f4") for name in (*SCALARS, "floor")]
    + [("channels", "f4", CHANNELS), ("levels", "f4", LEVELS)]
)
COLUMNS = READING.itemsize // 4


def named(readings: Floats) -> NDArray[Any]:
    """Readings `[N, COLUMNS]` as `[N]` records with the fields of `READING`."""
    return np.ascontiguousarray(readings, np.float32).view(READING)[:, 0]


class Maps(NamedTuple):
    """Where the gauges saw something, after one frame or after each of several.

    Attributes:
        cells, saturated: `[H, W]`, as in `Tally`.
        heat: `[H, W]`: the active cells of each pixel since it began to stand out.
        ages: `[H, W + 1]`: the frames since each pixel's last event, and a column of zeros.
        longest: For each of `dead.SIDES`, the age of the square that has been silent longest.
        rows, columns: The active pixels that each silent line has missed.
    """

    cells: Bytes
    saturated: Bytes
    heat: Bytes
    ages: Bytes
    longest: Bytes
    rows: Floats
    columns: Floats


class Gauges:
    """The state of one recording, in plain arrays of a fixed size. Nothing in it is fitted."""

    def __init__(self, height: int, width: int) -> None:
        self._tally = tally = Tally.blank(height, width)
        shapes = (height, width), (height, width + 1), len(dead.SIDES)
        heat, ages, longest = (np.zeros(shape, np.uint8) for shape in shapes)
        rows, columns = np.zeros(height, np.float32), np.zeros(width, np.float32)
        self._maps = Maps(tally.cells, tally.saturated, heat, ages, longest, rows, columns)
        self._missed, self._owed, self._within, self._balance, self._floor = (
            np.zeros(size, np.float32)
            for size in (CHANNELS + 2, dead.OLDEST + 1, seam.SCALES, 1, 2)
        )
        self._pyramid = seam.blank_pyramid(height, width)
        self._blocks = np.zeros((height // background.BLOCK, width // background.BLOCK), np.int32)
        self._was_silent = np.zeros(self._blocks.shape, np.uint8)
        self._scratch = np.zeros((2, ages.size), np.uint8)
        self._kept = self._room_for_maps(0)

    def read(self, frames: Frames, *, keep_maps: bool = False) -> Floats:
        """The readings `[n, COLUMNS]` of the recording's next frames `[n, 20, H, W]`."""
        frames, size = as_counts(as_array(frames)), self._tally.cells.shape
        if frames.shape[2:] != size:
            raise InputError(
                f"the frames have the shape {list(frames.shape)}, and the gauges were made for "
                f"{size[0]} rows and {size[1]} columns; make new ones for a new recording"
            )
        readings = np.empty((len(frames), COLUMNS), np.float32)
        if keep_maps and len(frames) > len(self._kept.cells):
            self._kept = self._room_for_maps(len(frames))
        for index, frame in enumerate(read_only(frames)):
            self._tally.fill(frame)
            row = readings[index]
            row[: len(SCALARS) + 1] = self._scalars()
            row[-CHANNELS - LEVELS : -LEVELS] = self._tally.channels
            row[-LEVELS:] = self._tally.levels
            if keep_maps:
                for kept, current in zip(self._kept, self._maps, strict=True):
                    kept[index] = current  # type: ignore[index]
        return readings

    def maps(self, index: int) -> Maps:
        """After that frame of the last `read` that kept maps. The next one overwrites them."""
        return Maps._make(each[index] for each in self._kept)

    def _room_for_maps(self, frames: int) -> Maps:
        return Maps._make(np.empty((frames, *each.shape), each.dtype) for each in self._maps)

    def _scalars(self) -> tuple[float, ...]:
        tally, maps = self._tally, self._maps
        background.block_counts(tally.cells, self._blocks)
        floor, floor_now = background.noise_floor(self._blocks, self._was_silent, self._floor)
        dead.grow_older(tally.cells, maps.ages)
        dead.longest_silences(maps.ages, self._scratch, maps.longest)
        return (
            max(
                timing.missed_cells(tally.channels, self._missed[:CHANNELS]),
                timing.missed_polarity(tally.channels, tally.cells.size, self._missed[CHANNELS:]),
            ),
            seam.broken_pattern(tally.signed, self._pyramid, self._within)
            + seam.broken_balance(tally.channels, self._balance),
            hot.heat_up(tally.cells, maps.heat),
            int(np.count_nonzero(tally.saturated)),
            *dead.missed_in_squares(maps.longest, floor, self._owed),
            dead.missed_in_lines(tally.cells, tally.saturated, maps.rows, maps.columns),
            background.quiet_rate(self._blocks),
            blur.blur(tally.bits, tally.cells.shape[1]),
            floor_now,
        )


def read_gauges(frames: Source) -> Floats:
    """The readings `[N, COLUMNS]` of one whole recording. No network is run."""
    recording = open_recording(frames)
    gauges = Gauges(*recording.frame_shape[1:])
    return np.concatenate([gauges.read(chunk) for chunk in recording.chunks()])
