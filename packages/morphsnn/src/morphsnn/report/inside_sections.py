"""The sections on what happens inside the networks (Appendices F and G.2)."""

from morphsnn.report import curves, pictures
from morphsnn.report.findings import Findings, RunFindings
from snncore.app.page import Section, Table


def inside_sections(findings: Findings) -> list[Section]:
    runs = findings.runs
    return [
        _dirichlet(runs),
        _firing_rates(runs),
        _graphs(runs, findings.recording),
        _feature_maps(runs, findings.recording),
        _embedding(findings),
    ]


def _dirichlet(runs: list[RunFindings]) -> Section:
    heading = "Dirichlet energy"
    histories = {
        run.title: [each for each in run.training.history if each.dirichlet_energy is not None]
        if run.training
        else []
        for run in runs
    }
    if any(histories.values()):
        return Section(
            heading,
            "How much the signal differs between linked nodes (Eq. 28), on the validation part "
            "after each epoch, for each value of a node's map. Before diffusion the source alone "
            "holds it, so that curve follows how strongly the source fires. The share that "
            "diffusion leaves depends on the graphs.",
            curves.dirichlet_figure(histories),
        )
    if any(run.classifier.model.config.plastic for run in runs):
        return Section(heading, "It was not recorded when this model was trained.")
    return Section(
        heading,
        "There is none to show. A static graph gives each node the same share, so the energy "
        "after diffusion is always 0, and a random directed graph does not diffuse.",
    )


def _firing_rates(runs: list[RunFindings]) -> Section:
    rates = {run.title: run.activity.rates for run in runs}
    overall = ", ".join(f"{title} {each.overall:.1%}" for title, each in rates.items() if each)
    if not overall:
        return Section("Firing rates", "MorphANN has no spikes.")
    return Section(
        "Firing rates",
        "Spikes per neuron and step. In each stage, node 0 is the source. Over all neurons: "
        f"{overall}.",
        curves.rates_figure(rates),
    )


def _graphs(runs: list[RunFindings], recording: str) -> Section:
    heading = "The graphs, step by step"
    run = next((run for run in runs if run.example.graphs), None)
    if run is None:
        return Section(heading, "The graphs are fixed: every input and step has the same ones.")
    return Section(
        heading,
        f"{run.title} on {recording}, which it reads as {run.example.answer}. Lines are the edges "
        "that pruning kept, at the mean of their two directions; a node's edge to itself is its "
        "colour. The area of a node grows with the share of the source's output that ends on it. "
        "Node 0, at the top, is the source.",
        pictures.graphs_figure(run.example),
    )


def _feature_maps(runs: list[RunFindings], recording: str) -> Section:
    stages = max(len(run.activity.silent_shares) for run in runs)
    rows = [[run.title, *(f"{share:.1%}" for share in run.activity.silent_shares)] for run in runs]
    header = ["Run", *(f"Stage {number}" for number in range(1, stages + 1))]
    return Section(
        "Feature maps",
        f"The stages' output for {recording}, averaged over time: the "
        "mean of all channels, then single channels. Maps of one stage share their colour scale.",
        pictures.maps_figure({run.title: run.example for run in runs}),
        [Table("Places in the output that stay 0 at every step, over all samples", header, rows)],
    )


def _embedding(findings: Findings) -> Section:
    first = findings.runs[0]
    if findings.embedding is None:
        return Section("Signatures", "There are too few different signatures to draw.")
    signature = (
        "first stage's graphs before pruning, over all steps"
        if first.classifier.model.config.plastic
        else "features, since this model's graphs are fixed"
    )
    return Section(
        "Signatures",
        f"Each point is a sample, placed by t-SNE from the {signature}. Neighbours are alike; the "
        "distances between groups mean little.",
        pictures.embedding_figure(findings.embedding),
    )
