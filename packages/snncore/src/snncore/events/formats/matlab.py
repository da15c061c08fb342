"""MATLAB's `.mat` files."""

from io import BufferedReader

import numpy as np

from snncore.events.formats.arrays import stream_of
from snncore.events.formats.hdf5 import open_hdf5
from snncore.events.formats.matlab5 import numeric_arrays
from snncore.events.formats.stream import Stream, extra, library_errors


def open_mat(file: BufferedReader) -> Stream:
    matlab = extra("scipy.io.matlab")
    with library_errors():
        match matlab.matfile_version(file)[0]:
            case 0:  # saved with -v4
                variables = matlab.loadmat(file).items()
                arrays = {k: v.squeeze() for k, v in variables if isinstance(v, np.ndarray)}
            case 1:
                file.seek(0)
                arrays = dict(numeric_arrays(file.read()))
            case _:  # saved with -v7.3
                return open_hdf5(file)
    return stream_of(arrays)
