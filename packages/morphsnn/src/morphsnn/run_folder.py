"""The files of a training run, and the rule that one run never replaces another's."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock

from morphsnn import classifier
from morphsnn.settings import Settings
from snncore.errors import InputError
from snncore.files import written_whole
from snncore.saved import SavedFormat

CHECKPOINT_FORMAT = SavedFormat("morphsnn checkpoint", version=1)
JSON_VERSION = 1
ELSEWHERE = "choose another --out, or replace it with --overwrite"


@dataclass(frozen=True)
class RunFolder:
    """The checkpoint is written first and removed last, so it marks a run as unfinished."""

    path: Path

    @property
    def model(self) -> Path:
        return self.path / classifier.MODEL_FILE

    @property
    def checkpoint(self) -> Path:
        return self.path / classifier.CHECKPOINT_FILE

    @property
    def split(self) -> Path:
        return self.path / "split.json"

    @property
    def report(self) -> Path:
        return self.path / "report.json"

    @property
    def cache(self) -> Path:
        return self.path / ".morphsnn-cache"

    @property
    def outputs(self) -> tuple[Path, ...]:
        return self.model, self.report, self.split, self.checkpoint

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other processes out. The system frees the lock of one that is killed."""
        if self.path.is_file():
            raise InputError(f"{self.path}: is a file; give --out a folder")
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(self.path / ".lock").acquire(blocking=False)
        except filelock.Timeout:
            raise InputError(
                f"{self.path}: another process is training here; wait, or choose another --out"
            ) from None
        with lock:
            self._remove_half_written()
            try:
                yield
            finally:
                if not self.checkpoint.exists():
                    shutil.rmtree(self.cache, ignore_errors=True)

    def require_own(self, trained_with: Mapping[str, Any]) -> None:
        """Refuse a folder that holds anything but this same run, finished or not."""
        found = [
            saved_format.read(path).metadata.get("trained_with")
            for saved_format, path in (
                (classifier.FORMAT, self.model),
                (CHECKPOINT_FORMAT, self.checkpoint),
            )
            if path.exists()
        ]
        taken = [path.name for path in self.outputs if path.exists()]
        if taken and not (found and all(found)):
            raise InputError(f"{self.path}: already holds a {taken[0]}; {ELSEWHERE}")
        for earlier in filter(None, found):
            if change := _change(earlier, trained_with):
                raise InputError(f"{self.path}: holds a run {change}; {ELSEWHERE}")

    def clear(self) -> None:
        for path in self.outputs:
            path.unlink(missing_ok=True)

    def _remove_half_written(self) -> None:
        for path in self.outputs:
            for scratch in self.path.glob(f".????????.{path.name}"):
                scratch.unlink()
        for scratch in self.cache.glob(".*"):
            scratch.unlink()


def _change(earlier: Mapping[str, Any], now: Mapping[str, Any]) -> str | None:
    for key, value in now["settings"].items():
        # A setting that is newer than the run had its default.
        was = earlier["settings"].get(key, Settings.model_fields[key].default)
        if was != value:
            was, value = ("automatic" if each is None else each for each in (was, value))
            return f"whose {key} is {was}, not {value}"
    return "made from other recordings" if earlier["data"] != now["data"] else None


def write_json(path: Path, fields: Mapping[str, Any]) -> None:
    with written_whole(path) as scratch:
        scratch.write_text(json.dumps({"version": JSON_VERSION, **fields}, indent=1), "ascii")


def read_json(path: Path) -> dict[str, Any]:
    with suppress(ValueError, KeyError, TypeError):
        fields: dict[str, Any] = json.loads(path.read_bytes())
        if fields["version"] <= JSON_VERSION:
            return fields
    raise InputError(f"{path}: is damaged, or from a newer release; restore it, or upgrade")
