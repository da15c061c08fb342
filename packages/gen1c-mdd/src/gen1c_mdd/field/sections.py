"""The field report's words, around its plots and tables."""

from gen1c_mdd.alarms.support import FRAMES_PER_HOUR
from gen1c_mdd.benchmark.page.tables import Fields
from gen1c_mdd.field import plots, tables
from gen1c_mdd.field.scenarios import SCENARIOS
from gen1c_mdd.recordings import FRAME_S
from snncore.app.page import Section

TEXTS = {
    "midway": "Gen1-C's six families, each drawn for the fault's own time. So a flood's bursts lie "
    "closer together than in Gen1-C.",
    "ramps": "Hot pixels fail one by one, and dropout creeps down row by row, until they are at "
    "S5. The other families go from S1 to S5 in five equal steps. The plot shows the first trial "
    "of each; a coloured bar is an alarm.",
    "pairs": "Two families at once, each at a severity from S3 to S5. Both must be named, and "
    "nothing else. The plot shows the first trial of each; a coloured bar is an alarm.",
    "events": "These change the events, which are then counted into frames again. The Monitor has "
    'no name for timestamp jitter, so there "unrecognised" is right.',
    "reserved": "These are made of events too. No detector was designed or tuned on them, so they "
    "show what happens with a fault that nobody foresaw. The Monitor has no names for them, and "
    '"unrecognised" is right.',
}


def summary(report: Fields) -> str:
    data, monitor = report["data"], report["monitor"]
    text = (
        f"{'Simulated data' if data['simulated'] else 'Data'}: {data['name']}; "
        f"{len(data['recordings'])} recordings of {data['width']}×{data['height']}, "
        f"{_minutes(data['frames'])} in all. The monitor was fitted on "
        f"{_minutes(monitor['clean_frames'])}, and its false alarms are set to "
        f"{monitor['asked_per_hour']:g} an hour. Host: {monitor['host']}. Rounds of "
        f"{len(SCENARIOS)} scenarios: {report['rounds']}, with faults of "
        f"{report['fault_frames'] * FRAME_S:g} s. Seed {report['seed']}."
    )
    if short := len(data["recordings"]) - data["long_enough"]:
        text += f" Recordings that are too short for a fault: {short}."
    if data["only_frames"]:
        text += (
            f" Recordings that exist only as frames: {data['only_frames']}; for faults made of "
            "events, each of their counts becomes an event at a random time in its 5 ms bin."
        )
    return text


def sections(report: Fields) -> list[Section]:
    overview = (
        "The Monitor is the paper's MDD with gauges on the input, and the input-only detector is "
        "those gauges with no network. A fault is found if an alarm stands, where none does "
        "without the fault, between its first changed frame and one of MDD's windows after its "
        "last. The delay is a median, in which a missed fault is endless; a dash means that half "
        "or more were missed. Recovery runs from the last changed frame to the alarm's end, for "
        "the faults that were found. A trial in which a fault changed no frame is left out."
    )
    naming = (
        "An answer is right if the log of alarms names every kind that is there, and no other. It "
        "is wrong if it names any other, even beside the right one; partly right with one of a "
        "pair; and unrecognised if it names none. Missed faults count against it. Right in every "
        "frame also allows no wrong name in passing. IoU compares the map at the last changed "
        "frame with the true pixels, and is 0 with no map. MDD gives no diagnosis."
    )
    clean = (
        "Alarms raised on the recordings as they are. The interval is that of a Poisson count, and "
        "is too narrow if alarms come in clusters. MDD's thresholds are set by a percentile of "
        "windows, and not by the hour; its windows in a row count as one alarm."
    )
    sizes = "At the last changed frame of single, steady faults, where their kind was named."
    return [
        Section("Overview", f"{overview} {naming}", tables=[tables.overview(report)]),
        Section("False alarms", clean, tables=[tables.false_alarms(report)]),
        *(_group(report, group) for group in tables.GROUPS),
        Section("Sizes", sizes, tables=tables.sizes(report)),
    ]


def _group(report: Fields, group: str) -> Section:
    kinds = report["faults"][group]
    if "S3-S5" in kinds["all"]:
        figure, levels = plots.found_by_severity(kinds), ["S3-S5", "S1-S2"]
    else:
        trials = [each for each in report["trials"] if each["group"] == group]
        figure, levels = plots.timelines(trials, report["fault_frames"]), ["all"]
    shown = [table(kinds, x) for x in levels for table in (tables.detection, tables.diagnosis)]
    if group in ("events", "reserved"):
        shown = [tables.schedules(kinds), *shown, tables.names_given(kinds)]
    return Section(tables.GROUPS[group], TEXTS[group], figure, shown)


def _minutes(frames: int) -> str:
    return f"{frames / FRAMES_PER_HOUR * 60:,.1f} minutes"
