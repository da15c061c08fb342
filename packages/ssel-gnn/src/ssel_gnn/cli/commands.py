"""The commands."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import ssel_gnn
from snncore.app.command import Device, Json, Overwrite, new_app
from ssel_gnn.cli import options, output
from ssel_gnn.cli.options import Edges, Epochs, Features, Graph, Labels, Root, Seed, Split

app = new_app("Label the nodes of a graph whose edges cannot all be trusted, and rank its edges.")


@app.command()
def train(
    out: Annotated[Path, Option(metavar="RUN", help="The folder for the model and its results.")],
    graph: Graph = None,
    edges: Edges = None,
    features: Features = None,
    labels: Labels = None,
    form: Annotated[
        Literal["diffusion", "spiking"],
        Option(help="With spiking, every message across an edge is a spike."),
    ] = "diffusion",
    seed: Seed = 0,
    epochs: Epochs = None,
    hidden: Annotated[int, Option(help="Neurons in a layer.")] = 64,
    device: Device = "auto",
    split: Split = 0,
    root: Root = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Train, and write labels, the refined graph and suspect edges."""
    run = ssel_gnn.train(
        graph,
        out,
        edges=edges,
        features=features,
        labels=labels,
        split=split,
        root=root,
        form=form,
        seed=seed,
        epochs=epochs,
        hidden=hidden,
        device=device,
        overwrite=overwrite,
    )
    output.print_run(run, as_json)


@app.command()
def predict(
    run: Annotated[Path, Argument(metavar="RUN", help="A folder that `train` wrote.")],
    graph: Graph = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Also write the three result files here.")
    ] = None,
    edges: Edges = None,
    features: Features = None,
    labels: Labels = None,
    device: Device = "auto",
    split: Split = 0,
    root: Root = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Label a changed graph or a new one: a line for each node."""
    found = ssel_gnn.predict(
        run,
        graph,
        out,
        edges=edges,
        features=features,
        labels=labels,
        split=split,
        root=root,
        device=device,
        overwrite=overwrite,
    )
    output.print_labels(found, as_json)


@app.command()
def attack(
    out: Annotated[Path, Option(metavar="REPORT", help="The folder to write the report into.")],
    graph: Graph = None,
    edges: Edges = None,
    features: Features = None,
    labels: Labels = None,
    attacks: options.Attacks = None,
    levels: options.Levels = None,
    modes: options.Modes = None,
    models: options.Models = None,
    seeds: Annotated[int, Option(min=1, help="How many seeds to average.")] = 3,
    published: options.Published = None,
    published_levels: options.PublishedLevels = None,
    ablations: Annotated[bool, Option(help="Also train SSEL without each of its parts.")] = True,
    epochs: Epochs = None,
    jobs: Annotated[
        int | None, Option(min=1, help="Fits at a time.  [default: up to one for each core, and 8]")
    ] = None,
    split: Split = 0,
    root: Root = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Measure accuracy under attack, beside baselines. The same command resumes a stopped run."""
    with output.stop_explained():
        from ssel_gnn.graphs.load import read_source

        report = ssel_gnn.run_attacks(
            read_source(graph, edges, features, labels, split, root),
            out,
            name=graph or str(edges),
            attacks=attacks,
            levels=levels,
            modes=modes,
            models=models,
            seeds=seeds,
            published=published,
            published_levels=published_levels,
            ablations=ablations,
            split=f"its stored split {split}" if split else None,
            epochs=epochs,
            jobs=jobs,
            overwrite=overwrite,
        )
    output.print_report(report, as_json)


@app.command()
def demo(
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write into.")] = Path(
        "runs/ssel-demo"
    ),
    seed: Seed = 0,
    device: Device = "auto",
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Tamper with a simulated graph, train on it, and write a page of plots."""
    output.print_demo(
        ssel_gnn.run_demo(out, seed=seed, device=device, overwrite=overwrite), as_json
    )
