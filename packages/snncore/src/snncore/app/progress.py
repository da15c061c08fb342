"""Progress and notes, on standard error. Set `console.quiet = True` to silence them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

import rich.progress
from rich.console import Console

from snncore.app.text import printable
from snncore.launch import this_launch

Item = TypeVar("Item")

console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
console.quiet = this_launch().rank > 0


def say(text: str) -> None:
    console.print(printable(text))


def track(items: Iterable[Item], doing: str, total: int) -> Iterator[Item]:
    """Yield the items under a progress bar, which only a terminal shows."""
    hidden = console.quiet or not console.is_terminal
    yield from rich.progress.track(
        items, doing, total, console=console, transient=True, disable=hidden
    )


def some_of(names: Sequence[object], shown: int = 3) -> str:
    """The first few names, and how many more there are."""
    more = f" and {len(names) - shown} more" if len(names) > shown else ""
    return ", ".join(map(str, names[:shown])) + more
