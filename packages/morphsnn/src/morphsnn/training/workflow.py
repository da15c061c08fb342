"""`train`: find and check the data, plan the model, fit it, and save what came of it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch

from morphsnn.classifier import Classifier
from morphsnn.data.cache import cached_frames, cached_survey
from morphsnn.data.framing_plan import plan_for_events, plan_framing
from morphsnn.data.kept_frames import KeptFrames
from morphsnn.data.labels import class_indices, class_names
from morphsnn.data.layout import find_samples
from morphsnn.data.samples import Sample, require_kind
from morphsnn.data.sensor import report_rescaled
from morphsnn.data.split import with_validation
from morphsnn.data.survey import Survey, data_digest
from morphsnn.evaluation import judge
from morphsnn.framing import ImageFraming
from morphsnn.ood import Detector
from morphsnn.ood.fitting import Familiar
from morphsnn.recipes import likely_dataset
from morphsnn.run_folder import RUN_JSON, RunFolder
from morphsnn.settings import Settings
from morphsnn.training.checks import check_for_data, check_for_model, check_for_ranks
from morphsnn.training.fine_tuning import Start
from morphsnn.training.fit import Fit
from morphsnn.training.plan import plan_epochs, plan_model
from morphsnn.training.report import Report, best_of
from morphsnn.training.trainer import Trainer
from snncore.app.progress import say, some_of
from snncore.app.team import on_all_ranks, whole_team
from snncore.devices import choose_device
from snncore.errors import InputError
from snncore.files import AnyPath


@on_all_ranks()
def train(
    data: AnyPath,
    out: AnyPath,
    settings: Settings | None = None,
    *,
    start_from: AnyPath | None = None,
    manifest: AnyPath | None = None,
    cache: AnyPath | None = None,
    device: str = "auto",
    overwrite: bool = False,
) -> Report:
    """Train a classifier on the recordings or images in `data`, and save it in the folder `out`.

    The same call resumes a run that was stopped, and returns the report of one that finished.
    Under torchrun every rank makes the call, takes a share of each batch, and gets the report.

    Args:
        start_from: A saved run to fine-tune. Its network and framing are kept, and not its classes.
        manifest: A CSV file of subjects, labels or parts, in place of `data`/manifest.csv.
        cache: A folder that keeps frames between runs. By default they last as long as the run.
        overwrite: Replace any run in `out`, unless it is this same one, unfinished.
    """
    settings = settings or Settings()
    team, processor = whole_team(), choose_device(device)
    likely = likely_dataset(settings.model_dump())
    samples = find_samples(data, manifest, settings.dataset, likely=likely)
    check_for_data(settings, samples[0].is_image)
    classes = _classes_to_learn(samples, data)
    labels = class_indices(samples, classes)
    run = RunFolder(Path(out))
    cache_folder = Path(cache) if cache else run.cache
    start = Start(Path(start_from), run) if start_from else None
    if start:
        require_kind(samples, start.classifier.framing, data)
        settings = start.inherited(settings)
    settings = settings.for_images() if samples[0].is_image else settings
    origin = {"settings": settings.model_dump(), "start": start and start.digest}
    team.require_same({**origin, "overwrite": overwrite, "kind of device": processor.type})

    with team.writing(run.path, run.locked):
        if not overwrite:  # Other settings can be refused before any recording is read.
            team.lead(lambda: run.require_own(origin))
        kept = KeptFrames(
            lambda *sensor: (
                start.classifier.framing if start else plan_for_events(settings, *sensor)
            )
        )
        survey = cached_survey(samples, cache_folder, team, kept)
        samples = with_validation(samples, survey, settings.validation_share, settings.seed)
        trained_with = {**origin, "data": data_digest(samples, survey)}
        team.require_same({"labels or parts": trained_with["data"]})
        if not overwrite and (finished := team.lead(lambda: _finished(run, trained_with))):
            return Report.from_dict(finished)

        check_for_ranks(settings, sum(each.part == "train" for each in samples), team.size)
        if start:
            start.report_seen(samples, survey)
            framing, config = start.classifier.framing, start.config(len(classes))
        else:
            framing = plan_framing(survey, settings)
            config = plan_model(framing, len(classes), settings)
        check_for_model(settings, framing, config)
        trainer = Trainer(config, framing, settings, processor, team)
        if start:
            start.fill(trainer.model, classes)
        classifier = Classifier(trainer.model, classes, framing, trained_with)
        _say_plan(samples, classifier, f"{processor}{' in bfloat16' * trainer.bfloat16}")
        if team.by_torchrun:
            backend = team.connect(processor)
            say(f"Ranks: {team.size}, with gradients averaged through {backend}")
        report_rescaled(survey, framing)
        seen = [index for index, sample in enumerate(samples) if sample.part != "test"]
        familiar = [samples[index] for index in seen]
        frames = cached_frames(familiar, survey, framing, cache_folder, team, kept)
        held = [sample.part == "validation" for sample in familiar]
        fit = Fit(trainer, classifier, frames, torch.tensor(labels)[seen], held, run.checkpoint)

        if (
            team.leads
            and overwrite
            and not run.can_resume(trained_with, trainer.model.state_dict())
        ):
            run.clear()
        fit.start_or_resume()
        if team.leads:
            RUN_JSON.write(run.split, {"samples": [_split_row(each, survey) for each in samples]})
        validation = fit.finish(plan_epochs(held.count(False), settings))
        classifier.detector = _detector(fit, familiar, settings)
        classifier.say_rate()
        if team.leads:
            classifier.save(run.model, overwrite=True)
        tested = [sample for sample in samples if sample.part == "test"]
        test = judge(classifier, tested, "test", team, kept) if tested else None
        report = Report(fit.history, best_of(fit.history).number, validation, test)
        if team.leads:
            RUN_JSON.write(run.report, report.to_dict())
            run.checkpoint.unlink()
    return report


def _classes_to_learn(samples: Sequence[Sample], data: AnyPath) -> list[str]:
    classes = class_names(sample for sample in samples if sample.part in (None, "train"))
    if len(classes) < 2:
        found = f"only the class {classes[0]}" if classes else "no training part"
        raise InputError(
            f"{data}: has {found}; give a folder with at least two class folders to train on"
        )
    return classes


def _detector(fit: Fit, samples: Sequence[Sample], settings: Settings) -> Detector:
    def read(rows: list[int]) -> Iterator[torch.Tensor]:
        for batch in torch.tensor(rows).split(fit.classifier.batch_size):
            yield fit.frames.read(batch.tolist())

    team, detector = fit.trainer.team, Detector(settings.detector, settings.false_alarm_rate)
    if team.leads:
        detector = Familiar.gather(fit.classifier, samples, fit.labels, read).taught(detector)
    tensors = team.gather_tensors(detector.tensors() if team.leads else {})[0]
    return detector if team.leads else detector.with_tensors(tensors)


def _finished(run: RunFolder, trained_with: dict[str, Any]) -> dict[str, Any] | None:
    """The fields of this run's report, if it has finished. Another run's folder is refused."""
    run.require_own(trained_with)
    if not run.model.exists() or run.checkpoint.exists():
        return None
    if not run.report.exists():
        raise InputError(f"{run.path}: this run has finished; train again with --overwrite")
    say(f"{run.path} already holds this run, finished. To train again, add --overwrite")
    return RUN_JSON.read(run.report, Report.from_dict).to_dict()


def _split_row(sample: Sample, survey: Survey) -> dict[str, Any]:
    return {
        "file": sample.name,
        "span_us": sample.span_us,
        "label": sample.label,
        "subject": sample.subject,
        "part": sample.part,
        "digest": survey[sample.path].digest,
    }


def _say_plan(samples: Sequence[Sample], classifier: Classifier, hardware: str) -> None:
    parts = Counter(sample.part for sample in samples)
    framing, model = classifier.framing, classifier.model
    bins, _, height, width = framing.input_shape
    parameters = sum(parameter.numel() for parameter in model.parameters())
    say(
        f"Data: {len(classifier.classes)} classes; {parts['train']:,} training, "
        f"{parts['validation']:,} validation and {parts['test']:,} test samples"
    )
    say(f"Classes: {some_of(classifier.classes, 12)}")
    if isinstance(framing, ImageFraming):
        say(f"Input: images of {width}×{height}, each shown for {bins} steps")
    else:
        sensor = f"{framing.width}×{framing.height} sensor"
        say(f"Input: a {sensor}, as {bins} frames of {width}×{height}")
    say(f"Model: {len(model.config.stages)}-stage, {parameters:,} parameters, on {hardware}")
