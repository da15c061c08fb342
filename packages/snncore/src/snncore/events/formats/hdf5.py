"""HDF5 files, which include MATLAB's version 7.3."""

from io import BufferedReader
from typing import Any

import numpy as np

from snncore.events.formats.arrays import Array, stream_of
from snncore.events.formats.stream import Stream, extra, library_errors


def hdf5_file(name: str) -> Any:
    h5py = extra("h5py", "hdf5plugin")  # for Blosc and the other filters that event data sets use
    with library_errors():
        return h5py.File(name, "r")


def open_hdf5(file: BufferedReader) -> Stream:
    arrays: dict[str, Array] = {}

    def collect(key: str, node: Any) -> None:
        if getattr(node, "shape", None) is not None and not key.startswith("#"):
            arrays[key] = node
        for name in node.attrs:
            if name.lower() in ("width", "height"):
                arrays[f"{key}/{name}"] = np.asarray(node.attrs[name])

    root = hdf5_file(file.name)
    try:
        with library_errors():
            collect("", root)
            root.visititems(collect)
        return stream_of(arrays)._replace(close=root.close)
    except BaseException:
        root.close()
        raise
