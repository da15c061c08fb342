"""The report's words, around its plots and tables."""

from gen1c_mdd.benchmark.outcomes import EFFICIENT, MAIN_DETECTOR
from gen1c_mdd.benchmark.page import (
    ablation_sections,
    efficient_section,
    monitor_section,
    plots,
    tables,
)
from gen1c_mdd.benchmark.page.paper import PAPER_AUROC
from gen1c_mdd.benchmark.page.tables import Fields, per
from snncore.app.page import Section, Table


def summary(report: Fields) -> str:
    data, host = report["data"], report["host"]
    if report["protocol"] == "split":
        fitting, calibration, sensitivity, held_out = map(len, report["folds"][0].values())
        protocol = (
            f"Split by recording: {fitting} for fitting, {calibration} for calibration, "
            f"{sensitivity} for the PCA sweep and {held_out} held out"
        )
    else:
        protocol = (
            "Leave-one-out: each recording is held out once, the others fit and calibrate, and "
            "the scores of all folds are pooled"
        )
    norms = (
        "calibrated on fitting recordings only" if host["calibrated_in_each_fold"] else "as given"
    )
    return (
        f"{'Simulated data' if data['simulated'] else 'Data'}: {data['name']}; "
        f"{len(data['recordings'])} recordings, {data['frames']:,} frames of "
        f"{data['width']}×{data['height']}. {protocol}. Seed {report['seed']}. "
        f"Host: {host['description']}; {norms}."
    )


def sections(report: Fields) -> list[Section]:
    found = [monitor_section.section(report)]
    for detector in report["detection"]:
        if detector not in EFFICIENT.values():
            found += [_detection(report, detector), _windows(report, detector)]
    return [
        *found,
        efficient_section.section(report),
        _ceilings(report),
        _operating_points(report),
        *ablation_sections.sections(report),
        _recordings(report),
    ]


def _detection(report: Fields, detector: str) -> Section:
    cells, window = report["detection"][detector], report["window"]
    text = (
        "AUROC is the chance that a corrupted window scores above a clean one, on recordings that "
        "the detector never saw: 1 is perfect, and 0.5 is guessing. The 95% intervals come from "
        "resampling the held-out recordings; they are rough when those are few. "
        "The mean within recordings compares each recording only with its own clean self, "
    )
    if report["protocol"] == "split":
        text += "so differences between scenes do not count."
    else:
        text += "so neither scenes nor the folds' different scales count, as they do when pooled."
    shown = [
        tables.with_intervals(f"AUROC {per(length)}, with 95% intervals", cells, length)
        for length in tables.shown_windows(window)
    ]
    caption = f"Mean AUROC within recordings, {per(window)}"
    shown.append(tables.by_severity(caption, cells, window, "mean_within_recordings"))
    if with_paper := detector == MAIN_DETECTOR:
        text += (
            " The paper's figures (its Table 1) were not measured here: they are for 302 real Gen1 "
            "recordings and a trained host, and are comparable only with a run on the same."
        )
        shown += [tables.beside_paper(cells, length) for length in reversed(PAPER_AUROC)]
    figure = plots.severity_curves(cells, window, PAPER_AUROC.get(window) if with_paper else None)
    return Section(f"{detector}: detection by family and severity", text, figure, shown)


def _windows(report: Fields, detector: str) -> Section:
    cells = report["detection"][detector]
    return Section(
        f"{detector}: longer windows",
        "A window's score is the mean of its frames' scores, so a longer window trades delay for "
        "evidence; 64 frames last 3.2 s. Windows do not overlap, and a tail of at least half a "
        "window counts. A dash means that no recording is long enough (compare Table 10).",
        plots.window_curves(cells),
        [tables.by_window("AUROC at S5", cells, "auroc")],
    )


def _ceilings(report: Fields) -> Section:
    window, changes = report["window"], report["changes"]
    lengths = tables.shown_windows(window)
    cells = report["detection"][MAIN_DETECTOR]
    return Section(
        "How much there is to find",
        "A corrupted recording can have untouched frames: floods are brief, flips hit a share of "
        "frames, jitter may draw no shift, and small counts round back after a rate shift. The "
        "ceiling is the AUROC of flagging exactly the windows that hold a changed frame. It rises "
        "when recordings are shorter, so compare an AUROC with its own ceiling; with few "
        "windows, or through persistence, a detector can pass it a little. The AUROC on "
        "changed windows sets only those against all clean windows.",
        tables=[
            *(tables.by_severity(f"Ceiling {per(n)}", cells, n, "ceiling") for n in lengths),
            *(
                tables.by_severity(
                    f"{name}: AUROC on changed windows, {per(n)}", each, n, "on_changed_windows"
                )
                for name, each in report["detection"].items()
                for n in lengths
            ),
            tables.shares("Share of frames changed", changes, "frames"),
            tables.shares("Share of recordings changed", changes, "recordings"),
            tables.shares("Share of non-zero cells changed", changes, "nonzero_cells"),
        ],
    )


def _operating_points(report: Fields) -> Section:
    return Section(
        "Alarms at a threshold",
        "The threshold is a percentile of the clean calibration windows. The Clean column is the "
        "share of held-out clean windows above it, which are false alarms; the others are the "
        "shares of windows caught at S5 (compare Table 4). With few calibration windows, the high "
        "percentiles all lie near the largest of them.",
        tables=[
            tables.grid(f"{name}: share of alarms {per(report['window'])}", "Percentile", points)
            for name, points in report["operating_points"].items()
        ],
    )


def _recordings(report: Fields) -> Section:
    roles: dict[int, list[str]] = {each["index"]: [] for each in report["data"]["recordings"]}
    for fold in report["folds"]:
        for role, indices in fold.items():
            for index in indices:
                roles[index].append(role.replace("_", " "))

    def played(found: list[str]) -> str:
        counted = (f"{role} ×{found.count(role)}" for role in sorted(set(found)))
        return found[0] if len(found) == 1 else ", ".join(counted)

    rows = [
        [each["name"], str(each["index"]), f"{each['frames']:,}", played(roles[each["index"]])]
        for each in report["data"]["recordings"]
    ]
    copies = report["data"]["copies"].items()
    text = "The index seeds a recording's corruptions." + "".join(
        f" {copy} is a copy of {first}, and was left out." for copy, first in copies
    )
    table = Table("Recordings", ["Name", "Index", "Frames", "Role"], rows)
    return Section("The data", text, tables=[table])
