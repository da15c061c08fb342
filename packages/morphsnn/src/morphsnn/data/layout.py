"""Reading labels, parts and subjects from the way that a data folder is laid out."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from morphsnn.data.files import find_recordings
from morphsnn.data.manifest import Entry, find_manifest, read_manifest
from morphsnn.data.names import PART_WORDS, composed, part_named, subject_named
from morphsnn.data.samples import Part, Sample
from morphsnn.progress import say, some_of
from snncore.errors import InputError
from snncore.events import labelled_spans


def find_samples(folder: Path, manifest: Path | None = None) -> list[Sample]:
    """The labelled samples in `folder`, in order of name. docs/training.md lists the layouts."""
    manifest = manifest or find_manifest(folder)
    paths = {
        composed(path.relative_to(folder).as_posix()): path
        for path in find_recordings(folder, manifest)
    }
    entries = read_manifest(manifest, folder, list(paths)) if manifest else {}
    test_trials = _test_trials(folder)
    samples = []
    for name in sorted(paths):
        entry = entries.get(name) or Entry(part="test" if name in test_trials else None)
        samples += _cut(Sample(paths[name], name, entry.label, entry.part, entry.subject))

    samples = list(_placed(samples, _part_folders(folder, samples)))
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
    spans = labelled_spans(sample.path)
    if spans is None:
        return [sample]
    return [
        replace(sample, label=str(span.label), span_us=(span.start_us, span.end_us))
        for span in spans
    ]


def _test_trials(folder: Path) -> set[str]:
    """DVS-Gesture keeps all recordings in one folder, and lists those for testing in a file."""
    listing = folder / "trials_to_test.txt"
    return set(listing.read_text("utf-8-sig", "replace").split()) if listing.is_file() else set()


def _part_folders(folder: Path, samples: Sequence[Sample]) -> dict[PurePosixPath, Part]:
    """The train, validation and test folders, which may lie inside the folder of an archive."""
    paths = [(PurePosixPath(sample.name).parts, sample) for sample in samples]
    root = PurePosixPath()
    while True:
        paths = [(steps, sample) for steps, sample in paths if len(steps) > 1]
        children = {steps[0] for steps, _ in paths}
        named = {child: part for child in children if (part := part_named(child))}
        if named or len(children) != 1:
            break
        root /= children.pop()
        paths = [(steps[1:], sample) for steps, sample in paths]

    with_classes = {steps[0] for steps, sample in paths if len(steps) > 2 or sample.label}
    if root.parts and not with_classes:  # A single class, as in cars/test/0001.dat.
        return {}
    if len(set(named.values())) < 2:
        # "train" may be a class, beside "car" and "bus". Then its recordings lie directly in it.
        named = {child: part for child, part in named.items() if child in with_classes}
        if named and (others := sorted(children - named.keys())):
            raise InputError(
                f"{folder / root}: cannot tell whether {some_of(sorted(named))} is a class or a "
                f"part of the data, beside {some_of(others)}; rename it, or move the others out"
            )
    return {root / child: part for child, part in named.items()}


def _placed(samples: Sequence[Sample], parts: dict[PurePosixPath, Part]) -> Iterator[Sample]:
    """Fill in from each path what no manifest or labels file gave. No class leaves no label."""
    for sample in samples:
        path, part = PurePosixPath(sample.name), None
        if parts:
            home = next((parent for parent in path.parents if parent in parts), None)
            if home is None:
                yield sample if sample.part else replace(sample, label="")
                continue
            path, part = path.relative_to(home), parts[home]
        label, steps = sample.label, path.parts
        if not label and len(steps) > 1:
            label, steps = steps[0], steps[1:]
            part = part or PART_WORDS.get(steps[0].lower())  # As in cars/test/0001.dat.
        subject = sample.subject or subject_named("/".join(steps))
        yield replace(sample, label=label, part=sample.part or part, subject=subject)
