"""`write_report`: measure a run, and write one page on it."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from morphsnn.report.findings import Findings
from morphsnn.report.gathering import gather
from morphsnn.report.sections import all_sections, summary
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
    seed: int = 0,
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
    """
    page = _free_page(Path(out) if out else _beside_model(model_file(Path(run))), overwrite)
    findings = gather(
        *([run, *beside], data),
        recording=recording,
        unknown=unknown,
        sweep=sweep,
        samples=samples,
        seed=seed,
        manifest=manifest,
        dataset=dataset,
        device=device,
    )
    page.parent.mkdir(parents=True, exist_ok=True)
    title = f"MorphSNN: {findings.runs[0].name}"
    with warnings.catch_warnings():  # Figures draw a box for such a letter, and tables show it.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        write_page(page, title, summary(findings), all_sections(findings))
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
