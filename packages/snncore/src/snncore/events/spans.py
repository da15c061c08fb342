"""The labels file that cuts a DVS-Gesture recording into gestures."""

import csv
import os
from pathlib import Path
from typing import NamedTuple


class Span(NamedTuple):
    """A labelled stretch of a recording, for `events.between(span.start_us, span.end_us)`."""

    label: str
    start_us: int
    end_us: int


def labelled_spans(path: str | os.PathLike[str]) -> list[Span] | None:
    """The spans in `NAME_labels.csv` beside the recording `NAME.*`, or None if it has none."""
    labels = Path(path).with_name(f"{Path(path).stem}_labels.csv")
    if not labels.is_file():
        return None
    rows = list(csv.reader(labels.read_text("utf-8-sig").split()))[1:]
    return [Span(label, int(start), int(end)) for label, start, end in rows]
