"""Telling a last row of totals from a node or an edge."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from snncore.errors import InputError
from snncore.totals import is_summary_word, summary_row
from ssel_gnn.graphs.text.numbers import is_number


def check_last_edge(path: Path, ends: NDArray[np.int32], ids: list[str]) -> None:
    """A total is a word and a number, and that word is in no other edge."""
    first, second = ends[:, -1]
    if is_summary_word(ids[first]) and is_number(ids[second]) and np.sum(ends == first) == 1:
        raise InputError(f"{path}: {summary_row(ids[first], 'node')}")


def check_last_node(path: Path, last: int, ends: NDArray[np.int32], ids: list[str]) -> None:
    if is_summary_word(ids[last]) and last not in ends:
        raise InputError(f"{path}: {summary_row(ids[last], 'node')}")
