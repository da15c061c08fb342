"""A pass over all files before training: are they readable, how large, and which are copies?"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from morphsnn.data.images import checked_size, image_bytes
from morphsnn.data.parallel import decoded
from morphsnn.data.samples import Sample, events_of, require_events
from snncore.app.progress import track
from snncore.events import read_events, stated_size


class FileFacts(NamedTuple):
    """The size that a file states, or else that its events cover, and a digest of its bytes."""

    width: int
    height: int
    digest: str
    states_size: bool = False
    is_image: bool = False


Survey = Mapping[Path, FileFacts]


def survey_files(samples: Sequence[Sample]) -> list[FileFacts]:
    """The facts of each different file, in order. A sample without events is an error."""
    if samples[0].is_image:
        return list(track(decoded(_image_facts, samples), "Checking images", len(samples)))
    by_file = defaultdict(list)
    for sample in samples:
        by_file[sample.path].append(sample)
    facts = []
    for path, inside in track(by_file.items(), "Checking recordings", len(by_file)):
        events = require_events(read_events(path), path)
        for sample in inside:
            events_of(sample, events)
        states_size = stated_size(path) is not None
        facts.append(FileFacts(events.width, events.height, file_digest(path), states_size))
    return facts


def _image_facts(sample: Sample) -> FileFacts:
    content = image_bytes(sample.path)
    sha = hashlib.sha256(content).hexdigest()[:32]
    return FileFacts(*checked_size(content, sample.path), sha, True, True)


def contents(samples: Sequence[Sample], survey: Survey) -> str:
    """A digest of the samples' events, whatever their files are called and wherever they lie."""
    return digest([(survey[sample.path].digest, sample.span_us) for sample in samples])


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def digest(plain_data: object) -> str:
    return hashlib.sha256(json.dumps(plain_data).encode()).hexdigest()[:32]
