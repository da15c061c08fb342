"""The field report's figures as tables of text."""

from collections.abc import Sequence

from gen1c_mdd.benchmark.outcomes import MAIN_DETECTOR, MONITOR
from gen1c_mdd.benchmark.page.tables import LEVELS, Fields
from gen1c_mdd.faults import EVENT_KINDS
from gen1c_mdd.field.judging import ANSWERS
from gen1c_mdd.field.scenarios import DETECTORS
from gen1c_mdd.plot_style import FAMILY_NAMES
from snncore.app.page import Table

GROUPS = {
    "midway": "Faults that start and stop midway",
    "ramps": "Ramps",
    "pairs": "Pairs",
    "events": "Faults made of events",
    "reserved": "Faults kept out of all design work",
}
DETECTION = ["Trials", "Found", "Delay, s", "Recovered", "Recovery, s"]


def label(kinds: str) -> str:
    names = (FAMILY_NAMES.get(each, each.replace("_", " ")) for each in kinds.split("+"))
    return " + ".join(names).capitalize()


def shown(value: float | None, form: str) -> str:
    return "–" if value is None else format(value, form)


def false_alarms(report: Fields) -> Table:
    rows = [
        [
            name,
            f"{each['count']:,}",
            f"{each['per_hour']:,.1f}",
            "{:,.1f}–{:,.1f}".format(*each["interval"]),
            f"{each['share_of_time']:.2%}",
        ]
        for name, each in report["false_alarms"].items()
    ]
    return Table("False alarms", ["", "Alarms", "An hour", "95% interval", "Time in alarm"], rows)


def overview(report: Fields) -> Table:
    rows = []
    for group, title in GROUPS.items():
        pooled = report["faults"][group]["all"]
        for name, each in pooled.get("S3-S5", pooled["all"]).items():
            named = "–" if name == MAIN_DETECTOR else shown(each["answers"]["right"], ".0%")
            rows.append([title if name == MONITOR else "", name, *_detection(each)[:3], named])
    return Table("Faults of S3 and above, and ramps", ["", "", *DETECTION[:3], "Right"], rows)


def detection(kinds: Fields, level: str) -> Table:
    rows = [
        [label(kind) if name == MONITOR else "", name, *_detection(each)]
        for kind in _in_order(kinds)
        for name, each in kinds[kind][level].items()
    ]
    return Table(f"Detection{_at(level)}", ["", "", *DETECTION], rows)


def diagnosis(kinds: Fields, level: str) -> Table:
    rows = []
    for kind in _in_order(kinds):
        each = kinds[kind][level][MONITOR]
        shares = *each["answers"].values(), each["right_in_every_frame"]
        others = each["mean_iou"], each["median_onset_error_s"]
        texts = *(shown(x, ".0%") for x in shares), *(shown(x, ".2f") for x in others)
        rows.append([label(kind), *texts])
    header = ["", *map(str.capitalize, ANSWERS), "Right in every frame", "IoU", "Onset error, s"]
    return Table(f"The Monitor's diagnosis{_at(level)}", header, rows)


def names_given(kinds: Fields) -> Table:
    def text(named: Fields) -> str:
        return ", ".join(f"{label(name).lower()} {count}" for name, count in named.items()) or "–"

    rows = [[label(x), text(kinds[x]["all"][MONITOR]["named"])] for x in _in_order(kinds)[:-1]]
    return Table("The Monitor's names, with the number of trials", ["", "Called"], rows)


def schedules(kinds: Fields) -> Table:
    rows = [
        [label(kind), unit, *(f"{step[column]:g}" for step in EVENT_KINDS[kind].schedule)]
        for kind in _in_order(kinds)[:-1]
        for column, unit in enumerate(EVENT_KINDS[kind].units)
    ]
    return Table("Severities", ["", "Setting", *LEVELS], rows)


def sizes(report: Fields) -> list[Table]:
    header = ["", "Unit", "Trials", "Median size", "Median error", "Relative", "Worst error"]

    def row(key: str, each: Fields) -> list[str]:
        kind, unit = key.split(".")
        size, error, worst = (
            f"{each[x]:,.{0 if each['median_size'] >= 20 else 2}f}"
            for x in ("median_size", "median_error", "worst_error")
        )
        relative = shown(each["median_relative_error"], ".0%")
        return [label(kind), unit, str(each["trials"]), size, error, relative, worst]

    return [
        Table(name, header, [row(*each) for each in report["sizes"][name].items()])
        for name in DETECTORS
        if name != MAIN_DETECTOR
    ]


def _detection(each: Fields) -> list[str]:
    return [
        str(each["trials"]),
        shown(each["found"], ".0%"),
        shown(each["median_delay_s"], ".2f"),
        shown(each["recovered"], ".0%"),
        shown(each["median_recovery_s"], ".2f"),
    ]


def _in_order(kinds: Fields) -> Sequence[str]:
    return sorted(kinds, key=lambda kind: kind == "all")


def _at(level: str) -> str:
    return "" if level == "all" else f", {level.replace('-', ' to ')}"
