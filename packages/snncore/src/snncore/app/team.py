"""The processes that share one job: this one alone, or the ranks that torchrun started.

Every rank must call the same methods in the same order, apart from `share` and `check`.
"""

import functools
import hashlib
import json
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import Tensor

from snncore.errors import InputError
from snncore.launch import Launch, this_launch

Item = TypeVar("Item")


class Team:
    """A process alone. `Ranks` replaces the methods that talk to others."""

    def __init__(self, launch: Launch) -> None:
        self.by_torchrun, self.rank, self.size = launch.by_torchrun, launch.rank, launch.size
        self.leads = launch.rank == 0

    def gather(self, value: Item) -> list[Item]:
        """Each rank's plain JSON data."""
        return [value]

    def gather_tensors(self, tensors: Mapping[str, Tensor]) -> list[Mapping[str, Tensor]]:
        """Each rank's tensors. Those that travel arrive on the CPU."""
        return [tensors]

    def connect(self, device: torch.device) -> str:
        """Prepare `add_up` for this rank's device, and name the back end that it will use."""
        return "none"

    def add_up(self, tensor: Tensor) -> None:
        """Replace the tensor by its sum over the ranks, which is the same on all to the bit."""

    def wait(self) -> None:
        """Return once every rank is here."""

    def check(self) -> None:
        """Raise the mistake that has stopped another rank, if any has."""

    def in_turn(self, items: Sequence[Item]) -> Iterator[Item]:
        """Each item goes to one rank, the next that is free. The loop ends when all are done."""
        return iter(items)

    def together(self) -> AbstractContextManager[None]:
        """A block that all ranks leave at once. A user's mistake on one is raised on all."""
        return nullcontext()

    def lead(self, work: Callable[[], Item]) -> Item:
        """Do the work on rank 0, however long it takes, and give all ranks its plain JSON data."""
        results: list[Any] = self.gather(work() if self.leads else None)
        result: Item = results[0]
        return result

    def share(self, count: int, step: int = 1) -> slice:
        """This rank's run of `count` things, which are cut only at multiples of `step`."""
        pieces = -(-count // step)
        start, stop = (-(-pieces * rank // self.size) * step for rank in (self.rank, self.rank + 1))
        return slice(min(start, count), min(stop, count))

    def concatenate(self, parts: Sequence[Tensor]) -> Tensor:
        """All ranks' parts in order. Some ranks may have none."""
        gathered = self.gather_tensors({"rows": torch.cat(list(parts))} if parts else {})
        return torch.cat([each["rows"] for each in gathered if each])

    def require_same(self, fields: Mapping[str, object]) -> None:
        if self.size == 1:
            return
        first, *others = self.gather({name: _digest(value) for name, value in fields.items()})
        for rank, other in enumerate(others, 1):
            if names := [name for name in first if other.get(name) != first[name]]:
                raise InputError(
                    f"rank {rank} differs from rank 0 in its {' and '.join(names)}; give every "
                    "rank the same command, and the same shared files at the same paths"
                )

    @contextmanager
    def writing(
        self, folder: Path, lock: Callable[[], AbstractContextManager[object]]
    ) -> Iterator[None]:
        """Rank 0 holds the folder's lock until all ranks have left the block."""
        with lock() if self.leads else nullcontext(), self.together():
            if self.size > 1:
                self._require_shared(folder)
            yield

    def require_seen(self, path: Path) -> None:
        """Refuse to go on if a file that rank 0 has written is not there for this rank."""
        if not path.exists():
            raise InputError(
                f"{path.parent}: rank {self.rank} does not see what rank 0 wrote there; "
                "choose a folder on a file system that all the machines share"
            )

    def _require_shared(self, folder: Path) -> None:
        probe = folder / self.lead(lambda: f".{uuid.uuid4().hex}.probe")
        try:
            self.lead(probe.touch)
            self.require_seen(probe)
            self.wait()
        finally:
            if self.leads:
                probe.unlink(missing_ok=True)


ALONE = Team(Launch())


@functools.cache
def whole_team() -> Team:
    """Under torchrun, the first call waits for the other ranks to make theirs."""
    if not (launch := this_launch()).by_torchrun:
        return ALONE
    from snncore.app.ranks import Ranks

    return Ranks(launch)


@contextmanager
def on_all_ranks() -> Iterator[None]:
    """Decorates a function that every rank calls; see `Team.together`."""
    with whole_team().together():
        yield


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()
