"""What a sweep found, and its file."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from snncore.app.json_files import JsonFormat
from snncore.errors import InputError
from snncore.json_types import check_types

SWEEP_FILE = "sweep.json"
SWEEP_JSON = JsonFormat(version=1)
SYMBOLS = {
    "nodes": "N",
    "diffusion_steps": "M",
    "top_k": "k",
    "trace_decay": "λ",
    "graph_momentum": "β",
}


@dataclass(frozen=True)
class Trial:
    """One run, with one setting changed or none, and its best epoch on the validation part."""

    setting: str | None
    value: float | None
    seed: int
    accuracy: float
    loss: float
    samples: int


@dataclass(frozen=True)
class Point:
    """The trials of one value, one for each seed. The unchanged runs are a point of each curve."""

    value: float
    is_base: bool
    trials: list[Trial]

    @property
    def accuracy(self) -> float:
        return sum(trial.accuracy for trial in self.trials) / len(self.trials)

    @property
    def loss(self) -> float:
        return sum(trial.loss for trial in self.trials) / len(self.trials)


@dataclass(frozen=True)
class Sweep:
    """The trials so far.

    Attributes:
        settings: What all trials start from, but for the seed.
        data: A digest of the samples, with their labels and parts.
        base: The unchanged values. `nodes` is the mean if the stages differ.
    """

    settings: dict[str, Any]
    data: str
    base: dict[str, float]
    trials: list[Trial]

    def curves(self) -> dict[str, list[Point]]:
        """For each setting that was varied, its points by rising value."""
        unchanged = [trial for trial in self.trials if trial.setting is None]
        curves = {}
        for name, base in self.base.items():
            by_value: dict[float, list[Trial]] = {}
            for trial in self.trials:
                if trial.setting == name and trial.value is not None:
                    by_value.setdefault(trial.value, []).append(trial)
            if by_value:
                points = [Point(value, False, trials) for value, trials in by_value.items()]
                points += [Point(base, True, unchanged)] if unchanged else []
                curves[name] = sorted(points, key=lambda point: point.value)
        return curves

    def rows(self) -> list[list[str]]:
        """The curves as a table, whose first row is its header."""
        return [["Setting", "Value", "Seeds", "Validation accuracy", "Validation loss"]] + [
            [
                f"{name} ({SYMBOLS[name]})",
                f"{'unchanged: ' * point.is_base}{point.value:g}",
                str(len(point.trials)),
                f"{point.accuracy:.1%}",
                f"{point.loss:.3f}",
            ]
            for name, points in self.curves().items()
            for point in points
        ]

    def to_dict(self) -> dict[str, Any]:
        """The fields of sweep.json."""
        return asdict(self)

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Self:
        """Undo `to_dict`."""
        check_types(fields, cls, "the sweep")
        base = {name: fields["base"][name] for name in SYMBOLS}
        trials = [Trial(**trial) for trial in fields["trials"]]
        return cls(fields["settings"], fields["data"], base, trials)


def read_sweep(folder: Path) -> Sweep:
    path = folder if folder.is_file() else folder / SWEEP_FILE
    if not path.is_file():
        raise InputError(f"{folder}: holds no {SWEEP_FILE}; give the --out of morphsnn sweep")
    return SWEEP_JSON.read(path, Sweep.from_dict)
