"""Reading labels, parts and subjects from the way that a data folder is laid out."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from morphsnn.data.class_folders import pass_class_folders
from morphsnn.data.files import file_named, find_recordings
from morphsnn.data.manifest import Entry, read_manifest
from morphsnn.data.names import composed, subjects_named
from morphsnn.data.part_folders import pass_parts_within_classes
from morphsnn.data.routes import Route
from morphsnn.data.samples import Sample
from morphsnn.data.trials import listed_for_testing
from snncore.app.progress import say, some_of
from snncore.errors import InputError
from snncore.events import labelled_spans


def find_inputs(folder: Path, dataset: str | None = None) -> list[Sample]:
    """Unfamiliar inputs, which need no labels."""
    return [Sample(p, p.relative_to(folder).as_posix(), "") for p in find_recordings(folder)]


def find_samples(
    folder: Path, manifest: Path | None = None, dataset: str | None = None
) -> list[Sample]:
    """The labelled samples in `folder`, in order of name. docs/training.md lists the layouts."""
    manifest = manifest or file_named(folder, "manifest.csv")
    paths = {
        composed(path.relative_to(folder).as_posix()): path
        for path in find_recordings(folder, manifest)
    }
    entries = read_manifest(manifest, folder, list(paths)) if manifest else {}
    without_part = [path for name, path in paths.items() if not entries.get(name, Entry()).part]
    tested = listed_for_testing(folder, without_part)
    samples = []
    for name in sorted(paths):
        entry = entries.get(name, Entry())
        part = "test" if paths[name] in tested else entry.part
        samples += _cut(Sample(paths[name], name, entry.label, part, entry.subject))

    samples = _placed(folder, samples)
    labelled = [sample for sample in samples if sample.label]
    if not labelled:
        raise InputError(
            f"{folder}: its recordings are not in class folders; put them in one subfolder for "
            "each class, or give their labels in a manifest.csv"
        )
    if loose := [sample.name for sample in samples if not sample.label]:
        say(f"Skipping files that are in no class folder: {some_of(loose)}")
    if manifest and (missing := [each.name for each in labelled if each.name not in entries]):
        raise InputError(f"{manifest}: has no row for {some_of(missing)}; list every recording")
    return labelled


def _cut(sample: Sample) -> list[Sample]:
    spans = None if sample.is_image else labelled_spans(sample.path)
    if spans is None:
        return [sample]
    return [
        replace(sample, label=str(span.label), span_us=(span.start_us, span.end_us))
        for span in spans
    ]


def _placed(folder: Path, samples: Sequence[Sample]) -> list[Sample]:
    """Fill in from each path what no manifest or labels file gave. No class leaves no label."""
    routes = [Route(each, folder, tuple(each.name.split("/")[:-1]), each.label) for each in samples]
    undecided = [route for route in routes if not (route.label and route.sample.part)]
    pass_class_folders(undecided)
    pass_parts_within_classes(undecided)
    return [_arrived(route) for route in routes]


def _arrived(route: Route) -> Sample:
    sample = replace(route.sample, label=route.label, part=route.sample.part or route.part)
    if sample.subject:
        return sample
    folders = [*route.sources, *(name for name in route.ahead if name != route.label)]
    subjects = subjects_named("/".join([*folders, sample.path.name]))
    if len(subjects) > 1:
        return replace(sample, subject_is_unclear=True)
    return replace(sample, subject=min(subjects, default=None))
