"""The binary formats, on bytes worked out from their layouts and on files that faery writes."""

import struct

import faery
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from snncore.errors import InputError
from snncore.events import Events, iter_events, read_events, stated_size

DAT = b"% Version 2\n\x00\x08"
EVT2 = b"% evt 2.0\n"
EVT3 = b"% evt 3.0\n"
AEDAT2 = b"#!AER-DAT2.0\r\n"
DAVIS = AEDAT2 + b"# AEChip: eu.seebetter.ini.chips.davis.Davis346red\r\n"
AEDAT3 = b"#!AER-DAT3.1\r\n#Format: RAW\r\n#Source 1: DVS128\r\n#!END-HEADER\r\n"


def words(dtype, *values):
    return np.array(values, dtype).tobytes()


def packet(*values, kind=1, source=1, overflows=0, spare=0):
    count = len(values) // 2
    header = struct.pack("<HHIIIIII", kind, source, 8, 4, overflows, count + spare, count, count)
    return header + words("<u4", *values) + b"\xff" * 8 * spare


# Name: the bytes, the size that they state, and their events.
SAMPLES = {
    "plain.bin": (
        bytes.fromhex("0507800102 2100010000"),
        None,
        [(258, 5, 7, True), (65536, 33, 0, False)],
    ),
    "overflow.bin": (
        bytes.fromhex("010200000a 00f0000000 010280000b 00f0000000 030400000c"),
        None,
        [(10, 1, 2, False), (8203, 1, 2, True), (16396, 3, 4, False)],
    ),
    "wrap.BIN": (
        bytes.fromhex("01017fffff 0202000001"),
        None,
        [(2**23 - 1, 1, 1, False), (2**23 + 1, 2, 2, False)],
    ),
    "type0.dat": (
        DAT + words("<u4", 7, 0x1000C005, 9, 0x00004002),
        None,
        [(7, 5, 3, True), (9, 2, 1, False)],
    ),
    "late_across_wrap.dat": (
        b"% Height 20\n% Width 30\n\x0c\x08" + words("<u4", 2**32 - 3, 1, 2, 3, 2**32 - 1, 2, 5, 4),
        (30, 20),
        [(2**32 + t, x, 0, False) for t, x in [(-3, 1), (-1, 2), (2, 3), (5, 4)]],
    ),
    "evt2.raw": (
        # An event before any time, a time, ON, a trigger, a wrapped time, OFF.
        EVT2 + words("<u4", 0x10000801, 0x8FFFFFFF, 0x11402803, 0xA0000001, 0x80000001, 0x801),
        None,
        [(2**34 - 64 + 5, 5, 3, True), (2**34 + 64, 1, 1, False)],
    ),
    "evt3.RAW": (
        b"% format EVT3;height=32;width=64\n% end\n"
        # An event before any time, whose bytes spell "% "; then the time, row 3 and column 5.
        + words("<u2", 0x2025, 0x8FFF, 0x6010, 0x0003, 0x2805)
        # A wrap, then vectors of 12 and 8 from column 16.
        + words("<u2", 0x8000, 0x6002, 0x3010, 0x4801, 0x5F82)
        # The same high time, a low time that goes back, and a trigger.
        + words("<u2", 0x8000, 0x6001, 0xA001, 0x2001),
        (64, 32),
        [(0xFFF010, 5, 3, True), *((2**24 + 2, x, 3, False) for x in (16, 27, 29, 35, 1))],
    ),
    "dvs128.aedat": (
        AEDAT2 + words(">u4", 0x0000, 2**32 - 1, 0x8000, 0, 0x0305, 4),
        (128, 128),
        [(2**32 - 1, 127, 127, True), (2**32 + 4, 125, 124, False)],
    ),
    "davis.aedat": (
        # The first address starts with "#". A frame's pixel and a trigger follow it.
        DAVIS + words(">u4", 0x23005800, 10, 0x80000000, 11, 0x400, 12, 0x00159000, 13),
        (346, 260),
        [(10, 340, 119, True), (13, 0, 259, False)],
    ),
    "packets.aedat": (
        AEDAT3
        + packet(0x000A000F, 6, 0x00020006, 7, spare=1)  # the second is marked invalid
        + packet(1, 8, kind=0)
        + packet(0x00FE01FD, 2, overflows=1),
        (128, 128),
        [(6, 5, 3, True), (2**31 + 2, 127, 127, False)],
    ),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_worked_bytes(name, saved, rows):
    content, size, expected = SAMPLES[name]
    path = saved(name, content)
    events = read_events(path)
    assert rows(events) == expected
    assert stated_size(path) == size
    least = max(row[1] for row in expected) + 1, max(row[2] for row in expected) + 1
    assert (events.width, events.height) == (size or least)
    assert Events.join(list(iter_events(path, chunk_events=1))) == events


@pytest.mark.parametrize(
    ("line", "size"),
    [
        ("geometry 640x360", (640, 360)),
        ("plugin_name hal_plugin_gen31_fx3", (640, 480)),
        ("plugin_name hal_plugin_gen41_evk3", (1280, 720)),
        ("sensor_name GenX320", (320, 320)),
        ("plugin_name hal_plugin_prophesee", None),
    ],
)
def test_raw_size_comes_from_the_header_or_the_chip(line, size, saved):
    assert stated_size(saved("a.raw", EVT3 + f"% {line}\n".encode())) == size


@pytest.mark.parametrize("length", [*range(236, 244), 20_000])
def test_headers_of_any_length(length, saved, rows):
    content = AEDAT2 + b"#" + b"a" * length + b"\n# more\n" + words(">u4", 1, 5)
    assert rows(read_events(saved("a.aedat", content))) == [(5, 127, 127, False)]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.bin", bytes(7), "cut off .* 2 of 5 bytes"),
        ("a.bin", b"", "no events"),
        ("a.dat", DAT + bytes(11), "cut off .* 3 of 8 bytes"),
        ("a.dat", b"% Version 2\n% Da", "ends inside its header"),
        ("a.dat", b"% Version 2\n", "ends after its header"),
        ("a.dat", b"1,2,3\n", "no Prophesee recording"),
        ("a.dat", b"% Version 1\n\x00\x08", "version '1'"),
        ("a.dat", b"% Version 2\n\x0e\x08", "type 14"),
        ("a.dat", b"% Width 2000000000\n% Height 9\n\x00\x08", "width in the header is 2000000000"),
        ("a.dat", b"% Width wide\n% Height 9\n\x00\x08", "gives the size as"),
        ("a.dat", b"% Width 4\n% Height 9\n\x00\x08" + words("<u4", 0, 4), "x = 4 is outside"),
        ("a.dat", DAT + words("<u4", 9 * 10**6, 0, 0, 0), "jumps back by 9.0 s"),
        ("a.raw", b"% date today\n", "names no encoding"),
        ("a.raw", b"% evt 2.1\n", "EVT21"),
        ("a.raw", EVT2 + bytes(6), "2 of 4 bytes"),
        ("a.raw", EVT3 + bytes(3), "1 of 2 bytes"),
        ("a.aedat", b"", "not AEDAT"),
        ("a.aedat", b"#!AER-DAT1.0\r\n", "AEDAT '1.0'"),
        ("a.aedat", AEDAT2 + bytes(9), "1 of 8 bytes"),
        ("a.aedat", AEDAT2 + b"# AEChip: CochleaAMS1c\r\n", "CochleaAMS1c"),
        ("a.aedat", AEDAT2 + words(">u4", 0x01005800, 1), "name its chip"),
        ("a.aedat", AEDAT2 + b"#\n" * 2**21, "header is over"),
        ("a.aedat", AEDAT3[:-14], "header has no end"),
        ("a.aedat", AEDAT3.replace(b"RAW", b"SerializedTS"), "compressed"),
        ("a.aedat", AEDAT3 + packet(1, 1)[:-1], "inside a packet"),
        ("a.aedat", AEDAT3 + bytes(28), "impossible size"),
        ("a.aedat", AEDAT3 + packet(1, 1) + packet(1, 1, source=2), "several cameras"),
        ("a.aedat", AEDAT3 + packet(1, 1) + packet(1, 1, overflows=10**5), "days"),
        ("a.aedat4", b"#!AER-DAT4.0\r\n\x08\x00\x00\x00" + bytes(3), "damaged"),
        ("a.aedat4", b"#!AER-DAT4.0\r\n\xff\xff\xff\xff", "header is over"),
        ("a.es", b"Event Str", "damaged"),
        ("a.avi", b"", "not named as an event file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_refused_by_name_and_cause(name, content, cause, saved):
    path = saved(name, content)
    with pytest.raises(InputError, match=cause) as refusal:
        read_events(path)
    assert str(refusal.value).startswith(f"{path}: ")
    assert "\n" not in str(refusal.value)


@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(name=st.sampled_from(sorted(SAMPLES)), seed=st.integers(0, 2**32))
def test_damage_gives_valid_events_or_an_input_error(name, seed, saved):
    rng = np.random.default_rng(seed)
    content = bytearray(SAMPLES[name][0] + rng.bytes(rng.choice([0, 40, 400])))
    for position in rng.integers(len(content), size=rng.integers(4)):
        content[position] = rng.integers(256)
    path = saved(name, content[: rng.choice([len(content), rng.integers(len(content))])])
    try:
        events = read_events(path)
    except InputError:
        return
    assert (np.diff(events.t) >= 0).all()
    assert ((events.x >= 0) & (events.x < events.width)).all()


@pytest.fixture
def written_by_faery(long_events, tmp_path):
    def write(name, **options):
        array = np.zeros(len(long_events), faery.EVENTS_DTYPE)
        for field in "txyp":
            array[field] = getattr(long_events, field)
        faery.events_stream_from_array(array, (120, 100)).to_file(
            tmp_path / name, zero_t0=False, **options
        )
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    ("name", "version"),
    [
        ("a.dat", "dat2"),
        ("a.raw", "evt2"),
        ("a.raw", "evt3"),
        ("a.aedat4", None),
        ("a.es", None),
        ("a.csv", None),
    ],
)
def test_files_that_faery_writes(name, version, written_by_faery, long_events):
    path = written_by_faery(name, version=version)
    assert stated_size(path) == (120, 100)
    assert read_events(path) == long_events
    assert Events.join(list(iter_events(path, 10_000))) == long_events


@pytest.mark.parametrize("kept", [0.01, 0.5, 0.9])
def test_a_cut_off_aedat4_is_refused(kept, written_by_faery, saved):
    content = written_by_faery("a.aedat4").read_bytes()
    with pytest.raises(InputError, match="cut off"):
        read_events(saved("cut.aedat4", content[: int(kept * len(content))]))


def test_atis_exposures_are_not_events(tmp_path, rows):
    fields = [("t", "u8"), ("x", "u2"), ("y", "u2"), ("exposure", "?"), ("polarity", "?")]
    with faery.es.Encoder(tmp_path / "a.es", "atis", False, (9, 9)) as encoder:
        encoder.write(np.array([(1, 2, 3, 0, 1), (2, 2, 3, 1, 1), (3, 4, 5, 0, 0)], fields))
    assert rows(read_events(tmp_path / "a.es")) == [(1, 2, 5, True), (3, 4, 3, False)]
