"""Writing Gen1-C as a data set that RVT's evaluation reads."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gen1c_mdd.corruptions import output_folder
from gen1c_mdd.corruptions.applying import changed_frames
from gen1c_mdd.corruptions.base import Corruption, runs
from gen1c_mdd.corruptions.drawing import FAMILIES, SEVERITIES, chosen_cells, draw_corruption
from gen1c_mdd.recordings import Recording, Source, find_recordings, recording_numbers
from gen1c_mdd.recordings.finding import given_paths, rvt_original, source_list
from gen1c_mdd.recordings.writing import folder_written_whole, frames_dataset, write_side_files
from snncore.app.progress import track
from snncore.errors import InputError
from snncore.events import EVENT_SUFFIXES
from snncore.files import AnyPath


@dataclass(frozen=True)
class Written:
    """What `write_corrupted` did.

    Attributes:
        folders: One data set for each family and severity.
        recordings: How many recordings each holds.
        written: The copies that this run made.
        skipped: The copies that an earlier run had made.
    """

    folders: list[Path]
    recordings: int
    written: int
    skipped: int


def write_corrupted(
    data: Source | Sequence[Source],
    out: AnyPath,
    *,
    families: str | Iterable[str] = FAMILIES,
    severities: int | Iterable[int] = SEVERITIES,
    seed: int = 42,
    overwrite: bool = False,
    width: int | None = None,
    height: int | None = None,
    downsample: int = 1,
) -> Written:
    """Write a corrupted copy of `data`, labels included, to each `out/<family>_<severity>`.

    Each recording is read once for all its copies. The same call goes on where a killed one
    stopped. `overwrite` writes the chosen copies again, and removes those of another seed or
    other data. The other arguments are those of `find_recordings`.
    """
    out, data = Path(out), source_list(data)
    cells = {
        output_folder.cell_folder(out, *cell): cell
        for cell in chosen_cells(families, severities, seed)
    }
    output_folder.check_apart(out, given_paths(data))
    recordings = find_recordings(data, width=width, height=height, downsample=downsample)
    output_folder.check_apart(out, _places(recordings))
    jobs = list(zip(recordings, _folders(recordings), recording_numbers(recordings), strict=True))
    sources = {
        "seed": int(seed),
        "recordings": {name: {"number": n, "identity": one.identity()} for one, name, n in jobs},
    }
    written = 0
    with output_folder.claimed(out, sources, list(cells), overwrite) as workplace:
        for recording, name, number in track(jobs, "Corrupting", len(jobs)):
            missing = [cell for cell in cells if not output_folder.is_written(cell / name)]
            if not missing:
                continue
            shape = len(recording), *recording.frame_shape
            copies = {
                cell / name: draw_corruption(*cells[cell], shape, seed=seed, recording=number)
                for cell in missing
            }
            _write_copies(recording, copies, workplace, {"seed": int(seed), "recording": number})
            written += len(copies)
    return Written(list(cells), len(jobs), written, len(jobs) * len(cells) - written)


def _write_copies(
    recording: Recording, copies: Mapping[Path, Corruption], workplace: Path, key: dict[str, int]
) -> None:
    with ExitStack() as stack:
        folders = {
            stack.enter_context(folder_written_whole(folder, workplace)): corruption
            for folder, corruption in copies.items()
        }
        changed = _write_frames(recording, folders)
        for (folder, corruption), flags in zip(folders.items(), changed, strict=True):
            write_side_files(folder, recording)
            fields = {"source": recording.name, **key, **_described(corruption, flags)}
            output_folder.write_record(folder, fields)


def _write_frames(recording: Recording, copies: Mapping[Path, Corruption]) -> NDArray[np.bool_]:
    """Write the frames of all copies in one pass, and return which of them really changed."""
    changed = np.zeros((len(copies), len(recording)), np.bool_)
    damaged = np.empty((1, *recording.frame_shape), np.uint8)
    with ExitStack() as stack:
        datasets = [stack.enter_context(frames_dataset(folder, recording)) for folder in copies]
        for stored in datasets:
            stored.resize(len(recording), axis=0)
        frames = (frame[None] for chunk in recording.chunks() for frame in chunk)
        for at, clean in enumerate(frames):
            # Compressing takes most of the time, so a frame that stays clean is packed only once.
            packed, corner = None, (at, 0, 0, 0)
            for flags, corruption, stored in zip(changed, copies.values(), datasets, strict=True):
                if corruption.frames[at]:
                    flags[at] = changed_frames(clean, corruption.apply(clean, at, damaged))[0]
                if flags[at]:
                    stored[at : at + 1] = damaged
                elif packed is None:
                    stored[at : at + 1] = clean
                    filters, packed = stored.id.read_direct_chunk(corner)
                else:
                    stored.id.write_direct_chunk(corner, packed, filters)
    return changed


def _described(corruption: Corruption, changed: NDArray[np.bool_]) -> dict[str, Any]:
    return {
        "family": corruption.family,
        "severity": corruption.severity,
        "shape": corruption.shape,
        "changed_share": float(changed.mean()),
        "changed_frames": runs(changed),
        "touched_frames": runs(corruption.frames),
        "touched_regions": corruption.regions.tolist(),
        "parameters": corruption.parameters,
    }


def _places(recordings: Sequence[Recording]) -> list[Path]:
    """The files and folders that the recordings are read from."""
    originals = filter(None, map(rvt_original, recordings))
    return [one.path for one in recordings if one.path] + [one.folder for one in originals]


def _folders(recordings: Sequence[Recording]) -> list[str]:
    """A relative folder for each recording: its name, without a file's suffix if that will do."""
    names = [_as_path(recording.name) for recording in recordings]
    stems = [n.with_suffix("") if n.suffix.lower() in EVENT_SUFFIXES else n for n in names]
    for choice in (stems, names):
        folded = {PurePosixPath(str(name).casefold()) for name in choice}
        if len(folded) == len(choice) and not any(folded & set(name.parents) for name in folded):
            return list(map(str, choice))
    raise InputError(
        "two recordings would share a folder, as their names are too alike; rename one"
    )


def _as_path(name: str) -> PurePosixPath:
    """A name as a path that every system accepts, and that cannot climb out of its folder."""
    parts = (re.sub(r'^\.|[. ]$|[<>:"\\|?*\x00-\x1f]', "_", part) for part in name.split("/"))
    return PurePosixPath(*(part or "_" for part in parts))
