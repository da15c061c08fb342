"""The report's figures as tables of text."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from gen1c_mdd.benchmark.outcomes import WORST
from gen1c_mdd.benchmark.page.paper import PAPER_AUROC
from gen1c_mdd.corruptions import FAMILIES, SEVERITIES
from gen1c_mdd.plot_style import FAMILY_NAMES
from snncore.app.page import Table

Fields = Mapping[str, Any]

LEVELS = [f"S{level}" for level in SEVERITIES]
LABELS = {
    **FAMILY_NAMES,
    "mean": "Mean",
    "clean": "Clean",
    "all": "All three",
    "whole": "Whole",
    "phi": "φ",
    "phi_spatial": "φ_spatial",
    "aupr": "AUPR",
    "fpr_at_95": "FPR@95",
    "js_bits": "JS bits",
    "mmd2": "MMD²",
    "c2st": "C2ST",
}


def number(value: float | None) -> str:
    if value is None:
        return "–"
    return f"{value:.3f}" if abs(value) < 10 else f"{value:,.1f}" if value < 1e5 else f"{value:.2e}"


def per(window: int) -> str:
    return "per frame" if window == 1 else f"per window of {window} frames"


def shown_windows(window: int) -> list[int]:
    """The run's own window, and then single frames."""
    return sorted({1, window}, reverse=True)


def severities(cells: Fields, family: str, window: int, measure: str = "auroc") -> list[str]:
    """One family's measure, from S1 to S5."""
    return [number(each[str(window)][measure]) for each in cells[family].values()]


def grid(caption: str, corner: str, rows: Mapping[str, Fields]) -> Table:
    """A row for each key of `rows`, and a column for each key within them."""
    columns = list(next(iter(rows.values())))
    return Table(
        caption,
        [corner, *(LABELS.get(each, each) for each in columns)],
        [
            [LABELS.get(name, name), *(number(row[each]) for each in columns)]
            for name, row in rows.items()
        ],
    )


def by_family(caption: str, header: Sequence[str], row: Callable[[str], Sequence[str]]) -> Table:
    return Table(caption, ["", *header], [[FAMILY_NAMES[each], *row(each)] for each in FAMILIES])


def by_severity(caption: str, cells: Fields, window: int, measure: str) -> Table:
    return by_family(caption, LEVELS, lambda family: severities(cells, family, window, measure))


def with_intervals(caption: str, cells: Fields, window: int) -> Table:
    def text(cell: Fields) -> str:
        low, high = cell["interval"]
        return number(cell["auroc"]) + ("" if low is None else f" ({low:.2f}–{high:.2f})")

    return by_family(
        caption, LEVELS, lambda family: [text(each[str(window)]) for each in cells[family].values()]
    )


def beside_paper(cells: Fields, window: int) -> Table:
    def row(family: str) -> list[str]:
        return [*severities(cells, family, window), *map(number, PAPER_AUROC[window][family])]

    header = [*(f"Here {each}" for each in LEVELS), *(f"Paper {each}" for each in LEVELS)]
    caption = f"AUROC {per(window)}: here, and the paper's on Gen1 with a trained host"
    return by_family(caption, header, row)


def by_window(caption: str, cells: Fields, measure: str) -> Table:
    rows = {
        family: {window: cell[measure] for window, cell in cells[family][str(WORST)].items()}
        for family in FAMILIES
    }
    return grid(caption, "Frames", rows)


def shares(caption: str, changes: Fields, measure: str) -> Table:
    rows = {
        family: {f"S{level}": each[measure] for level, each in levels.items()}
        for family, levels in changes.items()
        if measure in levels[str(WORST)]
    }
    return grid(caption, "", rows)


def by_layer(pooling: Fields, family: str, caption: str) -> Table:
    names = {
        "membrane_change": "Relative change of the membranes",
        "rho_mean": "Left of the change in the mean",
        "rho_variance": "Left of the change in the variance",
        "rho_kurtosis": "Left of the change in the kurtosis",
    }
    rows = {
        label: {f"Layer {layer}": value for layer, value in enumerate(pooling[family][name], 1)}
        for name, label in names.items()
    }
    return grid(f"{caption} ({pooling[family]['frames']} frames)", "", rows)
