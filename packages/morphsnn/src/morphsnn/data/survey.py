"""A pass over all files before training: are they readable, how large, and which are copies?"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from morphsnn.data.samples import Sample, require_events
from morphsnn.progress import track
from snncore.errors import InputError
from snncore.events import read_events


class FileFacts(NamedTuple):
    """The size that a file states, or else that its events cover, and a digest of its bytes."""

    width: int
    height: int
    digest: str


Survey = Mapping[Path, FileFacts]


def survey_files(paths: Sequence[Path]) -> list[FileFacts]:
    facts = []
    for path in track(paths, "Checking recordings", len(paths)):
        events = require_events(read_events(path), path)
        facts.append(FileFacts(events.width, events.height, file_digest(path)))
    return facts


def sensor_size(survey: Survey, width: int | None, height: int | None) -> tuple[int, int]:
    """The smallest (width, height) that holds every recording, unless the caller states one."""
    width = width or max(facts.width for facts in survey.values())
    height = height or max(facts.height for facts in survey.values())
    for path, facts in survey.items():
        if facts.width > width or facts.height > height:
            raise InputError(
                f"{path}: is {facts.width}×{facts.height}, larger than the stated sensor of "
                f"{width}×{height}; correct --sensor-width and --sensor-height, or leave them out"
            )
    return width, height


def contents(samples: Sequence[Sample], survey: Survey) -> str:
    """A digest of the samples' events, whatever their files are called and wherever they lie."""
    return digest([(survey[sample.path].digest, sample.span_us) for sample in samples])


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def digest(plain_data: object) -> str:
    return hashlib.sha256(json.dumps(plain_data).encode()).hexdigest()[:32]
