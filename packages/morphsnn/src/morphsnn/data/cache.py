"""Work on recordings, kept on disk under a name that is a digest of all that it depends on.

Other settings or changed files lead to another name, so nothing stale is ever served.
"""

import json
import math
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from morphsnn.data.samples import Sample, framed
from morphsnn.data.survey import FileFacts, Survey, contents, digest, survey_files
from morphsnn.framing import AnyFraming
from snncore.app.progress import track
from snncore.errors import InputError
from snncore.files import written_whole

# Raise it when a reader or the framing starts to give other results for the same file.
VERSION = 2


@dataclass(frozen=True)
class FrameFile:
    """Frames on disk, one sample after another. Only the batch in use is ever in memory."""

    path: Path
    framing: AnyFraming

    @property
    def sample_bytes(self) -> int:
        return math.prod(self.framing.shape) * self.framing.dtype.itemsize

    def read(self, rows: Sequence[int]) -> Tensor:
        """[B, *framing.shape]. Several threads may call it at once."""
        batch = np.empty((len(rows), *self.framing.shape), self.framing.dtype)
        with self.path.open("rb") as file:
            for frames, row in zip(batch, rows, strict=True):
                file.seek(row * self.sample_bytes)
                if file.readinto(frames.data) != self.sample_bytes:
                    raise InputError(f"{self.path}: was cut short while in use; run again")
        return torch.from_numpy(batch)


def cached_survey(samples: Sequence[Sample], folder: Path) -> Survey:
    paths = list(dict.fromkeys(sample.path for sample in samples))
    spans = [sample.span_us for sample in samples]
    path = folder / f"{digest([VERSION, spans, *map(_stamp, paths)])}.survey"
    with suppress(FileNotFoundError, ValueError, TypeError):
        rows = json.loads(path.read_bytes())
        return dict(zip(paths, (FileFacts(*row) for row in rows), strict=True))
    facts = survey_files(samples)
    folder.mkdir(parents=True, exist_ok=True)
    with written_whole(path) as scratch:
        scratch.write_bytes(json.dumps(facts).encode())
    return dict(zip(paths, facts, strict=True))


def cached_frames(
    samples: Sequence[Sample], survey: Survey, framing: AnyFraming, folder: Path
) -> FrameFile:
    name = digest([VERSION, asdict(framing), contents(samples, survey)])
    cache = FrameFile(folder / f"{name}.frames", framing)
    size = len(samples) * cache.sample_bytes
    if cache.path.is_file() and cache.path.stat().st_size == size:
        return cache
    folder.mkdir(parents=True, exist_ok=True)
    if size > shutil.disk_usage(folder).free:
        raise InputError(
            f"{folder}: has no room for {size / 2**30:.1f} GiB of frames; "
            "give --cache a folder on a larger disk, or raise --downsample"
        )
    with written_whole(cache.path) as scratch, scratch.open("wb") as file:
        for frames in track(framed(samples, framing), "Framing", len(samples)):
            file.write(frames.data)
    return cache


def _stamp(path: Path) -> tuple[str, int, int, int]:
    """The change time also notices a file that was replaced by one of the same size and date."""
    status = path.stat()
    return str(path.absolute()), status.st_size, status.st_mtime_ns, status.st_ctime_ns
