"""A public set's samples, with the same classes and the paper's split whichever tool fetched it."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from sys import intern

from morphsnn.data import cifar_batches
from morphsnn.data.gestures import GESTURES
from morphsnn.data.public.catalog import set_named
from morphsnn.data.public.matching import Found, files_of
from morphsnn.data.samples import Part, Sample
from morphsnn.data.trials import listed_for_testing
from morphsnn.text import read_text
from snncore.errors import InputError
from snncore.events import labelled_spans

PARTS: dict[str, Part] = {"train": "train", "test": "test", "val": "test"}
FIRST_TESTED_SUBJECT = 24  # of DVS-Gesture's 29, where its trials_to_test.txt is missing
FIRST_TESTED_GROUP = 23  # of UCF101's 25
IMAGENET_ANSWERS = "LOC_val_solution.csv"


def public_samples(dataset: str, folder: Path, names: Sequence[str]) -> list[Sample]:
    """Each sample once, though the folder may hold it in several forms. Empty if there is none."""
    files = _one_copy_of_each(dataset, files_of(dataset, folder, names))
    if dataset == "dvs-gesture":
        return _gesture_set(folder, names, list(files))
    if dataset == "ucf101-dvs":
        return [_action(folder, file) for file in files]
    if dataset in ("cifar10-dvs", "n-caltech101"):
        return list(_nine_to_one(dataset, folder, files))
    samples: list[Sample] = []
    in_batches: list[Sample] = []
    unsorted = []
    for file in files:
        if "part" not in file.fields:
            in_batches += _cifar_batch(dataset, folder, file)
        elif "label" in file.fields:
            samples.append(_sample(dataset, folder, file.name, file.fields["label"], _part(file)))
        else:
            unsorted.append(file)
    if unsorted:
        samples += _imagenet_validation(folder, unsorted)
    return in_batches or samples  # Image files beside CIFAR's batches are copies.


def _one_copy_of_each(dataset: str, files: Iterable[Found]) -> Iterator[Found]:
    """A recording of gestures is one file or many, so whole recordings are compared."""
    copies: dict[str, list[Found]] = defaultdict(list)
    for file in files:
        label = "" if dataset == "imagenet" else file.fields.get("label", "")
        part = "" if dataset == "dvs-gesture" else file.fields.get("part", "")
        copies[f"{part.lower()}/{label}/{file.fields['id']}"].append(file)
    for key in sorted(copies):
        candidates = copies.pop(key)
        best = min(candidates, key=lambda file: file.layout)
        if "gesture" in best.fields:
            home = best.name.split("/")[:-3]
            alike = (file for file in candidates if file.layout == best.layout)
            yield from (file for file in alike if file.name.split("/")[:-3] == home)
        else:
            yield best


def _sample(
    dataset: str, folder: Path, name: str, label: str, part: Part, subject: str | None = None
) -> Sample:
    sensor = set_named(dataset).sensor
    return Sample(folder / name, name, intern(label), part, subject, None, False, dataset, sensor)


def _part(file: Found) -> Part:
    return PARTS[file.fields["part"].lower()]


def _gesture_set(folder: Path, names: Sequence[str], files: Sequence[Found]) -> list[Sample]:
    uncut = [folder / file.name for file in files if "part" not in file.fields]
    listed = listed_for_testing(folder, names, uncut)
    samples = []
    for file in files:
        is_late = int(file.fields["subject"]) >= FIRST_TESTED_SUBJECT
        is_tested = folder / file.name in listed if listed else is_late
        part = _part(file) if "part" in file.fields else PARTS["test" if is_tested else "train"]
        samples += _gestures(folder, file, part)
    return samples


def _gestures(folder: Path, file: Found, part: Part) -> list[Sample]:
    subject = f"subject{int(file.fields['subject'])}"
    sample = _sample("dvs-gesture", folder, file.name, "", part, subject)
    if "gesture" in file.fields:
        return [replace(sample, label=GESTURES[int(file.fields["gesture"])])]
    if (spans := labelled_spans(sample.path)) is None:
        raise InputError(
            f"{sample.path}: has no {sample.path.stem}_labels.csv beside it; unpack the set again"
        )
    names = {str(number): name for number, name in enumerate(GESTURES, 1)}
    return [
        replace(sample, label=names.get(label, label), span_us=(start_us, end_us))
        for label, start_us, end_us in spans
    ]


def _action(folder: Path, file: Found) -> Sample:
    """The clips of a group are cut from one video, so the group stays whole in validation too."""
    label, group = file.fields["label"], int(file.fields["group"])
    part: Part = "test" if group >= FIRST_TESTED_GROUP else "train"
    return _sample("ucf101-dvs", folder, file.name, label, part, f"group{group}")


def _nine_to_one(dataset: str, folder: Path, files: Iterable[Found]) -> Iterator[Sample]:
    """The last tenth of each class, rounded up, in the order of names as text."""
    by_label = defaultdict(list)
    for file in files:
        by_label[file.fields["label"]].append(file.name)
    for label, names in by_label.items():
        for index, name in enumerate(names):
            is_trained = index < 9 * len(names) // 10
            yield _sample(dataset, folder, name, label, "train" if is_trained else "test")


def _cifar_batch(dataset: str, folder: Path, file: Found) -> Iterator[Sample]:
    path = folder / file.name
    meta = path.with_name("batches.meta" if dataset == "cifar10" else "meta")
    classes = cifar_batches.read_class_names(meta)
    part: Part = "test" if path.name.startswith("test") else "train"
    for row, label in enumerate(cifar_batches.read_batch(path).labels):
        if not 0 <= label < len(classes):
            raise cifar_batches.damaged(path)
        name = cifar_batches.name_in_batch(file.name, row)
        yield _sample(dataset, folder, name, classes[label], part)


def _imagenet_validation(folder: Path, files: Sequence[Found]) -> list[Sample]:
    """Images in no class folder, which Kaggle's copy labels in a table some folders above."""
    home = (folder / files[0].name).absolute().parent
    tables = (parent / IMAGENET_ANSWERS for parent in home.parents[:4])
    if (table := next(filter(Path.is_file, tables), None)) is None:
        raise InputError(
            f"{home}: its images are not in class folders; sort them into folders such as "
            f"n01440764, or put {IMAGENET_ANSWERS} beside it"
        )
    rows = csv.reader(io.StringIO(read_text(table)))
    labels = {row[0].strip(): row[1].split()[0] for row in rows if row[1:] and row[1].strip()}
    if absent := next((file for file in files if file.fields["id"] not in labels), None):
        raise InputError(f"{table}: has no row for {absent.fields['id']}; download it again")
    return [_sample("imagenet", folder, f.name, labels[f.fields["id"]], "test") for f in files]
