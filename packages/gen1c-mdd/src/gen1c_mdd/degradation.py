"""How far a task's own metric falls under each corruption (the paper's Fig. 3)."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, SupportsFloat

from gen1c_mdd.corruptions import FAMILIES, SEVERITIES, corrupted
from gen1c_mdd.corruptions.drawing import chosen_cells
from gen1c_mdd.plot_style import FAMILY_COLOURS, FAMILY_MARKERS, FAMILY_NAMES
from gen1c_mdd.recordings import Recording, Source, find_recordings, recording_numbers
from snncore.app.json_files import JsonFormat
from snncore.app.progress import track
from snncore.errors import InputError
from snncore.files import AnyPath, written_whole

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Metric = Callable[[list[Recording]], SupportsFloat]
_FORMAT = JsonFormat(version=1)


@dataclass(frozen=True)
class Degradation:
    """A metric on clean recordings, and in `table[family][severity]` on corrupted ones."""

    metric: str
    clean: float
    table: dict[str, dict[int, float]]
    seed: int
    recordings: list[str]

    def figure(self) -> "Figure":
        """One line for each family against severity, starting from the clean value."""
        from matplotlib.figure import Figure

        figure = Figure((7, 3.8), layout="constrained")
        axes = figure.subplots()
        axes.axhline(self.clean, color="#999999", linestyle=":", linewidth=1)
        for family, values in self.table.items():
            axes.plot(
                [0, *values],
                [self.clean, *values.values()],
                color=FAMILY_COLOURS[family],
                marker=FAMILY_MARKERS[family],
                markevery=slice(1, None),
                label=FAMILY_NAMES[family],
            )
        axes.plot(0, self.clean, "o", color="black")
        severities = sorted({severity for values in self.table.values() for severity in values})
        axes.set_xticks([0, *severities], ["Clean", *map(str, severities)])
        axes.set_xlabel("Severity")
        axes.set_ylabel(self.metric, parse_math=False)
        axes.spines[["top", "right"]].set_visible(False)
        figure.legend(loc="outside right center", frameon=False)
        return figure

    def save(self, folder: AnyPath, *, overwrite: bool = False) -> None:
        """Write `degradation.json` and `degradation.png`. A value that is not finite is null."""
        numbers, picture = (Path(folder, f"degradation.{kind}") for kind in ("json", "png"))
        for path in (numbers, picture):
            if path.exists() and not overwrite:
                raise InputError(f"{path}: already exists; overwrite it, or choose another folder")
        numbers.parent.mkdir(parents=True, exist_ok=True)
        table = {
            family: {str(severity): _finite(value) for severity, value in values.items()}
            for family, values in self.table.items()
        }
        _FORMAT.write(numbers, {**vars(self), "clean": _finite(self.clean), "table": table})
        with written_whole(picture) as scratch:
            self.figure().savefig(scratch, dpi=150)


def sweep(
    metric: Metric,
    data: Source | Sequence[Source],
    *,
    families: str | Iterable[str] = FAMILIES,
    severities: int | Iterable[int] = SEVERITIES,
    seed: int = 42,
    name: str = "Metric",
    width: int | None = None,
    height: int | None = None,
    downsample: int = 1,
) -> Degradation:
    """Call `metric` on the clean recordings, and on each corrupted version of them.

    Every call gets the recordings in the same order and under the same names, by which it can
    find their labels. Frames are corrupted as they are read, and equal those that
    `write_corrupted` writes. `name` labels the plot's axis. The other arguments are those of
    `find_recordings`.
    """
    if not callable(metric):
        raise InputError("the metric cannot be called; give a function first, and then the data")
    cells = chosen_cells(families, severities, seed)
    recordings = find_recordings(data, width=width, height=height, downsample=downsample)
    numbered = list(zip(recordings, recording_numbers(recordings), strict=True))
    clean = _measured(metric, list(recordings))
    table: dict[str, dict[int, float]] = {}
    for family, severity in track(cells, "Sweeping", len(cells)):
        damaged = [corrupted(one, family, severity, seed, number) for one, number in numbered]
        table.setdefault(family, {})[severity] = _measured(metric, list(damaged))
    return Degradation(name, clean, table, int(seed), [one.name for one in recordings])


def _measured(metric: Metric, recordings: list[Recording]) -> float:
    value = metric(recordings)
    try:
        return float(value)
    except (TypeError, ValueError, RuntimeError):
        raise InputError(
            f"the metric returned a {type(value).__name__}; return one number for all recordings"
        ) from None


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None
