"""Recordings as streams of frames `[n, 20, H, W]`, from RVT's folders, event files or arrays."""

from gen1c_mdd.recordings.base import Recording
from gen1c_mdd.recordings.finding import find_recordings, recording_numbers
from gen1c_mdd.recordings.frames import BINS, CHANNELS, FRAME_S, FRAME_US, MAX_COUNT, Frames
from gen1c_mdd.recordings.opening import Source, open_recording
from gen1c_mdd.recordings.writing import write_recording

__all__ = [
    "BINS",
    "CHANNELS",
    "FRAME_S",
    "FRAME_US",
    "MAX_COUNT",
    "Frames",
    "Recording",
    "Source",
    "find_recordings",
    "open_recording",
    "recording_numbers",
    "write_recording",
]
