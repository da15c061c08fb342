"""A spreadsheet's last row of totals, which would pass for a node or an edge."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from snncore.errors import InputError
from ssel_gnn.graphs.text.headings import plain
from ssel_gnn.graphs.text.numbers import is_number

_SUMMARIES = {"total", "totals", "grandtotal", "subtotal", "sum", "count", "average", "mean"}


def check_last_edge(path: Path, ends: NDArray[np.int32], ids: list[str]) -> None:
    """A total is a word and a number, and that word is in no other edge."""
    first, second = ends[:, -1]
    if plain(ids[first]) in _SUMMARIES and is_number(ids[second]) and np.sum(ends == first) == 1:
        raise _refusal(path, ids[first])


def check_last_node(path: Path, last: int, ends: NDArray[np.int32], ids: list[str]) -> None:
    if plain(ids[last]) in _SUMMARIES and last not in ends:
        raise _refusal(path, ids[last])


def _refusal(path: Path, word: str) -> InputError:
    return InputError(
        f"{path}: its last row, {word!r}, looks like a summary of the others; "
        "remove it, or move it up if it is a node"
    )
