"""NumPy's `.npz` files."""

from contextlib import ExitStack
from pathlib import Path

import numpy as np

from snncore.events.formats.stream import Block, Stream


def open_npz(path: Path, resources: ExitStack) -> Stream:
    arrays = resources.enter_context(np.load(path))
    size = (int(arrays["width"]), int(arrays["height"])) if "width" in arrays else None
    return Stream(size, lambda count: iter([Block(*(arrays[name] for name in "txyp"))]))
