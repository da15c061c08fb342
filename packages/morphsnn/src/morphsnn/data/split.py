"""Setting validation samples aside, so that no subject and no recording is on two sides."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from morphsnn.data.samples import Sample
from morphsnn.data.survey import Survey, digest
from morphsnn.progress import say, some_of
from snncore.errors import InputError


def with_validation(
    samples: Sequence[Sample], survey: Survey, share: float, seed: int
) -> list[Sample]:
    """The samples, each with a part. A validation part that the data came with is kept."""
    samples = [replace(sample, part=sample.part or "train") for sample in samples]
    if not any(sample.part == "validation" for sample in samples):
        samples = _split(samples, survey, share, seed)
    _report_leaks(samples, "Subjects", lambda sample: sample.subject, lambda sample: sample.subject)
    _report_leaks(
        samples, "Copies of", lambda sample: survey[sample.path].digest, lambda sample: sample.name
    )
    return samples


def _split(samples: Sequence[Sample], survey: Survey, share: float, seed: int) -> list[Sample]:
    def by_recording(sample: Sample) -> str:
        return survey[sample.path].digest

    def by_subject(sample: Sample) -> str:
        return sample.subject or by_recording(sample)

    training = [sample for sample in samples if sample.part == "train"]
    subjects = {sample.subject for sample in training} - {None}
    for group_of in (by_subject, by_recording) if subjects else (by_recording,):
        groups: dict[str, Counter[str]] = defaultdict(Counter)
        for sample in training:
            groups[group_of(sample)][sample.label] += 1
        if held := hold_out(groups, share, seed):
            if group_of is by_subject:
                say(f"Validating on {len(held & subjects)} of {len(subjects)} subjects")
            elif subjects:
                say(
                    "Splitting by recording: leaving out any subject would leave a class "
                    "untrained. Validation will not show how well new subjects are recognised"
                )
            return [
                replace(sample, part="validation")
                if sample.part == "train" and group_of(sample) in held
                else sample
                for sample in samples
            ]
    raise InputError(
        f"{training[0].path.parent}: too few different recordings to set any aside for "
        "validation; give each class at least two"
    )


def hold_out(groups: Mapping[str, Counter[str]], share: float, seed: int) -> set[str]:
    """Whole groups that hold about `share` of each class, and never all of one.

    `groups` counts the samples of each class in each group. Its order has no effect.
    """
    totals: Counter[str] = Counter()
    for counts in groups.values():
        totals.update(counts)
    taken: Counter[str] = Counter()

    def nears_the_share(counts: Counter[str]) -> bool:
        gaps = {label: share * totals[label] - taken[label] for label in counts}
        return sum(abs(gaps[label] - n) - abs(gaps[label]) for label, n in counts.items()) < 0

    def adds_a_class(counts: Counter[str]) -> bool:
        return any(not taken[label] for label in counts)

    shuffled = sorted(groups, key=lambda name: digest([seed, name]))
    smallest_first = sorted(shuffled, key=lambda name: groups[name].total())
    held = set()
    for names, wanted in ((shuffled, nears_the_share), (smallest_first, adds_a_class)):
        for name in names:
            counts = groups[name]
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
