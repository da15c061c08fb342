"""A sample's path, read one folder at a time."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from morphsnn.data.names import names_a_source, part_named
from morphsnn.data.samples import Part, Sample


@dataclass(slots=True)
class Route:
    """What a sample's folders have said so far.

    Attributes:
        here: The last folder that was read.
        ahead: The folders between `here` and the file.
        part_is_final: Whether the part's folder stood beside others, and so is no mere wrapper
            such as "training_data".
        sources: The folders passed that may name the subject.
    """

    sample: Sample
    here: Path
    ahead: tuple[str, ...]
    label: str
    part: Part | None = None
    part_is_final: bool = False
    sources: tuple[str, ...] = ()

    def advance(self, *, may_name_subject: bool = False) -> None:
        name, self.ahead = self.ahead[0], self.ahead[1:]
        self.here = _inside(self.here, name)
        if may_name_subject:
            self.sources += (name,)

    @property
    def inner_class(self) -> str | None:
        """The first folder below the next one that could be a class."""
        return next(filter(_could_be_class, self.ahead[1:]), None)


Siblings = dict[str, list[Route]]


def by_next_folder(routes: Iterable[Route]) -> Siblings:
    siblings = defaultdict(list)
    for route in routes:
        if route.ahead:
            siblings[route.ahead[0]].append(route)
    return dict(siblings)


def by_parent(routes: Iterable[Route]) -> dict[Path, Siblings]:
    parents = defaultdict(list)
    for route in routes:
        if route.ahead:
            parents[route.here].append(route)
    return {parent: by_next_folder(inside) for parent, inside in parents.items()}


@lru_cache(maxsize=4096)
def _inside(folder: Path, name: str) -> Path:
    """One object for all the routes through a folder, which may be a million."""
    return folder / name


@lru_cache(maxsize=4096)
def _could_be_class(name: str) -> bool:
    return not (part_named(name) or names_a_source(name))
