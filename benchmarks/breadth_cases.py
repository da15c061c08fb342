"""What a case of the breadth benchmark is: a named function from a workplace to a trial."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from breadth_jobs import Call, Trial

SCALES = {"usual": 1, "large": 10}
SEED = 7301  # No setting was chosen on data from this seed.


@dataclass(frozen=True)
class Work:
    """Where the inputs of one size are kept, and how many times the usual size they are."""

    root: Path
    scale: int = 1

    @property
    def usual(self) -> "Work":
        return Work(self.root)

    def kept(self, name: str, write: Callable[[Path], object]) -> Path:
        """A file or folder that `write` makes, unless an earlier run did."""
        path = self.root / f"x{self.scale}" / name
        if not path.exists():
            write(scratch := self.fresh(name))
            path.parent.mkdir(parents=True, exist_ok=True)
            scratch.rename(path)
        return path

    def fresh(self, name: str) -> Path:
        """A path in a folder that is emptied for it."""
        if (folder := self.root / "scratch" / name).exists():
            shutil.rmtree(folder)
        folder.mkdir(parents=True)
        return folder / name


Case = Callable[[Work], Trial]


class Cases(dict[str, tuple[Case, bool]]):
    """By name, each case and whether its input has a large size. A command's name starts one."""

    def add(self, name: str, grows: bool = True) -> Callable[[Case], Case]:
        return lambda case: self.setdefault(name, (case, grows))[0]


def reading_bytes(*places: Path) -> Call:
    def read() -> None:
        for place in places:
            for path in [place] if place.is_file() else place.rglob("*.*"):
                path.read_bytes()

    return Call(read, "reading the bytes")
