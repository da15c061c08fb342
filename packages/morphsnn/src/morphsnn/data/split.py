"""Setting validation samples aside, so that no subject and no recording is on two sides."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, compress

from morphsnn.data.samples import Sample
from morphsnn.data.survey import Survey, digest
from snncore.app.progress import say, some_of
from snncore.errors import InputError


def with_validation(
    samples: Sequence[Sample], survey: Survey, share: float, seed: int
) -> list[Sample]:
    """The samples, each with a part. A validation part that the data came with is kept."""
    samples = [sample if sample.part else replace(sample, part="train") for sample in samples]
    if not any(sample.part == "validation" for sample in samples):
        samples = _split(samples, survey, share, seed)
    _report_leaks(samples, "Subjects", lambda sample: sample.subject, lambda sample: sample.subject)
    _report_leaks(
        samples, "Copies of", lambda sample: survey[sample.path].digest, lambda sample: sample.name
    )
    return samples


def _split(samples: Sequence[Sample], survey: Survey, share: float, seed: int) -> list[Sample]:
    training = [sample for sample in samples if sample.part == "train"]
    if unclear := next((sample for sample in training if sample.subject_is_unclear), None):
        raise InputError(
            f"{unclear.path}: cannot tell whether S or P numbers the person; spell that one out "
            "in the names, as in subject02, or give each file's subject in a manifest.csv"
        )
    by_file = [_identity(sample, survey) for sample in training]
    for group_names in (_by_subject(training, by_file), by_file):
        groups: dict[str, list[str]] = defaultdict(list)
        for sample, group in zip(training, group_names, strict=True):
            groups[group].append(sample.label)
        if held := hold_out(groups, share, seed):
            is_held = [group in held for group in group_names]
            say(_describe(training, is_held, subjects_are_whole=group_names is not by_file))
            chosen = iter(is_held)
            return [
                replace(each, part="validation") if each.part == "train" and next(chosen) else each
                for each in samples
            ]
    raise InputError(
        f"{training[0].path.parent}: too few different {_kind(training)}s to set any aside for "
        "validation; give each class at least two"
    )


def _identity(sample: Sample, survey: Survey) -> str:
    """Copies share it. A public set's files have the same names in every tool's format."""
    if sample.dataset and not sample.subject:
        return f"{sample.label}/{sample.path.stem}"
    return survey[sample.path].digest


def _kind(samples: Sequence[Sample]) -> str:
    return "image" if samples[0].is_image else "recording"


def _by_subject(samples: Sequence[Sample], files: Sequence[str]) -> list[str]:
    """Each sample's group. Subjects who share a file are one group, with every copy of it."""
    joined_to: dict[str, str] = {}

    def group(name: str) -> str:
        while name in joined_to:
            name = joined_to[name]
        return name

    owners: dict[str, str] = {}
    for sample, file in zip(samples, files, strict=True):
        if sample.subject:
            owner = owners.setdefault(file, sample.subject)
            first, second = sorted((group(owner), group(sample.subject)))
            if first != second:
                joined_to[second] = first
    return [group(owners.get(file, file)) for file in files]


def _describe(training: Sequence[Sample], is_held: Sequence[bool], subjects_are_whole: bool) -> str:
    subjects = {sample.subject for sample in training} - {None}
    kind = _kind(training)
    if not subjects and training[0].dataset:
        return f"Validating on {sum(is_held):,} of the set's {len(training):,} training {kind}s"
    if not subjects:
        return (
            f"Splitting by {kind}, as no subjects are named. If {kind}s share a person or "
            "a scene, name it as their subject in a manifest.csv, or validation will flatter"
        )
    if not subjects_are_whole:
        return (
            f"Splitting by {kind}: leaving out any subject would leave a class untrained. "
            "Validation will not show how well new subjects are recognised"
        )
    held_subjects = {sample.subject for sample in compress(training, is_held)} - {None}
    note = f"Validating on {len(held_subjects)} of {len(subjects)} subjects"
    if unnamed := [sample.name for sample in training if not sample.subject]:
        note += f". Splitting by {kind} where none is named: {some_of(unnamed)}"
    return note


def hold_out(groups: Mapping[str, Sequence[str]], share: float, seed: int) -> set[str]:
    """Whole groups that hold about `share` of each class, and never all of one.

    `groups` has the label of each sample in each group. Its order has no effect.
    """
    totals = Counter(chain.from_iterable(groups.values()))
    taken: Counter[str] = Counter()

    def nears_the_share(counts: Counter[str]) -> bool:
        gaps = {label: share * totals[label] - taken[label] for label in counts}
        return sum(abs(gaps[label] - n) - abs(gaps[label]) for label, n in counts.items()) < 0

    def adds_a_class(counts: Counter[str]) -> bool:
        return any(not taken[label] for label in counts)

    shuffled = sorted(groups, key=lambda name: digest([seed, name]))
    smallest_first = sorted(shuffled, key=lambda name: len(groups[name]))
    held = set()
    for names, wanted in ((shuffled, nears_the_share), (smallest_first, adds_a_class)):
        for name in names:
            if wanted is adds_a_class and len(taken) == len(totals):
                break
            counts = Counter(groups[name])
            leaves_some = all(taken[label] + n < totals[label] for label, n in counts.items())
            if name not in held and leaves_some and wanted(counts):
                held.add(name)
                taken.update(counts)
    return held


def _report_leaks(
    samples: Sequence[Sample],
    what: str,
    key: Callable[[Sample], str | None],
    shown: Callable[[Sample], str | None],
) -> None:
    """Parts that the data came with are respected, but their overlaps flatter the figures."""
    trained = {key(sample) for sample in samples if sample.part == "train"} - {None}
    for part in ("validation", "test"):
        leaked = {
            str(shown(each)) for each in samples if each.part == part and key(each) in trained
        }
        if leaked:
            say(
                f"{what} {some_of(sorted(leaked))} are in both the training and the {part} part, "
                f"so {part} accuracy may be too high"
            )
