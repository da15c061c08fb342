"""Event-camera recordings: read, bin into frames, save and simulate. Nothing here needs torch."""

from snncore.events.container import Events
from snncore.events.formats import EVENT_SUFFIXES
from snncore.events.frames import iter_frames, to_frames
from snncore.events.histograms import StackedHistograms, open_histograms
from snncore.events.reading import iter_events, read_events, stated_size
from snncore.events.simulator import Camera, moving_image, simulate
from snncore.events.spans import Span, labelled_spans
from snncore.events.writing import write_events

__all__ = [
    "EVENT_SUFFIXES",
    "Camera",
    "Events",
    "Span",
    "StackedHistograms",
    "iter_events",
    "iter_frames",
    "labelled_spans",
    "moving_image",
    "open_histograms",
    "read_events",
    "simulate",
    "stated_size",
    "to_frames",
    "write_events",
]
