"""The files of a training run, and the rule that one run never replaces another's."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from torch import Tensor

from morphsnn.framing import AnyFraming
from morphsnn.model import ModelConfig
from morphsnn.setting_fields import SettingFields
from morphsnn.settings import Settings
from snncore.app.json_files import JsonFormat
from snncore.app.locking import sole_writer
from snncore.errors import InputError
from snncore.saved import SavedFormat


class _Origin(TypedDict):
    settings: SettingFields
    data: str
    start: NotRequired[str | None]


class _DetectorFields(TypedDict):
    name: str
    false_alarm_rate: float


class _ModelFields(TypedDict):
    model: ModelConfig
    classes: list[str]
    framing: AnyFraming
    detector: NotRequired[_DetectorFields]
    trained_with: _Origin | None


class _CheckpointFields(TypedDict):
    trained_with: _Origin
    history: list[dict[str, float | None]]


MODEL_FILE = "model.safetensors"
MODEL_FORMAT = SavedFormat("morphsnn classifier", version=2, fields=_ModelFields)
CHECKPOINT_FORMAT = SavedFormat("morphsnn checkpoint", version=1, fields=_CheckpointFields)
RUN_JSON = JsonFormat(version=1)
ELSEWHERE = "choose another --out, or replace it with --overwrite"


@dataclass(frozen=True)
class RunFolder:
    """The checkpoint is written first and removed last, so it marks a run as unfinished."""

    path: Path

    @property
    def model(self) -> Path:
        return self.path / MODEL_FILE

    @property
    def checkpoint(self) -> Path:
        return self.path / "checkpoint.safetensors"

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
        with sole_writer(self.path, self.path / ".lock"):
            self._remove_half_written()
            try:
                yield
            finally:
                if not self.checkpoint.exists():
                    shutil.rmtree(self.cache, ignore_errors=True)

    def require_own(self, trained_with: Mapping[str, Any]) -> None:
        """Refuse a folder that holds anything but this same run, finished or not."""
        found = self._origins()
        taken = [path.name for path in self.outputs if path.exists()]
        if taken and not (found and all(found)):
            raise InputError(f"{self.path}: already holds a {taken[0]}; {ELSEWHERE}")
        for earlier in filter(None, found):
            if change := _change(earlier, trained_with):
                raise InputError(f"{self.path}: holds a run {change}; {ELSEWHERE}")

    def holds(self, trained_with: Mapping[str, Any] | None) -> bool:
        """Whether the model or checkpoint here came of the same settings and data."""
        try:
            found = self._origins()
        except InputError:
            return False
        return bool(found) and all(
            earlier and trained_with and not _change(earlier, trained_with) for earlier in found
        )

    def trained_digests(self, trained_with: Mapping[str, Any] | None) -> set[str]:
        """Of the files that this run learnt from; none if its split is not here."""
        if not (self.split.is_file() and self.holds(trained_with)):
            return set()
        return RUN_JSON.read(
            self.split,
            lambda split: {row["digest"] for row in split["samples"] if row["part"] == "train"},
        )

    def can_resume(self, trained_with: Mapping[str, Any], weights: Mapping[str, Tensor]) -> bool:
        """Whether this same run is unfinished here, in a network with weights of these shapes."""
        if not (self.checkpoint.exists() and self.holds(trained_with)):
            return False
        saved = CHECKPOINT_FORMAT.read(self.checkpoint).tensors
        shapes = {name: each.shape for name, each in saved.items() if name.startswith("model.")}
        return shapes == {f"model.{name}": each.shape for name, each in weights.items()}

    def clear(self) -> None:
        for path in self.outputs:
            path.unlink(missing_ok=True)

    def _origins(self) -> list[Any]:
        return [
            saved_format.read(path).metadata.get("trained_with")
            for saved_format, path in (
                (MODEL_FORMAT, self.model),
                (CHECKPOINT_FORMAT, self.checkpoint),
            )
            if path.exists()
        ]

    def _remove_half_written(self) -> None:
        for path in self.outputs:
            for scratch in self.path.glob(f".????????.{path.name}"):
                scratch.unlink()
        for scratch in self.cache.glob(".*"):
            scratch.unlink()


def check_target(run: Path, overwrite: bool) -> bool:
    """Whether saving as `run` replaces anything, which is an error without `overwrite`."""
    path = model_file(run)
    folder = RunFolder(path.parent)
    marks = [path, folder.checkpoint] if path == folder.model else [path]
    taken = [mark for mark in marks if mark.exists()]
    if taken and not overwrite:
        raise InputError(
            f"{taken[0]}: already exists; save somewhere else, or replace it with --overwrite"
        )
    return bool(taken)


def model_file(run: Path) -> Path:
    is_file = run.is_file() or (run.suffix.lower() == ".safetensors" and not run.is_dir())
    return run if is_file else run / MODEL_FILE


def changed_setting(earlier: Mapping[str, Any], now: Mapping[str, Any]) -> str | None:
    """The first setting that differs, in words. One that `earlier` lacks had its default."""
    before = Settings().model_dump() | dict(earlier)
    for key, value in now.items():
        if (was := before.get(key)) != value:
            was, value = ("automatic" if each is None else each for each in (was, value))
            return f"whose {key} is {was}, not {value}"
    return None


def _change(earlier: Mapping[str, Any], now: Mapping[str, Any]) -> str | None:
    if earlier.get("start") != now.get("start"):
        return "that started from other weights"
    if change := changed_setting(earlier["settings"], now["settings"]):
        return change
    other_data = "data" in now and earlier["data"] != now["data"]
    return "made from other recordings" if other_data else None
