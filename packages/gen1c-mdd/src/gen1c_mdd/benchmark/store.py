"""The output folder: whose it is, and the finished units of work that a later run picks up."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from snncore.app.json_files import JsonFormat
from snncore.app.locking import sole_writer
from snncore.app.team import ALONE, Team
from snncore.errors import InputError
from snncore.files import discard_half_written
from snncore.saved import Saved, SavedFormat

Arrays = dict[str, NDArray[Any]]

UNIT_FORMAT = SavedFormat("gen1c benchmark unit", version=1)
SETTINGS_FORMAT = JsonFormat(version=1)
UNIT_SUFFIX = ".unit.safetensors"


class Store:
    """Rank 0 of the team claims the folder, and every rank writes the units that it computes."""

    def __init__(self, folder: Path, team: Team = ALONE) -> None:
        self.folder, self._team = folder, team
        self.units = folder / "units"
        self.settings = self.units / "benchmark.json"
        self.json = folder / "report.json"
        self.page = folder / "report.html"

    @contextmanager
    def claimed(self, settings: Mapping[str, Any], overwrite: bool) -> Iterator[None]:
        """Keep other runs out, and make sure that what is here was made with these settings."""
        self._team.require_same(settings)
        with self._team.writing(self.units, lambda: sole_writer(self.folder, self.units / ".lock")):
            self._team.lead(lambda: self._claim(settings, overwrite))
            yield

    def has(self, name: str) -> bool:
        return self._path(name).exists()

    def unit(self, name: str, compute: Callable[[], Arrays]) -> Arrays:
        """The stored unit, which is first computed and written if it is missing."""
        if not self.has(name):
            self._team.check()
            tensors = {key: torch.from_numpy(np.array(each)) for key, each in compute().items()}
            UNIT_FORMAT.write(self._path(name), tensors, {})
        return {key: each.numpy() for key, each in self._read(name).tensors.items()}

    def fields(self, name: str, compute: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        """As `unit`, for plain JSON data."""
        if not self.has(name):
            self._team.check()
            UNIT_FORMAT.write(self._path(name), {}, compute())
        return self._read(name).metadata

    def discard(self, pattern: str) -> None:
        for path in self.units.glob(pattern + UNIT_SUFFIX):
            path.unlink()

    def _claim(self, settings: Mapping[str, Any], overwrite: bool) -> None:
        self.discard(".*")  # What a kill left half written.
        for whole in self.settings, self.json, self.page:
            discard_half_written(whole)
        if overwrite:
            self.discard("*")
            self.json.unlink(missing_ok=True)
            self.page.unlink(missing_ok=True)
        if self.json.exists() or self.page.exists() or any(self.units.glob(f"*{UNIT_SUFFIX}")):
            self._check(settings)
        else:
            SETTINGS_FORMAT.write(self.settings, settings)

    def _path(self, name: str) -> Path:
        return self.units / (name + UNIT_SUFFIX)

    def _read(self, name: str) -> Saved:
        try:
            return UNIT_FORMAT.read(self._path(name))
        except InputError as error:
            raise InputError(
                f"{self._path(name)}: is damaged, or from a newer release; delete it, and run again"
            ) from error

    def _check(self, settings: Mapping[str, Any]) -> None:
        cure = "choose another --out, or pass --overwrite to replace it"
        if not self.settings.is_file():
            raise InputError(f"{self.folder}: holds a report that cannot be resumed; {cure}")
        stored = SETTINGS_FORMAT.read(self.settings, dict)
        if changed := [name for name, value in settings.items() if stored.get(name) != value]:
            raise InputError(
                f"{self.folder}: holds a run that differs in its {' and '.join(changed)}; {cure}"
            )
