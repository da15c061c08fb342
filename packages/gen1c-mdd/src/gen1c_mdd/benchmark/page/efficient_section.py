"""Efficient MDD beside MDD, and beside the paper's Table 13."""

from gen1c_mdd.benchmark.outcomes import EFFICIENT, MAIN_DETECTOR
from gen1c_mdd.benchmark.page import plots, tables
from gen1c_mdd.benchmark.page.paper import PAPER_AUROC, PAPER_EFFICIENT_AUROC, TABLE_13_WINDOW
from gen1c_mdd.benchmark.page.tables import LEVELS, Fields, number, per
from gen1c_mdd.corruptions import FAMILIES
from gen1c_mdd.plot_style import FAMILY_NAMES
from snncore.app.page import Section, Table


def section(report: Fields) -> Section:
    window, cells = report["window"], report["detection"]
    exact = cells[EFFICIENT["float32"]]
    text = (
        "Efficient MDD is the form that runs on a microcontroller. It reads up to four channels of "
        "each layer on a coarse grid; they are chosen on the fitting recordings. Its int16 form "
        f"has a scorer of its own, fitted on quantised samples. {loss_in_words(report)} The "
        "paper's figures (its Table 13) were not measured here: they are for real Gen1 recordings "
        f"and a trained host, {per(TABLE_13_WINDOW)}, and it has no int16 form. The plot "
        "shows float32."
    )
    paper = PAPER_EFFICIENT_AUROC if window == TABLE_13_WINDOW else None
    shown = [_table_13(cells, window)]
    for name in EFFICIENT.values():
        shown += [
            tables.with_intervals(f"{name}: AUROC {per(n)}, with 95% intervals", cells[name], n)
            for n in tables.shown_windows(window)
        ]
    shown.append(tables.by_window(f"{EFFICIENT['float32']}: AUROC at S5", exact, "auroc"))
    return Section("Efficient MDD", text, plots.severity_curves(exact, window, paper), shown)


def loss_in_words(report: Fields) -> str:
    loss = report["int16_loss"][str(report["window"])]
    return (
        f"The AUROC lost by int16 is {loss['mean']:z.4f} on average, and at most "
        f"{loss['worst']:z.4f} ({FAMILY_NAMES[loss['family']].lower()}, S{loss['severity']})."
    )


def _table_13(cells: Fields, window: int) -> Table:
    rows = []
    for family in FAMILIES:
        full, exact, quantised = (
            tables.severities(cells[name], family, window)
            for name in (MAIN_DETECTOR, *EFFICIENT.values())
        )
        paper = *PAPER_AUROC[TABLE_13_WINDOW][family], *PAPER_EFFICIENT_AUROC[family]
        rows += [
            [FAMILY_NAMES[family], *full, *exact],
            ["… in int16", *[""] * len(LEVELS), *quantised],
            ["… in the paper", *map(number, paper)],
        ]
    header = [f"{name} {level}" for name in (MAIN_DETECTOR, "Eff.") for level in LEVELS]
    return Table(f"AUROC {per(window)}: MDD, and Efficient MDD (Eff.)", ["", *header], rows)
