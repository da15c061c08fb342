"""`write_report`: measure a run, and write one page on it."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from morphsnn.data.layout import find_inputs
from morphsnn.evaluation import judged_samples
from morphsnn.insight.sampling import SAMPLES, check_draw, draw
from morphsnn.insight.sweep_results import read_sweep
from morphsnn.ood.comparison import compare_detectors
from morphsnn.report.findings import Findings
from morphsnn.report.gathering import embedding_of, measure_runs, previews_of
from morphsnn.report.sections import all_sections, summary
from morphsnn.report.subjects import Subject, open_runs
from morphsnn.run_folder import MODEL_FILE, model_file
from snncore.app.page import write_page
from snncore.errors import InputError
from snncore.files import AnyPath


@dataclass(frozen=True)
class WrittenReport:
    """Where the page is, and the numbers behind it."""

    page: Path
    findings: Findings


def write_report(
    run: AnyPath,
    data: AnyPath,
    out: AnyPath | None = None,
    *,
    beside: Sequence[AnyPath] = (),
    recording: AnyPath | None = None,
    unknown: AnyPath | None = None,
    sweep: AnyPath | None = None,
    samples: int | None = None,
    robustness_samples: int | None = None,
    seed: int = 0,
    title: str | None = None,
    note: str = "",
    manifest: AnyPath | None = None,
    dataset: str | None = None,
    device: str = "auto",
    overwrite: bool = False,
) -> WrittenReport:
    """Write an HTML page on a saved run, measured on the part of `data` that `evaluate` judges.

    Args:
        out: The page. By default it goes beside the model, as report.html in a run's folder.
        beside: Runs to compare with, on the same samples.
        recording: The file whose graphs and feature maps are shown; by default the first sample.
        unknown: A folder of unfamiliar inputs, for the embedding and the detectors.
        sweep: The folder of a sweep, to show too.
        samples: The most to use, in a stratified draw. By default 1,000, and for the robustness of
            a large model as few as 50.
        robustness_samples: The most to damage, which takes 37 passes; by default as `samples`.
        title, note: The page's heading, and more text for its opening paragraph.
    """
    page = _free_page(Path(out) if out else _beside_model(model_file(Path(run))), overwrite)
    check_draw(samples, seed)
    check_draw(robustness_samples, seed)
    # All that can be refused is read before the long measurements start.
    swept = read_sweep(Path(sweep)) if sweep else None
    classifiers = open_runs([run, *beside], device)
    name, first = next(iter(classifiers.items()))
    judged, part = judged_samples(first, data, manifest, dataset)
    drawn = draw(judged, samples or SAMPLES, seed)
    subjects = [Subject.of(*each, drawn, recording) for each in classifiers.items()]
    unfamiliar, detectors = [], None
    if unknown:
        unfamiliar = draw(find_inputs(Path(unknown)), samples or SAMPLES, seed)
        detectors = compare_detectors(first, data, unknown, manifest=manifest, dataset=dataset)

    runs = measure_runs(subjects, part, robustness_samples or samples, seed)
    findings = Findings(
        runs,
        available=len(judged),
        recording=str(recording or drawn[0].name),
        previews=previews_of(subjects[0], runs[0]),
        embedding=embedding_of(subjects[0], runs[0], unfamiliar, seed),
        detectors=detectors,
        sweep=swept,
    )
    page.parent.mkdir(parents=True, exist_ok=True)
    opening = f"{summary(findings)} {note}".rstrip()
    with warnings.catch_warnings():  # Figures draw a box for such a letter, and tables show it.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        write_page(page, title or f"MorphSNN: {name}", opening, all_sections(findings))
    return WrittenReport(page, findings)


def _beside_model(model: Path) -> Path:
    return (
        model.with_name("report.html") if model.name == MODEL_FILE else model.with_suffix(".html")
    )


def _free_page(page: Path, overwrite: bool) -> Path:
    if page.is_dir() or page.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{page}: is no name for a page; give --out a file that ends in .html")
    if page.exists() and not overwrite:
        raise InputError(f"{page}: already exists; choose another --out, or add --overwrite")
    if not (nearest := next(filter(Path.exists, page.absolute().parents))).is_dir():
        raise InputError(f"{nearest}: is a file, so it cannot hold the page; choose another --out")
    return page
