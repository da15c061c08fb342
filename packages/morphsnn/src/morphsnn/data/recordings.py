"""Reading one recording for a given framing."""

from pathlib import Path

from morphsnn.framing import Framing
from snncore.errors import InputError
from snncore.events import Events, read_events, stated_size


def read_recording(path: Path, framing: Framing) -> Events:
    """The file's events, on the sensor that it states or else on the framing's."""
    events = read_events(path)
    return events if stated_size(path) else framing.on_sensor(events)


def require_events(events: Events, name: object) -> Events:
    if not len(events):
        raise InputError(f"{name}: holds no events, so it has no class; leave it out")
    return events
