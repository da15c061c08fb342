"""NumPy, MATLAB and HDF5 files, as their own libraries write them."""

import sys
from pathlib import Path

import h5py
import hdf5plugin
import numpy as np
import pytest
import scipy.io

from snncore.errors import InputError
from snncore.events import Events, iter_events, read_events, stated_size, write_events
from snncore.events.formats.matlab5 import numeric_arrays

ONE = {"t": [1], "x": [2], "y": [3], "p": [1]}


def save_hdf5(path, arrays, attributes=(), **options):
    with h5py.File(path, "w", **options) as file:
        file.attrs.update(attributes)
        for name, array in arrays.items():
            file.create_dataset(name, data=array, **hdf5plugin.Blosc())


def save_mat73(path, arrays):
    save_hdf5(path, {name: array[None] * 1.0 for name, array in arrays.items()}, userblock_size=512)
    with path.open("rb+") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def structured(t, x, y, p):
    return np.rec.fromarrays([x, y, t, p], names="x,y,t,p")


WRITERS = {
    "fields.npy": lambda f, *c: np.save(f, structured(*c)),
    "rows.npy": lambda f, *c: np.save(f, np.stack(c, axis=1)),
    "columns.npy": lambda f, t, *c: np.save(f, np.array([t / 1e6, *c]).T),
    "columns.npz": lambda f, *c: np.savez_compressed(f, np.array(c).T),
    "fields.npz": lambda f, *c: np.savez(f, events=structured(*c), label=3),
    "named.npz": lambda f, t, x, y, p: np.savez_compressed(f, T=t, X=x, Y=y, P=p * 2 - 1),
    "seconds.npz": lambda f, t, x, y, p: np.savez(f, ts=t / 1e6, xs=x, ys=y, ps=p),
    "nanoseconds.npz": lambda f, t, x, y, p: np.savez(f, t_ns=t * 1000, x=x, y=y, p=p),
    "vectors.npz": lambda f, t, x, y, p: np.savez(f, t=t[None], x=x[:, None], y=y, p=p, note={}),
    "named.mat": lambda f, t, x, y, p: scipy.io.savemat(
        f, {"ts": t * 1.0, "x": x, "y": y, "pol": p}
    ),
    "struct.mat": lambda f, *c: scipy.io.savemat(f, {"TD": dict(zip("txyp", c, strict=True))}),
    "packed.mat": lambda f, *c: scipy.io.savemat(
        f, {"rows": np.stack(c, axis=1), "note": "text"}, do_compression=True
    ),
    "version4.mat": lambda f, *c: scipy.io.savemat(
        f, {n: a * 1.0 for n, a in zip("txyp", c, strict=True)} | {"note": "text"}, format="4"
    ),
    "version73.mat": lambda f, t, x, y, p: save_mat73(f, {"ts": t, "x": x, "y": y, "pol": p}),
    "group.h5": lambda f, *c: save_hdf5(
        f, {f"events/{n}": a for n, a in zip("txyp", c, strict=True)}
    ),
    "fields.hdf5": lambda f, *c: save_hdf5(f, {"CD/events": structured(*c)}),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_layout(name, long_events, tmp_path):
    WRITERS[name](tmp_path / name, long_events.t, long_events.x, long_events.y, long_events.p)
    assert stated_size(tmp_path / name) is None
    assert read_events(tmp_path / name) == long_events
    assert Events.join(list(iter_events(tmp_path / name, 10_000))) == long_events


@pytest.mark.parametrize("name", WRITERS)
def test_a_cut_off_file_is_refused(name, long_events, tmp_path, saved):
    few = long_events[:1000]
    WRITERS[name](tmp_path / name, few.t, few.x, few.y, few.p)
    with pytest.raises(InputError, match=f"{name}: is cut off"):
        read_events(saved(name, (tmp_path / name).read_bytes()[:-200]))


@pytest.mark.parametrize("saver", ["6.1_SOL2", "6.5.1_GLNX86", "7.4_GLNX86"])
@pytest.mark.parametrize("kind", ["matrix", "3dmatrix", "minus", "struct", "structnest"])
def test_files_that_matlab_saved_give_what_scipy_finds(kind, saver):
    def real_arrays(variables, group=""):
        for name, value in variables.items():
            if isinstance(value, dict):
                yield from real_arrays(value, f"{group}{name}/")
            elif not name.startswith("__") and np.asarray(value).dtype.kind in "iuf":
                yield group + name, value

    path = Path(scipy.io.matlab.__file__).parent / f"tests/data/test{kind}_{saver}.mat"
    if not path.exists():
        pytest.skip("this SciPy came without its test files")
    expected = dict(real_arrays(scipy.io.loadmat(path, simplify_cells=True)))
    assert expected
    np.testing.assert_equal(dict(numeric_arrays(path.read_bytes())), expected)


def test_sizes_are_read(tmp_path, rows):
    save_hdf5(tmp_path / "a.h5", ONE, {"width": 30, "height": 20})
    scipy.io.savemat(tmp_path / "a.mat", ONE | {"width": 30.0, "height": 20.0})
    for name in ("a.h5", "a.mat"):
        assert stated_size(tmp_path / name) == (30, 20)
        assert rows(read_events(tmp_path / name)) == [(1, 2, 3, True)]


@pytest.mark.parametrize(
    ("t", "expected"),
    [
        (np.array([2**32 - 1, 3], np.uint32), [2**32 - 1, 2**32 + 3]),
        (np.array([2**31 - 1, -(2**31)], np.int32), [2**31 - 1, 2**31]),
        (np.array([10**8, 3], np.uint32), [3, 10**8]),
    ],
)
def test_32_bit_times_are_unwrapped_or_sorted(t, expected, tmp_path):
    np.savez(tmp_path / "a.npz", t=t, x=[0, 0], y=[0, 0], p=[0, 0])
    assert read_events(tmp_path / "a.npz").t.tolist() == expected


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"frames": np.zeros((2, 2, 3, 3))}, "holds 'frames', not events"),
        ({"events": ONE}, "unsafe to load"),
        (ONE | {"t": np.array([1], object)}, "unsafe to load"),
        (ONE | {"t": [1, 2]}, "equally long"),
        (ONE | {"t": ["soon"]}, "must hold numbers"),
        (ONE | {"width": 10**9, "height": 5}, "width in the header"),
        ({f"{eye}/{n}": a for n, a in ONE.items() for eye in "LR"}, "'L', 'R'"),
    ],
)
def test_other_archives_are_refused(arrays, cause, tmp_path):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(InputError, match=cause):
        read_events(tmp_path / "a.npz")


def test_a_claim_of_trillions_of_events_is_refused_unread(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        for name in "txyp":
            file.create_dataset(name, (10**12,), "i8", chunks=(1000,))
    with pytest.raises(InputError, match="too many"):
        read_events(tmp_path / "a.h5")


@pytest.mark.parametrize(
    ("name", "module"), [("a.es", "faery"), ("a.h5", "h5py"), ("a.mat", "scipy")]
)
def test_a_missing_library_names_the_command(name, module, saved, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=rf"snncore\[formats\]; run: pip install {module}$"):
        read_events(saved(name, b""))


@pytest.mark.parametrize("count", [0, 1, 1000])
def test_written_events_come_back_with_their_size(count, long_events, tmp_path):
    write_events(tmp_path / "a.NPZ", long_events[:count])
    assert read_events(tmp_path / "a.NPZ") == long_events[:count]
    with np.load(tmp_path / "a.NPZ") as arrays:
        assert (arrays["width"], len(arrays["t"])) == (120, count)


def test_a_failed_write_leaves_the_old_file(long_events, tmp_path, monkeypatch):
    def fill_the_disk(file, **arrays):
        file.write(b"half")
        raise OSError("full")

    write_events(tmp_path / "a.npz", long_events[:5])
    monkeypatch.setattr(np, "savez", fill_the_disk)
    with pytest.raises(OSError, match="full"):
        write_events(tmp_path / "a.npz", long_events)
    assert [read_events(path) for path in tmp_path.iterdir()] == [long_events[:5]]


@pytest.mark.parametrize(("name", "cause"), [("a.csv", r"in \.npz"), ("no/a.npz", "no folder")])
def test_writing_refuses_a_bad_path(name, cause, long_events, tmp_path):
    with pytest.raises(InputError, match=cause):
        write_events(tmp_path / name, long_events)
