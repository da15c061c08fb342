"""The robustness benchmark as one call."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import joblib
import torch

from snncore.app.progress import say, track
from snncore.errors import InputError
from ssel_gnn.attacks.gradient import STEPS
from ssel_gnn.graphs import with_split
from ssel_gnn.graphs.build import MASKS, names_of
from ssel_gnn.graphs.fields import AnyGraph, Fields
from ssel_gnn.reading import edges_of
from ssel_gnn.report import plan
from ssel_gnn.report.catalogue import Cell, Condition
from ssel_gnn.report.measuring import measure
from ssel_gnn.report.report import AttackReport
from ssel_gnn.report.store import FORMAT, Store
from ssel_gnn.report.study import Study, describe
from ssel_gnn.report.workers import as_finished

MAX_DEFAULT_JOBS = 8  # Each process holds torch and its own copy of the graph.
FITS_PER_JOB = 3  # Fewer would not repay the seconds that a process takes to start.
MAX_EDGES_SIDE_BY_SIDE = 1_000_000


def run_attacks(
    data: AnyGraph,
    out: str | Path,
    *,
    name: str,
    attacks: Sequence[str] | None = None,
    levels: Sequence[float] | None = None,
    modes: Sequence[str] | None = None,
    models: Sequence[str] | None = None,
    seeds: int = 3,
    published: str | Path | None = None,
    published_levels: Sequence[float] | None = None,
    ablations: bool = True,
    split: str | None = None,
    epochs: int | None = None,
    prbcd_steps: int = STEPS,
    jobs: int | None = None,
    overwrite: bool = False,
) -> AttackReport:
    """Measure what `out` still lacks, and write its `report.json` and `report.html`.

    Args:
        data: A graph with labels. Masks that it lacks are drawn, with seed 0.
        name: What the report calls the graph. With `published`, also its name in that folder.
        attacks: Keys of `ATTACKS`; by default, all that suit the graph.
        levels: Shares from 0 to 1, in place of each attack's own.
        modes: "evasion", "poisoning" or both, in place of each attack's own.
        models: Keys of `MODELS`; by default SSEL's two forms, the model without it, the baselines.
        published: A folder of attacked graphs in Pro-GNN's layout.
        published_levels: Only these of its levels, such as `[0.25, 5]`.
        split: What the report calls the split, such as "public split".
        epochs: For every model, in place of its own; for quick trials.
        jobs: Fits at a time, each in a process with one thread. 1 stays in this process.
    """
    for option, value in {"epochs": epochs, "prbcd_steps": prbcd_steps, "jobs": jobs}.items():
        if value is not None and value < 1:
            raise InputError(f"{option} is {value}; give 1 or more")
    name = Path(name).name if Path(name).is_absolute() else name  # A report gets passed on.
    given = all(f"{part}_mask" in data for part in ("train", "val", "test"))
    data = _for_workers(with_split(data, test=True))
    settings: dict[str, Any] = {
        "graph": describe(data),
        "epochs": epochs,
        "prbcd_steps": prbcd_steps,
    }
    if not settings["graph"]["test"]:
        raise InputError(f"{name}: its test nodes have no labels; label some of them")
    folder = None if published is None else Path(published)
    study = Study(data, folder, Path(name).stem, epochs, prbcd_steps)
    if folder is not None:
        settings["published_graph"] = describe(study.clean(plan.PUBLISHED_CLEAN))
    asked = plan.conditions(study, attacks, levels, modes, published_levels)
    cells = plan.cells(study, asked, models, seeds, ablations)

    store = Store(Path(out))
    with store.claimed(settings, overwrite) as about:
        done = store.read()
        missing = [cell for cell in cells if cell not in done]
        fits = plan.fits(missing, settings["graph"] == settings.get("published_graph"))
        jobs = jobs or _default_jobs(len(fits), settings["graph"]["edges"])
        searches = sum(cell.condition.attack == "prbcd" for cell in missing)
        say(
            f"{len(fits):,} fits and {searches:,} PRBCD searches to make, {jobs} at a time; "
            f"{len(cells) - len(missing):,} of {len(cells):,} results are already there"
        )
        _measure_all(study, fits, store, jobs)
        split = split or ("the split that came with it" if given else "a split drawn with seed 0")
        report = AttackReport(store.page, {"name": name, "split": split, **about}, store.read())
        FORMAT.write(store.json, report.to_dict())
        report.write_page()
    return report


def _for_workers(data: AnyGraph) -> Fields:
    """On the CPU, and with nothing that would make them import PyG."""
    tensors = {name: data[name].cpu() for name in ("y", *MASKS)} | {"edge_index": edges_of(data)}
    if "x" in data:
        tensors["x"] = torch.as_tensor(data.x, device="cpu")
    names = {name: names_of(data, name) for name in ("node_ids", "class_names", "feature_names")}
    return Fields(num_nodes=data.num_nodes, **tensors, **names)


def _default_jobs(fits: int, edges: int) -> int:
    if edges > MAX_EDGES_SIDE_BY_SIDE:
        return 1
    return max(1, min(int(joblib.cpu_count()), MAX_DEFAULT_JOBS, fits // FITS_PER_JOB))


def _measure_all(
    study: Study, fits: Mapping[Cell, list[Condition]], store: Store, jobs: int
) -> None:
    """Only this process writes, since it holds the folder's lock."""
    longest_first = sorted(fits.items(), key=lambda fit: (fit[0].seed, -len(fit[1])))
    calls = [partial(measure, study, *fit) for fit in longest_first]
    with closing(as_finished(calls, jobs)) as finished:
        for results in track(finished, "Fitting", len(fits)):
            for cell, result in results.items():
                store.write(cell, result)
