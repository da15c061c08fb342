"""Seeded damage to small valid files: each reader gives a sound result or an InputError."""

import io
import pickle
import re
import struct
import subprocess
import sys
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest

from snncore.errors import InputError

CASES = 150
SPARE_BYTES = 2**30
EXTREMES = [0, 0xFF, 0xFFFF, 2**24, 2**31 - 1, 2**32 - 1]
NUMERALS = [b"0", b"-1", b"99999999999", b"9" * 5000]


def mutated(content, rng):
    content = bytearray(content)
    at = rng.integers(len(content))
    match rng.integers(6):
        case 0 | 1:
            content[at] = rng.integers(256)
        case 2:
            content[at : at + 4] = struct.pack("<I", rng.choice(EXTREMES))
        case 3:
            del content[at : at + rng.choice([1, 8, len(content)])]
        case 4:
            content[at:at] = rng.bytes(8)
        case _:
            numeral = NUMERALS[rng.integers(len(NUMERALS))]
            content[at:] = re.sub(rb"\d+", numeral, content[at:], count=1)
    return bytes(content)


def mutated_inside(content, rng):
    """An archive whose checksums hold, though one of its members is damaged."""
    packed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(packed, "w") as new:
        chosen = rng.choice(old.namelist())
        for name in old.namelist():
            new.writestr(name, mutated(old.read(name), rng) if name == chosen else old.read(name))
    return packed.getvalue()


def fuzz(path, read):
    read(path)
    content, rng, refusals = path.read_bytes(), np.random.default_rng(0), []
    for case in range(CASES):
        mutate = mutated_inside if path.suffix == ".npz" and case % 2 else mutated
        path.write_bytes(mutate(content, rng))
        try:
            read(path)
        except InputError as error:
            refusals.append(error)
    assert refusals
    for error in refusals:
        assert re.fullmatch(f"{re.escape(str(path))}: .{{,400}}", str(error))
        assert not isinstance(error.__cause__, MemoryError)


def write_event_files(folder):
    import faery
    import scipy.io

    rng, events = np.random.default_rng(0), np.zeros(20, faery.EVENTS_DTYPE)
    t, x, y, p = np.arange(20) * 300, *rng.integers(0, [[30], [20], [2]], (3, 20))
    columns = {"t": t, "x": x, "y": y, "p": p}
    for name, column in columns.items():
        events[name] = column
    stream = faery.events_stream_from_array(events, (30, 20))
    for name, version in {"a.dat": "dat2", "2.raw": "evt2", "3.raw": "evt3", "a.es": None}.items():
        stream.to_file(folder / name, version=version)
    stream.to_file(folder / "lz4.aedat4")
    stream.to_file(folder / "plain.aedat4", compression=None)
    scipy.io.savemat(folder / "struct.mat", {"TD": columns})
    scipy.io.savemat(folder / "packed.mat", columns, do_compression=True)
    np.savez(folder / "a.npz", **columns)

    def records(dtype, *fields):
        return np.stack(fields, axis=1).astype(dtype).tobytes()

    (folder / "a.bin").write_bytes(records("u1", x, y, p << 7, t >> 8, t & 255))
    (folder / "2.aedat").write_bytes(b"#!AER-DAT2.0\r\n" + records(">u4", y << 8 | x << 1 | p, t))
    (folder / "3.aedat").write_bytes(
        b"#!AER-DAT3.1\r\n#Source 1: DVS128\r\n#!END-HEADER\r\n"
        + struct.pack("<HHIIIIII", 1, 1, 8, 4, 0, 20, 20, 20)
        + records("<u4", x << 17 | y << 2 | p << 1 | 1, t)
    )


def fuzz_events_under_a_cap(folder):
    import resource

    from snncore.events import read_events

    def read(path):
        events = read_events(path)
        assert (np.diff(events.t) >= 0).all()
        assert ((events.x >= 0) & (events.x < events.width)).all()
        assert ((events.y >= 0) & (events.y < events.height)).all()

    write_event_files(folder)
    paths = sorted(folder.iterdir())
    assert {len(read_events(path)) for path in paths} == {20}
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (in_use + SPARE_BYTES,) * 2)
    for path in paths:
        fuzz(path, read)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
def test_event_files_neither_crash_nor_fill_a_process(tmp_path):
    child = subprocess.run([sys.executable, __file__, tmp_path], capture_output=True, text=True)
    assert (child.returncode, child.stderr) == (0, "")


@pytest.mark.filterwarnings("ignore:Reading `.npy`")  # Damage can look like Python 2's 1L.
@pytest.mark.parametrize(
    "arrays",
    [
        {"edges": [[0, 1], [1, 2]]},
        {"edges": [[0, 1]], "node_features": np.eye(2), "train_masks": [[True, False]]},
        {"adj_data": [1], "adj_indices": [1], "adj_indptr": [0, 1, 1], "adj_shape": [2, 2]},
    ],
)
def test_graph_archives(arrays, tmp_path):
    from ssel_gnn import load_graph

    def read(path):
        graph = load_graph(path)
        assert (graph.edge_index < graph.num_nodes).all()
        assert graph.x is None or graph.x.to_dense().isfinite().all()

    np.savez(tmp_path / "graph.npz", **arrays)
    fuzz(tmp_path / "graph.npz", read)


def test_cifar_batches(tmp_path):
    from morphsnn.data.cifar_batches import read_batch, read_class_names

    def read(path):
        pixels, labels = read_batch(path)
        assert len(pixels) == 3072 * len(labels)

    batch = {b"labels": [1], b"filenames": [b"%d" % n for n in range(300)]}
    batch[b"data"] = np.zeros((1, 3072), np.uint8)
    (tmp_path / "batch").write_bytes(pickle.dumps(batch, 2))
    fuzz(tmp_path / "batch", read)

    far_memo = pickle.dumps({"label_names": ["a"]}, 2).replace(b"q\0", b"r\0\0\0\1")
    (tmp_path / "meta").write_bytes(far_memo)
    tracemalloc.start()
    try:
        assert read_class_names(tmp_path / "meta") == ["a"]
        assert tracemalloc.get_traced_memory()[1] < 2**20
    finally:
        tracemalloc.stop()


if __name__ == "__main__":
    fuzz_events_under_a_cap(Path(sys.argv[1]))
