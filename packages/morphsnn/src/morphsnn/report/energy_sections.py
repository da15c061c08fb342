"""The sections on operations and energy (Appendix G)."""

from collections.abc import Iterator

from matplotlib.ticker import EngFormatter

from morphsnn.insight.cost import ACCESS_J, Cost
from morphsnn.report import curves
from morphsnn.report.findings import RunFindings
from snncore.app.page import Section, Table
from snncore.operations import ADDITION_J, MAC_J

WAYS = ("effective", "paper's")


def energy_sections(runs: list[RunFindings]) -> list[Section]:
    first = runs[0].activity
    method = (
        "This is an estimate from counts, not a measurement of any chip. All figures are means "
        f"for one sample. A multiply-accumulate (MAC) is taken as {MAC_J * 1e12:g} pJ, an addition "
        f"as {ADDITION_J * 1e12:g} pJ and a memory access as {ACCESS_J * 1e12:g} pJ, as in the "
        "paper's Tables 8 and 9 (45 nm). The paper's count takes each spike as one addition at "
        "each synapse that it reaches. But spikes are pooled and weighted before most layers read "
        "them, so the effective count takes a MAC for every input other than 0 and 1, and adds "
        "the neurons' own work."
    )
    by_layer = f"The layers of {runs[0].title}. The figure shows the effective count."
    if first.diffusion_bound_j:
        by_layer += (
            " Diffusing whole maps by dense products (Eqs. 39 to 41) would add "
            f"{_joules(first.diffusion_bound_j)} of arithmetic; neither count needs that."
        )
    totals = [_operations_table(runs), _memory_table(runs)]
    layers = [
        _layer_table("Effective count", first.effective),
        _layer_table("The paper's count", first.paper),
    ]
    return [
        Section("Operations and estimated energy", method, tables=totals),
        Section(
            "Estimated energy by layer", by_layer, curves.energy_figure(first.effective), layers
        ),
    ]


def _totals(runs: list[RunFindings]) -> Iterator[tuple[RunFindings, Cost]]:
    for run in runs:
        for way, costs in zip(WAYS, (run.activity.effective, run.activity.paper), strict=True):
            yield run, Cost.total(way, costs)


def _operations_table(runs: list[RunFindings]) -> Table:
    header = ["Run", "Count", "Steps", "Parameters", "Firing rate", "Additions", "MACs", "Energy"]
    rows = [
        [
            *(run.title, cost.name, str(run.classifier.framing.input_shape[0])),
            f"{run.parameters:,}",
            f"{run.activity.rates.overall:.1%}" if run.activity.rates else "-",
            *_arithmetic(cost),
        ]
        for run, cost in _totals(runs)
    ]
    return Table("Arithmetic alone, as in Table 8", header, rows)


def _memory_table(runs: list[RunFindings]) -> Table:
    header = ["Run", "Count", *curves.ENERGY_TITLES.values(), "Total"]
    rows = [
        [run.title, cost.name, *map(_joules, [*cost.breakdown_j.values(), cost.total_j])]
        for run, cost in _totals(runs)
    ]
    return Table("With memory traffic, as in Table 9", header, rows)


def _layer_table(caption: str, costs: list[Cost]) -> Table:
    header = ["Layer", "Additions", "MACs", "Arithmetic", "Memory accesses", "Total energy"]
    rows = [
        [
            *(cost.name, *_arithmetic(cost)),
            f"{cost.potentials + cost.parameters + cost.in_out:,}",
            _joules(cost.total_j),
        ]
        for cost in [*costs, Cost.total("All", costs)]
    ]
    return Table(caption, header, rows)


def _arithmetic(cost: Cost) -> list[str]:
    return [f"{cost.additions:,}", f"{cost.macs:,}", _joules(cost.energy_j)]


def _joules(energy_j: float) -> str:
    return EngFormatter("J", sep="\N{NO-BREAK SPACE}").format_data(float(f"{energy_j:.3g}"))
