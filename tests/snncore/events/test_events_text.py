import numpy as np
import pytest

from snncore.errors import InputError
from snncore.events import Events, Span, iter_events, labelled_spans, read_events, stated_size
from snncore.events.formats.text_kernel import read_decimals

CLEAN = "t,x,y,p\n1500,3,4,1\n2000000,5,6,0\n"
LABELS = "class,startTime_usec,endTime_usec\n1,1500,2000000\n007,2500000,4000000\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.upper(),
        CLEAN.rstrip(),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", "   "),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\n", "\n\n,,,\n"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "Café recording 3, 2024\n\n" + CLEAN,
        "Café\n".encode("cp1252") + CLEAN.encode(),
        "1500 3 4 1\n2000000 5 6 -1\n",
        "0.0015 3 4 1\n# a remark\n2.0 5 6 0\n",
        "My four word title\n1.5e3 3.0 4.0 1.0\n2e6 5.0 6.0 0.0\n",
        "# timestamp x y polarity\n0.001500000 3 4 1\n2.000000000 5 6 0\n",
        "t;x;y;p\n0,0015;3;4;1\n2;5;6;0\n",
        "Time (ms),X,Y,Polarity\n1.5,3,4,1\n2000,5,6,0\n",
        "x y Time [µs] pol\n3 4 1500.2 1\n5 6 2000000 0\n",
        "t_ns,x,y,p\n1500000,3,4,1\n2000000000,5,6,0\n",
        ",p,y,x,ts\n0,True,4,3,1500\n1,False,6,5,2000000\n",
        '"t","note","x","y","p"\n"1500","a, b","3","4","1"\n"2000000","","5","6","0"\n',
        "t,x,y,p\n2000000,5,6,0\n1500,3,4,1\n",
    ],
)
def test_text_as_people_save_it(text, saved, rows):
    assert rows(read_events(saved("a.CSV", text))) == [(1500, 3, 4, True), (2000000, 5, 6, False)]


def test_a_named_unit_beats_the_guess(saved):
    assert read_events(saved("a.csv", "t_s,x,y,p\n1,0,0,0\n2,0,0,0")).t.tolist() == [1e6, 2e6]


def test_unix_seconds_keep_their_microseconds(saved):
    assert read_events(saved("a.txt", "1643243628.737093 0 0 0")).t[0] == 1643243628737093


def test_a_first_line_of_two_numbers_is_the_size(saved):
    assert stated_size(saved("a.txt", "240 180\n0.5 1 1 1\n")) == (240, 180)
    assert stated_size(saved("b.txt", "0.5 1 1 1\n")) is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no header"),
        ("Just a note.\n", "no header"),
        (CLEAN.encode("utf-16"), "save it as UTF-8"),
        (CLEAN + "\n3000000,1,1", "line 5, '3000000,1,1'"),
        (CLEAN + "3000000,one,1,1\n", "line 4"),
        (CLEAN + "3,000,1,1,1\n", "line 4"),
        (CLEAN + "3000000,,1,1\n", "line 4"),
        (CLEAN + "#N/A,1,1,1\n", "line 4"),
        ("#DIV/0!,1,1,1\n2,1,1,1\n", "line 1"),
        (CLEAN + "1" * 2**18 + ",1,1,1\n", "a time is inf"),
        (CLEAN + "nan,1,1,1\n", "a time is nan"),
        (CLEAN + "1e400,1,1,1\n", "a time is inf"),
        (CLEAN + "3000000,1,1,2\n", "polarities"),
        ("1 oops 1 1\n2 1 1 1\n", "line 1"),
        ("t,x,y,p\n0,5,1,1,1\n", "line 2"),
        ("t;x;y;p\n1.500;1;1;1\n", "thousands or a fraction"),
        ("t\tx\ty\tp\n1,500\t1\t1\t1\n", "thousands or a fraction"),
        ("t,time,x,y,p\n", "both 't' and 'time'"),
        ("t_ticks,x,y,p\n", "unit of 't_ticks'"),
        ("x,y,Zeit,p\n1,1,1,1\n", "does not name"),
        ("1 2 3 4 1\n", "5 columns"),
        ("0.5 1 1 1\n300000.5 1 1 1\n", "name the unit"),
        ("".join(f"{i * 7 % 10} 1 {i} 1\n" for i in range(20)), "not t, x, y, p"),
        ("1" * 2**17, "one row on each line"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_bad_or_ambiguous_text_is_refused(text, cause, saved):
    with pytest.raises(InputError, match=rf"a\.txt: .*{cause}"):
        read_events(saved("a.txt", text))


def test_long_text_is_read_across_blocks(long_events, saved, rows):
    text = "".join(f"{t / 1e6:.6f} {x} {y} {p:d}\n" for t, x, y, p in rows(long_events))
    assert Events.join(list(iter_events(saved("a.txt", text), 50_000))) == long_events
    with pytest.raises(InputError, match="line 150001,"):
        read_events(saved("a.txt", text + "9.0 1\n"))


def test_the_unit_cannot_change_between_blocks(saved):
    with pytest.raises(InputError, match=r"7\.5 follows whole numbers"):
        read_events(saved("a.txt", "7.00000000000000 1 1 1\n" * 100_000 + "7.5 1 1 1\n"))


@pytest.mark.parametrize(
    "text",
    [
        LABELS,
        LABELS.upper(),
        LABELS.replace("1,1500", "1.0,1500.0"),
        LABELS.replace(",", ";"),
        LABELS.replace(",", " \t"),
        "\ufeffGestures\r\n,,\r\n" + LABELS.replace("\n", "\r\n\r\n"),
        'End (s);Label;Start (s);Note\n2;"1";0,0015;x\n4;007;2,5\n',
    ],
)
def test_labels_as_people_save_them(text, saved):
    recording = saved("user01_led_labels.csv", text).with_name("user01_led.aedat")
    assert labelled_spans(recording) == [Span("1", 1500, 2000000), Span("007", 2500000, 4000000)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,2,3\n", "no header"),
        (LABELS + "3,5\n", "line 4 has '' for a time"),
        (LABELS + "3,nan,9\n", "line 4 has 'nan'"),
        (LABELS + "3,5.000,9.000\n", "thousands separator"),
        (LABELS + ",5,9\n", "line 4 has no label"),
        (LABELS + "3,9,5\n", "line 4 ends at 5"),
        (LABELS + "\nGrand Total:,0,4000000\n", "last row, 'Grand Total:', looks like a summary"),
        (LABELS + "Summe,2501500,6000000\n", "last row, 'Summe', looks like a summary"),
        ("class,start,end\n1,0.5,2.5\n", "start_s"),
        ("class,start_frame,end_frame\n", "unit 'frame'"),
        ("class,start,end\n1,0,5\n2,5,12\n", "names no unit.* 7 microseconds"),
        ("class,start,end\n1,1500,4500\n", "names no unit"),
        ("class,start_s,end\n1,0,5\n", "only one of start and end"),
        ("class,start_s,end_s\n", "has no rows"),
    ],
)
def test_bad_labels_are_refused(text, cause, saved):
    with pytest.raises(InputError, match=rf"a_labels\.csv: .*{cause}"):
        labelled_spans(saved("a_labels.csv", text).with_name("a.aedat"))


def test_an_accent_has_one_spelling(saved):
    labels = saved("a_labels.csv", "class,start_s,end_s\ncafe\u0301,0,1\n")
    assert labelled_spans(labels.with_name("a.aedat")) == [Span("caf\u00e9", 0, 10**6)]


def test_spans_cut_a_recording(saved):
    assert labelled_spans(saved("a.txt", "")) is None
    saved("a_labels.csv", LABELS)
    t = np.array([1499, 1500, 1999999, 2000000, 2500000])
    events = Events(t, t * 0, t * 0, t * 0, 1, 1)
    spans = labelled_spans(saved("a.txt", ""))
    assert [len(events.between(span.start_us, span.end_us)) for span in spans] == [2, 1]


@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
def test_the_compiled_reader_gives_the_floats_that_python_does(separator):
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=600) * 10.0 ** rng.integers(7, size=600)
    cells = [f"{number:.{index % 9}f}" for index, number in enumerate(numbers)]
    cells += [".5", "7.", "1700000000.123456"]
    rows = np.reshape(cells, (-1, 3))
    text = "".join(f"{separator.join(row)}\n" for row in rows)
    values = np.empty(rows.T.shape)
    assert read_decimals(np.frombuffer(text.encode(), np.uint8), ord(separator), values)
    assert values.T.ravel().tolist() == [*map(float, cells)]


def long_text(odd_row):
    rows = [f"{t},3,4,1" for t in range(0, 100_000, 10)]
    return "\n".join(["t_us,x,y,p", *rows, odd_row, "100010,7,8,0"])


@pytest.mark.parametrize(
    "row",
    [
        "100000,5,6,1",
        "1e5,5,6,1",
        "100000, 5,6,1",
        "# é\n\n100000,5,6,1",
        "100000.0000000000001,5,6,1",
        f"100000.{'0' * 20},5,6,1",
    ],
)
def test_a_long_text_may_hold_more_than_plain_decimals(row, saved):
    events = read_events(saved("a.csv", long_text(row)))
    assert events.t.tolist() == [*range(0, 100_020, 10)]
    assert (events.x[-3:].tolist(), events.y[-3:].tolist()) == ([3, 5, 7], [4, 6, 8])


@pytest.mark.parametrize("row", ["9,5,6", "9,5,6,1,1", "9,,6,1", "9,-,6,1", "9,1.2.3,6,1"])
def test_a_bad_row_is_found_after_blocks_of_plain_ones(row, saved, monkeypatch):
    monkeypatch.setattr("snncore.events.formats.text._BLOCK_CHARACTERS", 5000)
    monkeypatch.setattr("snncore.events.formats.text._LEAST_COMPILED_CHARACTERS", 0)
    with pytest.raises(InputError, match="line 10002, "):
        read_events(saved("a.csv", long_text(row)))


@pytest.mark.parametrize("count", [1000, 200_000])
def test_chunks_have_the_size_that_only_the_last_row_shows(count, saved):
    text = "t_us,x,y,p\n" + "".join(f"{t},1,2,1\n" for t in range(count)) + f"{count},30,20,0\n"
    chunks = list(iter_events(saved("a.csv", text), count // 4))
    assert [(each.width, each.height) for each in chunks] == [(31, 21)] * 5
    assert Events.join(chunks).t.tolist() == [*range(count + 1)]
