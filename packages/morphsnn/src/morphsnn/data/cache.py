"""Work on samples, kept on disk under a name that is a digest of all that it depends on.

Other settings or changed files lead to another name, so nothing stale is ever served.
In a team, rank 0 does the work and the others read it.
"""

import json
import math
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from morphsnn.data.cifar_batches import is_in_batch
from morphsnn.data.frame_file import FrameFile
from morphsnn.data.kept_frames import KeptFrames
from morphsnn.data.samples import Sample, framed
from morphsnn.data.survey import FileFacts, Survey, contents, digest, digest_of_rows, survey_files
from morphsnn.framing import AnyFraming, Framing
from snncore.app.progress import track
from snncore.app.team import ALONE, Team
from snncore.errors import InputError
from snncore.events.formats.clock import chosen_unit_us
from snncore.files import written_whole

# Raise it when a reader or the framing starts to give other results for the same file.
VERSION = 4


def cached_survey(
    samples: Sequence[Sample], folder: Path, team: Team = ALONE, kept: KeptFrames | None = None
) -> Survey:
    stamps = digest_of_rows(map(_stamp, samples))
    team.require_same({"data": stamps})
    path = folder / f"{digest([VERSION, chosen_unit_us(), stamps])}.survey"
    survey = _survey_in(path, samples, kept) if team.leads else None
    team.wait()
    team.require_seen(path)
    return survey or _survey_in(path, samples)


def _survey_in(path: Path, samples: Sequence[Sample], kept: KeptFrames | None = None) -> Survey:
    paths = list(dict.fromkeys(sample.path for sample in samples))
    with suppress(FileNotFoundError, ValueError, TypeError):
        rows = json.loads(path.read_bytes())
        return dict(zip(paths, (FileFacts(*row) for row in rows), strict=True))
    facts = survey_files(samples, kept)
    path.parent.mkdir(parents=True, exist_ok=True)
    with written_whole(path) as scratch:
        scratch.write_bytes(json.dumps(facts).encode())
    return dict(zip(paths, facts, strict=True))


def cached_frames(
    samples: Sequence[Sample],
    survey: Survey,
    framing: AnyFraming,
    folder: Path,
    team: Team = ALONE,
    kept: KeptFrames | None = None,
) -> FrameFile:
    sources = sorted({sample.dataset or "" for sample in samples})
    name = digest([VERSION, chosen_unit_us(), asdict(framing), sources, contents(samples, survey)])
    cache = FrameFile(folder / f"{name}.frames", framing)
    team.lead(lambda: _fill(cache, samples, kept))
    team.require_seen(cache.path)
    return cache


def _fill(cache: FrameFile, samples: Sequence[Sample], kept: KeptFrames | None) -> None:
    if cache.holds(len(samples)):
        return
    folder, framing = cache.path.parent, cache.framing
    folder.mkdir(parents=True, exist_ok=True)
    if (size := len(samples) * _least_bytes(framing)) > shutil.disk_usage(folder).free:
        raise InputError(
            f"{folder}: has no room for {math.ceil(size / 2**20):,} MiB of frames; "
            "give --cache a folder on a larger disk, or lower --frame-size"
        )
    cache.write(track(framed(samples, framing, kept=kept), "Framing", len(samples)))


def _least_bytes(framing: AnyFraming) -> int:
    """What one sample takes on disk. Raw counts take more where they pass 255."""
    are_counts = isinstance(framing, Framing) and framing.counts == "raw" and not framing.size
    return math.prod(framing.shape) * (1 if are_counts else framing.dtype.itemsize)


def _stamp(sample: Sample) -> tuple[object, ...]:
    """The change time also notices a file that was replaced by one of the same size and date."""
    status = (sample.path.parent if is_in_batch(sample.path) else sample.path).stat()
    version = status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return str(sample.path.absolute()), sample.span_us, sample.dataset, *version
