"""The Monitor and its input-only form beside the paper's MDD."""

from gen1c_mdd.benchmark.outcomes import INPUT_ONLY, MAIN_DETECTOR, MONITOR
from gen1c_mdd.benchmark.page import plots
from gen1c_mdd.benchmark.page.tables import LEVELS, Fields, per, severities
from gen1c_mdd.corruptions import FAMILIES
from gen1c_mdd.plot_style import FAMILY_NAMES
from snncore.app.page import Section, Table

COMPARED = (MONITOR, MAIN_DETECTOR, INPUT_ONLY)


def section(report: Fields) -> Section:
    window, cells = report["window"], report["detection"]
    text = (
        "MDD is the paper's detector. The Monitor is that same MDD with gauges on the input, and "
        "the input-only detector is those gauges with no network, which shows what the membranes "
        "add. All are fitted on clean recordings alone. The ceiling is the AUROC of flagging "
        f"exactly the windows that hold a changed frame. {in_words(report['beside_mdd'][MONITOR])}"
    )
    figure = plots.detector_curves({name: cells[name] for name in COMPARED}, window)
    return Section("The Monitor beside MDD", text, figure, [side_by_side(cells, window)])


def in_words(found: Fields) -> str:
    worst = f"{FAMILY_NAMES[found['family']].lower()}, S{found['severity']}"
    loss = f"It is at most {found['worst_loss']:.3f} below MDD ({worst})."
    return (
        f"Over the 30 cells, the Monitor's mean distance to the ceiling is {found['distance']:.3f} "
        f"and MDD's is {found['mdd_distance']:.3f}. "
        f"{loss if found['worst_loss'] > 0 else 'It is below MDD in no cell.'}"
    )


def side_by_side(cells: Fields, window: int) -> Table:
    rows = []
    for family in FAMILIES:
        ceilings = severities(cells[MAIN_DETECTOR], family, window, "ceiling")
        rows += [[FAMILY_NAMES[family], "Ceiling", *ceilings]]
        rows += [["", name, *severities(cells[name], family, window)] for name in COMPARED]
    return Table(f"AUROC {per(window)}", ["", "", *LEVELS], rows)
