"""The field benchmark's measures, on verdicts that are made by hand."""

import numpy as np
import pytest

from gen1c_mdd import Diagnosis, Finding, Verdict
from gen1c_mdd.faults import draw_fault
from gen1c_mdd.field import summary
from gen1c_mdd.field.judging import answer, judged
from gen1c_mdd.field.scenarios import DETECTORS

HOLE = draw_fault("spatial_dropout", 2, (10, 20, 20, 40), np.random.default_rng(0))  # 2×4
FRAMES = np.arange(40)


def judge(alarms, diagnosis=None, false=(), changed=range(4, 12)):
    verdicts = [
        Verdict(100 + n, 0, {"x": 0}, None, None, n in alarms, diagnosis if n in alarms else None)
        for n in range(40)
    ]
    return judged(verdicts, np.isin(FRAMES, false), [HOLE], np.isin(FRAMES, changed), 8)


def test_delay_and_recovery():
    found = judge(range(6, 20))
    # From the start of frame 4 to the end of frame 6; from the end of 11 to the end of 20.
    assert (found["delay_s"], found["recovery_s"], found["alarms"]) == (0.15, 0.45, [[6, 20]])
    assert (found["answer"], found["iou"]) == ("unrecognised", 0)
    assert judge(range(6, 40))["recovery_s"] is None
    assert judge([4])["recovery_s"] == 0


def test_alarms_that_find_nothing():
    assert judge([19])["delay_s"] == 0.8
    for missed in judge([]), judge([3]), judge([20]), judge(range(30), false=range(30)):
        assert (missed["delay_s"], missed["answer"]) == (None, "missed")
    assert judge(range(30), false=range(9))["delay_s"] == 0.3


def test_place_size_and_onset():
    half = HOLE.pixels(0).copy()
    half[half.any(1).argmax()] = False
    finding = Finding("spatial_dropout", "x", {"area_px": 16, "sensor_share": 0}, half, pitch=2)
    found = judge(range(6, 20), Diagnosis((finding,), 102, 111, ("x",), None, None))
    assert (found["iou"], found["onset_error_s"], found["answer"]) == (0.5, -0.1, "right")
    assert found["sizes"] == {"spatial_dropout.area_px": [16, 32]}


@pytest.mark.parametrize(
    ("named", "kinds", "expected"),
    [
        ("hot_pixel", "hot_pixel", "right"),
        ("hot_pixel unrecognised", "hot_pixel", "right"),
        ("hot_pixel event_flood", "hot_pixel", "wrong"),
        ("hot_pixel", "hot_pixel event_flood", "partly"),
        ("hot_pixel dead_line", "hot_pixel event_flood", "wrong"),
        ("unrecognised", "hot_pixel", "unrecognised"),
        ("unrecognised", "flicker", "right"),
        ("unrecognised hot_pixel", "flicker", "wrong"),
        ("", "flicker", "unrecognised"),
    ],
)
def test_answers(named, kinds, expected):
    assert answer(named.split(), kinds.split()) == expected


def test_a_missed_fault_counts_against_delay_and_naming_and_an_unchanged_one_does_not_count():
    def measures(*results):
        trials = [{"results": {"X": each} if each else {}} for each in results]
        return summary.measures(trials, "X")

    found = measures(judge([4]), judge(range(6, 40)), judge([]), None)
    assert (found["trials"], found["unchanged"], found["found"]) == (3, 1, 2 / 3)
    assert (found["median_delay_s"], found["recovered"]) == (0.15, 0.5)
    assert found["answers"]["missed"] == 1 / 3
    assert measures(judge([4]), judge([]))["median_delay_s"] == np.inf


def test_false_alarms_by_the_hour():
    alarms = dict.fromkeys(DETECTORS, ()) | {"MDD": [[0, 100], [500, 1840]]}
    found = summary.false_alarms([{"name": "a", "alarms": alarms}] * 2, 144_000)
    assert [found["MDD"][key] for key in ("count", "per_hour", "share_of_time")] == [4, 2, 0.02]
    assert found["MDD"]["interval"] == pytest.approx([1.090 / 2, 10.242 / 2], abs=1e-3)  # Garwood
    assert found["Monitor"]["interval"] == pytest.approx([0, -np.log(0.025) / 2])


def test_size_errors():
    sizes = [{"a.b": pair} for pair in ([11, 10], [-24, -20], [5, 0])]
    trials = [{"group": "midway", "results": {"X": {"sizes": each}}} for each in sizes]
    found = summary.size_errors(trials, "X")["a.b"]
    assert list(found.values()) == pytest.approx([3, 10, 4, 0.15, 5])
