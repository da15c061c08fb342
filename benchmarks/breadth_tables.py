"""The breadth benchmark's results: a row's cells, the ranking, and the JSON file."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from breadth_jobs import Cost
from harness import duration, print_table
from snncore.files import written_whole

HEADER = ["Case", "Size", "Input", "Time", "CPU", "Peak", "Yardstick", "Its time", "Ratio", "Lost"]


@dataclass(frozen=True)
class Row:
    case: str
    size: str
    input: str
    ours: Cost
    yardstick: str
    theirs: Cost

    def gap(self, clock: str) -> tuple[float, float]:
        """The seconds lost and the ratio, by "wall_s" or by "cpu_s"."""
        ours, theirs = getattr(self.ours, clock), getattr(self.theirs, clock)
        return ours - theirs, ours / theirs

    def cells(self) -> list[str]:
        ours = duration(self.ours.wall_s), duration(self.ours.cpu_s), _peak(self)
        theirs = self.yardstick, duration(self.theirs.wall_s)
        return [self.case, self.size, self.input, *ours, *theirs, *_gap_cells(self, "wall_s")]


class Results(dict[tuple[str, str], Row]):
    """The rows in a JSON file. A new row takes the place of the same case and size."""

    def __init__(self, path: Path) -> None:
        self.path = path
        for fields in json.loads(path.read_text()) if path.exists() else []:
            row = Row(**fields | {side: Cost(**fields[side]) for side in ("ours", "theirs")})
            self[row.case, row.size] = row

    def record(self, row: Row) -> None:
        self[row.case, row.size] = row
        rows = [
            vars(each) | {"ours": each.ours._asdict(), "theirs": each.theirs._asdict()}
            for each in self.values()
        ]
        with written_whole(self.path) as scratch:
            scratch.write_text(json.dumps(rows, indent=1))

    def print_ranking(self, clock: str) -> None:
        print_table(
            f"All rows of {self.path}, by {'CPU ' * (clock == 'cpu_s')}seconds lost. Growth is "
            "from the usual input to one ten times as large",
            ["Case", "Size", "Time", "Ratio", "Lost", "Peak", "Time's growth", "Peak's growth"],
            self._ranked(clock),
        )

    def _ranked(self, clock: str) -> Iterable[list[str]]:
        for row in sorted(self.values(), key=lambda row: row.gap(clock), reverse=True):
            seconds, growth = getattr(row.ours, clock), ["", ""]
            if row.size == "large" and (usual := self.get((row.case, "usual"))):
                more_mb = row.ours.peak_mb - usual.ours.peak_mb
                growth = [f"{seconds / getattr(usual.ours, clock):.1f}×", f"{more_mb:+,.0f} MB"]
            gap = _gap_cells(row, clock)
            yield [row.case, row.size, duration(seconds), *gap, _peak(row), *growth]


def _gap_cells(row: Row, clock: str) -> list[str]:
    lost_s, ratio = row.gap(clock)
    return [f"{ratio:.2f}×", duration(lost_s) if lost_s > 0 else "none"]


def _peak(row: Row) -> str:
    return f"{row.ours.peak_mb:,.0f} MB"
