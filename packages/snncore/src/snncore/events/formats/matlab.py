"""MATLAB's `.mat` files."""

from collections.abc import Iterator, Mapping
from io import BufferedReader
from typing import Any

import numpy as np

from snncore.events.formats.arrays import Array, stream_of
from snncore.events.formats.hdf5 import open_hdf5
from snncore.events.formats.stream import Stream, extra, library_errors


def open_mat(file: BufferedReader) -> Stream:
    matlab = extra("scipy.io.matlab")
    with library_errors():
        if matlab.matfile_version(file)[0] == 2:  # saved with -v7.3
            return open_hdf5(file)
        variables = matlab.loadmat(file, simplify_cells=True)
    return stream_of(dict(_arrays(variables, "")))


def _arrays(variables: Mapping[str, Any], group: str) -> Iterator[tuple[str, Array]]:
    """The numeric variables, with each struct as a group."""
    for name, value in variables.items():
        if isinstance(value, dict):
            yield from _arrays(value, f"{group}{name}/")
        elif isinstance(value, np.ndarray | int | float) and np.asarray(value).dtype.kind in "biuf":
            yield group + name, np.asarray(value)
