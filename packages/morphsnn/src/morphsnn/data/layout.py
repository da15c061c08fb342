"""Reading labels, parts and subjects from the way that a data folder is laid out."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from morphsnn.data.class_folders import pass_class_folders
from morphsnn.data.files import data_files, file_named, list_files
from morphsnn.data.manifest import Entry, read_manifest
from morphsnn.data.names import composed, subjects_named
from morphsnn.data.part_folders import pass_parts_within_classes
from morphsnn.data.public.catalog import set_named
from morphsnn.data.public.download import way_to_get
from morphsnn.data.public.matching import is_set, recognised
from morphsnn.data.public.sets import public_samples
from morphsnn.data.routes import Route
from morphsnn.data.samples import Sample
from morphsnn.data.trials import listed_for_testing
from snncore.app.progress import say, some_of
from snncore.errors import InputError
from snncore.events import labelled_spans
from snncore.files import AnyPath


def find_samples(
    folder: AnyPath,
    manifest: AnyPath | None = None,
    dataset: str | None = None,
    *,
    likely: str | None = None,
) -> list[Sample]:
    """The labelled samples in `folder`. docs/datasets.md lists the layouts.

    Args:
        dataset: The public set that `folder` holds. By default only a sure sign of one counts.
        likely: A set to read `folder` as if it is that set, even without a sure sign.
    """
    if dataset and manifest:
        raise InputError(f"{manifest}: {dataset} has its own labels and split; leave one out")
    folder = Path(folder)
    names = _listing(folder, dataset)
    manifest = Path(manifest) if manifest else file_named(folder, "manifest.csv")
    if not dataset and not manifest:
        dataset = likely if likely and is_set(likely, folder, names) else recognised(folder, names)
    return _public(dataset, folder, names) if dataset else _labelled(folder, names, manifest)


def find_inputs(folder: Path) -> list[Sample]:
    """Recordings or images that need no labels: the test part, or all if there are no parts."""
    if folder.is_file():
        return _cut(Sample(folder, folder.name, ""))
    if not folder.exists():
        raise InputError(f"{folder}: no such file or folder; check the path")
    names = list_files(folder)
    manifest = file_named(folder, "manifest.csv")
    if not manifest and (dataset := recognised(folder, names)):
        return held_out(_public(dataset, folder, names))[0]
    samples, _ = _unplaced(folder, names, manifest)
    with suppress(InputError):  # Which folders are the classes does not matter here.
        samples = _placed(folder, samples)
    return held_out(samples)[0]


def held_out(samples: list[Sample]) -> tuple[list[Sample], str]:
    """The test part, or else the validation part, or else all of them; and which it is."""
    for part in ("test", "validation"):
        if chosen := [sample for sample in samples if sample.part == part]:
            return chosen, part
    return samples, "all"


def _listing(folder: Path, dataset: str | None) -> list[str]:
    if dataset and set_named(dataset) and not folder.exists():
        raise InputError(
            f"{folder}: no such folder; check the path, or {way_to_get(dataset, folder)}"
        )
    return list_files(folder)


def _public(dataset: str, folder: Path, names: Sequence[str]) -> list[Sample]:
    public = set_named(dataset)
    samples = public_samples(dataset, folder, names)
    if not samples and not public.sensor:
        samples = _exported_images(folder, names, public.classes)
    if not samples:
        raise InputError(
            f"{folder}: does not hold {dataset} unpacked; leave out --dataset if it holds other "
            f"data, or {way_to_get(dataset, folder)}"
        )
    share = f"{len(samples):,} of its {public.samples:,} samples"
    say(f"Reading {folder} as {dataset}" + f", with {share}" * (len(samples) < public.samples))
    return samples


def _exported_images(folder: Path, names: Sequence[str], classes: int) -> list[Sample]:
    """A set of images saved in class folders of any names, which must come with its parts."""
    with suppress(InputError):
        samples = _labelled(folder, names, None)
        has_classes = len({sample.label for sample in samples}) == classes
        if samples[0].is_image and has_classes and (part := held_out(samples)[1]) != "all":
            return [replace(each, part="test") if each.part == part else each for each in samples]
    return []


def _labelled(folder: Path, names: Sequence[str], manifest: Path | None) -> list[Sample]:
    samples, entries = _unplaced(folder, names, manifest)
    samples = _placed(folder, samples)
    labelled = [sample for sample in samples if sample.label]
    if not labelled:
        raise InputError(
            f"{folder}: its {'images' if samples and samples[0].is_image else 'recordings'} are "
            "not in class folders; put them in one subfolder for each class, or give their labels "
            "in a manifest.csv"
        )
    if loose := [sample.name for sample in samples if not sample.label]:
        say(f"Skipping files that are in no class folder: {some_of(loose)}")
    if manifest and (missing := [each.name for each in labelled if each.name not in entries]):
        raise InputError(f"{manifest}: has no row for {some_of(missing)}; list every file")
    return labelled


def _unplaced(
    folder: Path, names: Sequence[str], manifest: Path | None
) -> tuple[list[Sample], dict[str, Entry]]:
    """The samples in order of name, with what a manifest, a listing or a labels file says."""
    paths = {composed(name): folder / name for name in data_files(folder, names, manifest)}
    entries = read_manifest(manifest, folder, list(paths)) if manifest else {}
    no_entry = Entry()
    without_part = [path for name, path in paths.items() if not entries.get(name, no_entry).part]
    tested = listed_for_testing(folder, names, without_part)
    has_labels_files = any(name.lower().endswith("_labels.csv") for name in names)
    samples = []
    for name in sorted(paths):
        entry = entries.get(name, no_entry)
        part = "test" if tested and paths[name] in tested else entry.part
        sample = Sample(paths[name], name, entry.label, part, entry.subject)
        samples += _cut(sample) if has_labels_files else [sample]
    return samples, entries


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
    sample = route.sample
    subjects = {sample.subject}
    if not sample.subject:
        folders = [*route.sources, *(name for name in route.ahead if name != route.label)]
        subjects = {*subjects_named("/".join([*folders, sample.path.name]))}
    subject = subjects.pop() if len(subjects) == 1 else None
    part = sample.part or route.part
    return Sample(
        sample.path, sample.name, route.label, part, subject, sample.span_us, bool(subjects)
    )
