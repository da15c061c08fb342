"""A pass over all files before training: are they readable, how large, and which are copies?"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from morphsnn.data.cifar_batches import is_in_batch
from morphsnn.data.images import checked_size, image_bytes
from morphsnn.data.kept_frames import KeptFrames
from morphsnn.data.parallel import decoded
from morphsnn.data.recordings import on_sensor, read_sized, require_events
from morphsnn.data.samples import Sample, events_of
from snncore.app.progress import say, some_of, track
from snncore.events.formats.clock import unit_setting


class FileFacts(NamedTuple):
    """The size that a file states, or else that its events cover, and a digest of its bytes."""

    width: int
    height: int
    digest: str
    states_size: bool = False
    is_image: bool = False


Survey = Mapping[Path, FileFacts]


def survey_files(samples: Sequence[Sample], kept: KeptFrames | None = None) -> list[FileFacts]:
    """The facts of each different file, in order. A damaged or empty one is an error."""
    if samples[0].is_image:
        paths = list(dict.fromkeys(sample.path for sample in samples))
        return list(track(decoded(_image_facts, paths, paths), "Checking images", len(paths)))
    by_file = defaultdict(list)
    for sample in samples:
        by_file[sample.path].append(sample)
    found = decoded(partial(_recording_facts, kept=kept), list(by_file.values()), list(by_file))
    results = list(track(found, "Checking recordings", len(by_file)))
    if blank := [name for _, names in results for name in names]:
        say(f"Keeping samples without events, as blank frames: {some_of(blank)}")
    return [facts for facts, _ in results]


def _recording_facts(
    inside: Sequence[Sample], kept: KeptFrames | None
) -> tuple[FileFacts, list[str]]:
    """The facts of the file that these samples share, and the names of the empty ones."""
    path, sensor = inside[0].path, inside[0].sensor
    events, is_stated = read_sized(path, is_public=bool(sensor))
    events = on_sensor(events, sensor) if sensor else require_events(events, path)
    blank = [sample.name for sample in inside if not len(events_of(sample, events))]
    is_stated = is_stated or bool(sensor)
    if kept:
        kept.keep(inside, events, is_stated)
    return FileFacts(events.width, events.height, file_digest(path), is_stated), blank


def _image_facts(path: Path) -> FileFacts:
    content = image_bytes(path)
    return FileFacts(*checked_size(content, path), _short_hash(content), True, True)


def contents(samples: Sequence[Sample], survey: Survey) -> str:
    """A digest of the samples' content, whatever their files are called and wherever they lie."""
    return digest_of_rows((survey[sample.path].digest, sample.span_us) for sample in samples)


def data_digest(samples: Sequence[Sample], survey: Survey) -> str:
    """As `contents`, with the labels and parts."""
    labels = [(each.label, each.part) for each in samples]
    return digest([contents(samples, survey), labels, *unit_setting()])


def file_digest(path: Path) -> str:
    if is_in_batch(path):
        return _short_hash(image_bytes(path))
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def digest(plain_data: object) -> str:
    return _short_hash(json.dumps(plain_data).encode())


def digest_of_rows(rows: Iterable[object]) -> str:
    """`digest(list(rows))`, without holding them all."""
    rows, hashed, separator = iter(rows), hashlib.sha256(b"["), ""
    while some := list(islice(rows, 4096)):
        hashed.update((separator + json.dumps(some)[1:-1]).encode())
        separator = ", "
    hashed.update(b"]")
    return hashed.hexdigest()[:32]


def _short_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
