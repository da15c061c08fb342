import numpy as np
import pytest

from snncore.events import Events


@pytest.fixture
def rows():
    """Turns events into a list of (t, x, y, p), which reads well in an assertion."""
    return lambda e: list(zip(e.t.tolist(), e.x.tolist(), e.y.tolist(), e.p.tolist(), strict=True))


@pytest.fixture
def saved(tmp_path):
    """Writes bytes or text to a file of the given name."""

    def save(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.fixture(scope="session")
def long_events():
    """Enough events to fill several of the blocks in which a stream is decoded."""
    rng, count = np.random.default_rng(0), 150_000
    t = np.cumsum(rng.integers(0, 40, count))
    x, y, p = (rng.integers(0, size, count) for size in (120, 100, 2))
    return Events(t, x, y, p, 120, 100)
