"""What the commands print."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING

from snncore.app.command import (
    print_captioned,
    print_error,
    print_json,
    print_lines,
    print_paths,
    print_table,
)

if TYPE_CHECKING:
    from ssel_gnn.demo.workflow import Demo
    from ssel_gnn.report.report import AttackReport
    from ssel_gnn.runs import Labels, Run


@contextmanager
def stop_explained() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        print_error("stopped; run again to resume, without --overwrite")
        raise


def print_run(run: "Run", as_json: bool) -> None:
    from ssel_gnn.runs.folder import LABELS, MODEL, REFINED, REPORT, SUSPECT

    if as_json:
        return print_json({"run": run.folder, **run.report})
    for part, size in (("validation", "val_nodes"), ("test", "test_nodes")):
        accuracy, nodes = run.report[f"{part}_accuracy"], run.report["sizes"][size]
        if accuracy is not None and nodes:
            print_lines(f"{part.capitalize()} accuracy: {accuracy:.1%} of {nodes:,} nodes")
    candidate, settings = run.report["choices"]["candidate"], run.classifier.model_.settings
    print_lines(f'Validation chose "{candidate}", which {settings.edge_use}', "")
    files = {"Labels": LABELS, "Suspect edges": SUSPECT, "Refined graph": REFINED}
    files |= {"Model": MODEL, "Report": REPORT}
    return print_paths({caption: run.folder / name for caption, name in files.items()})


def print_labels(found: "Labels", as_json: bool) -> None:
    rows = zip(found.ids, found.labels, found.confidence, strict=True)
    if as_json:
        print_json(*({"id": n, "label": label, "confidence": round(c, 6)} for n, label, c in rows))
    else:
        cells = ((node, label, f"{confidence:.3f}") for node, label, confidence in rows)
        print_table([("id", "label", "confidence"), *cells])


def print_report(report: "AttackReport", as_json: bool) -> None:
    if as_json:
        return print_json(report.to_dict())
    print_captioned(report.headline)
    return print_paths({"Report": report.page})


def print_demo(demo: "Demo", as_json: bool) -> None:
    if as_json:
        return print_json({"simulated": True, **asdict(demo)})
    print_captioned(demo.table())
    print_lines(f"Planted edges are found at AUROC {demo.auroc:.2f}", "")
    return print_paths({"Graph": demo.graph, "Run": demo.run, "Plots": demo.page})
