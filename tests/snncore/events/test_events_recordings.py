"""Real recordings, against their published figures and against other readers."""

import tarfile
from collections import Counter
from pathlib import PurePosixPath

import expelliarmus
import faery
import numpy as np
import pytest

from snncore.events import Events, iter_events, labelled_spans, read_events, stated_size, to_frames

# Sensor, events, ON events, span in µs, first event.
FORMATS = {
    "gen4.dat": ((1280, 720), 1_218_618, 553_295, 10_767_997, (5856, 484, 315, 1)),
    "evt3.raw": ((1280, 720), 1_218_618, 553_295, 10_767_997, (11200224, 484, 315, 1)),
    "evt3_driving.raw": ((1280, 720), 219_596, 115_532, 8_811, (11718656, 874, 200, 0)),
    "evt2_sparklers.raw": ((640, 480), 521_252, 185_861, 95_871, (913716224, 35, 443, 1)),
    "davis346.aedat4": ((346, 260), 319_512, 166_736, 510_990, (1643243628737093, 86, 145, 1)),
    "uzh_slider_depth.txt": ((240, 180), 50_000, None, 170_345, (3811, 96, 133, 0)),
}


def assert_same(events, other):
    for name in "txyp":
        assert np.array_equal(getattr(events, name), other[name]), name


def unpacked(archive, folder):
    """Each file of an archive in turn, with its folders."""
    with tarfile.open(archive, "r|xz") as files:
        for member in filter(tarfile.TarInfo.isfile, files):
            name = PurePosixPath(member.name)
            path = folder / name.name
            path.write_bytes(files.extractfile(member).read())
            yield name.parts[-3:-1], path
            path.unlink()


@pytest.mark.parametrize("name", FORMATS)
def test_format_samples(name, data, rows):
    size, count, on, span, first = FORMATS[name]
    path = data / "events" / "formats" / name
    events = read_events(path)
    assert ((events.width, events.height), len(events), events.duration_us) == (size, count, span)
    assert on is None or events.p.sum() == on
    assert rows(events[:1]) == [first]
    assert Events.join(list(iter_events(path, 30_000))) == events


@pytest.mark.parametrize("name", [name for name in FORMATS if name.endswith(".raw")])
def test_raw_files_agree_with_faery(name, data):
    path = data / "events" / "formats" / name
    with faery.evt.Decoder(path, (2048, 2048), None) as packets:
        assert_same(read_events(path), np.concatenate([p["events"] for p in packets]))


def test_one_recording_in_two_formats_is_the_same(data):
    dat, raw = (read_events(data / "events" / "formats" / n) for n in ("gen4.dat", "evt3.raw"))
    assert_same(dat, {"t": raw.t - raw.t[0] + dat.t[0], "x": raw.x, "y": raw.y, "p": raw.p})


def test_a_header_alone_is_an_empty_recording(data):
    events = read_events(data / "events" / "formats" / "davis346_header_only.aedat")
    assert (len(events), events.width, events.height) == (0, 346, 260)


def test_street(data):
    path = data / "events" / "gen1_street.npz"
    events = read_events(path)
    assert (len(events), events.width, events.height) == (1_649_148, 304, 240)
    with np.load(path) as arrays:
        assert_same(events, arrays)
    # The golden frames hold ten 5 ms bins of each polarity, capped at 10.
    bins = to_frames(events, window_us=5000)[:240].reshape(24, 10, 2, 240, 304)
    with np.load(data / "golden" / "gen1_street_frames.npz") as golden:
        assert np.array_equal(
            bins.swapaxes(1, 2).reshape(24, 20, 240, 304).clip(0, 10), golden["frames"]
        )


def test_indoor_scenes(data):
    paths = sorted((data / "events" / "dvs128_indoor").glob("*.aedat"))
    assert [stated_size(path) for path in paths] == [(128, 128)] * 9
    scenes = [read_events(path) for path in paths]
    seconds = [events.duration_us / 1e6 for events in scenes]
    assert [round(figure(seconds)) for figure in (min, max, sum)] == [7, 27, 142]
    for path, events in zip(paths, scenes, strict=True):
        header, _, body = path.read_bytes()[: -8 * len(events)].rpartition(b"\n")
        assert header.splitlines()[-1].startswith(b"#")
        assert not body
        address, t = np.frombuffer(path.read_bytes()[-8 * len(events) :], ">u4").reshape(-1, 2).T
        x, y, p = 127 - address // 2 % 128, 127 - address // 256, 1 - address % 2
        assert_same(events, {"t": t, "x": x, "y": y, "p": p})


def test_gesture_clips_give_the_golden_frames(data):
    clips = [
        read_events(path) for path in sorted((data / "events" / "gesture_clips").glob("*.bin"))
    ]
    assert [round(clip.duration_us / 1e6, 2) for clip in clips] == [1.45] * 10
    frames = np.stack([to_frames(clip, bins=5, by="count") for clip in clips], axis=1)
    with np.load(data / "golden" / "morphsnn_outputs.npz") as golden:
        np.testing.assert_array_equal(frames, golden["frames"])


def test_gesture_labels(data):
    spans = labelled_spans(data / "events" / "gesture_clips" / "user01_natural.aedat")
    assert [int(span.label) for span in spans] == [1, 2, 3, 5, 4, 6, 7, 8, 8, 9, 10, 11]
    assert spans[0] == ("1", 53_036_986, 59_508_469)


def test_every_nmnist_file(data, tmp_path):
    import tonic

    found = Counter()
    for (split, _), path in unpacked(data / "events" / "nmnist.tar.xz", tmp_path):
        other = tonic.io.read_mnist_file(str(path), tonic.io.events_struct)
        assert_same(read_events(path, 34, 34), other[other["t"].argsort(kind="stable")])
        found[split] += 1
    assert found == {"Train": 1000, "Test": 100}


def test_every_ncars_file(data, tmp_path):
    found, sizes, peer = Counter(), set(), expelliarmus.Wizard("dat")
    for (split, _), path in unpacked(data / "events" / "ncars.tar.xz", tmp_path):
        events, other = read_events(path), peer.read(path)
        assert_same(events, other[other["t"].argsort(kind="stable")])
        assert stated_size(path) is None
        assert events.duration_us <= 100_000
        sizes.add((events.width, events.height))
        found[split] += 1
    assert found == {"n-cars_train": 2997, "n-cars_test": 800}
    assert len(sizes) > 1
    assert np.max(list(sizes), axis=0).tolist() == [120, 100]
