"""`sweep`: train with one of N, M, k, λ and β changed at a time (Appendix D)."""

import shutil
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any

from morphsnn.data.cache import cached_survey
from morphsnn.data.layout import find_samples
from morphsnn.data.survey import data_digest
from morphsnn.framing import Framing, ImageFraming
from morphsnn.insight.sweep_results import SWEEP_FILE, SWEEP_JSON, Sweep, Trial, read_sweep
from morphsnn.model import ModelConfig
from morphsnn.recipes import likely_dataset
from morphsnn.run_folder import ELSEWHERE, RunFolder, changed_setting
from morphsnn.settings import Settings, read_settings
from morphsnn.training.checks import check_for_data
from morphsnn.training.plan import plan_model
from morphsnn.training.report import best_of
from morphsnn.training.workflow import train
from snncore.app.locking import sole_writer
from snncore.app.progress import say
from snncore.app.team import on_all_ranks, whole_team
from snncore.errors import InputError
from snncore.files import AnyPath

VALUES: dict[str, tuple[float, ...]] = {
    "nodes": (3, 4, 5, 7, 9),
    "diffusion_steps": (1, 2, 3, 4, 6),
    "top_k": (1, 3, 5, 7),
    "trace_decay": (0.0, 0.2, 0.4, 0.6, 0.8, 1.0),
    "graph_momentum": (0.0, 0.2, 0.4, 0.6, 0.8, 1.0),
}
Vary = Mapping[str, Sequence[float] | None]
Change = tuple[str, float]


@on_all_ranks()
def sweep(
    data: AnyPath,
    out: AnyPath,
    settings: Settings | None = None,
    *,
    vary: Vary | None = None,
    seeds: Sequence[int] = (),
    manifest: AnyPath | None = None,
    cache: AnyPath | None = None,
    device: str = "auto",
    overwrite: bool = False,
) -> Sweep:
    """Train one run in `out` for each value and seed, and judge it on its validation part.

    The same call resumes a sweep that was stopped. Other values or seeds add to it.
    Under torchrun, all ranks train each run together.

    Args:
        vary: The values to try for each setting, or None for those of `VALUES`. By default, all
            the settings that matter to the model.
        seeds: By default, the one in `settings`.
        cache: A folder that keeps the frames. By default they last until the sweep ends.
    """
    settings, folder = settings or Settings(), Path(out)
    likely = likely_dataset(settings.model_dump())
    samples = find_samples(data, manifest, settings.dataset, likely=likely)
    check_for_data(settings, samples[0].is_image)
    # The graphs depend on the kind of data, but not on the size of a frame.
    framing = ImageFraming(4096) if samples[0].is_image else Framing(4096, 4096)
    config = plan_model(framing, 2, settings)
    base: dict[str, float] = {name: getattr(config, name) for name in VALUES if name != "nodes"}
    base = {"nodes": mean(stage.nodes for stage in config.stages), **base}
    changes = [None, *_changes(vary, config, settings)]
    plan = {
        (change, seed): _changed(settings, dict([change] if change else [], seed=seed))
        for seed in seeds or [settings.seed]
        for change in changes
    }
    own_cache = RunFolder(folder).cache
    cache = Path(cache or own_cache)
    run = partial(train, manifest=manifest, cache=cache, device=device, overwrite=overwrite)
    team = whole_team()
    team.require_same({"runs": list(plan)})
    with team.writing(folder, lambda: sole_writer(folder, folder / ".lock")):
        digest = data_digest(samples, cached_survey(samples, cache, team))
        trials = {} if overwrite else _earlier_trials(folder, settings, digest)
        for number, ((change, seed), changed) in enumerate(plan.items(), 1):
            name = f"{change[0]}-{change[1]}" if change else "unchanged"
            say(f"Run {number} of {len(plan)}: {name}, seed {seed}")
            report = run(data, folder / f"{name}-seed-{seed}", changed)
            setting, value = change or (None, None)
            scores = report.validation.accuracy, best_of(report.history).validation_loss
            trials[setting, value, seed] = Trial(
                setting, value, seed, *scores, report.validation.samples
            )
            found = Sweep(settings.model_dump(exclude={"seed"}), digest, base, [*trials.values()])
            if team.leads:
                SWEEP_JSON.write(folder / SWEEP_FILE, found.to_dict())
        if team.leads:
            shutil.rmtree(own_cache, ignore_errors=True)
    return found


def _changes(vary: Vary | None, config: ModelConfig, settings: Settings) -> list[Change]:
    nodes = {stage.nodes for stage in config.stages}
    changes = []
    for name, given in (vary or dict.fromkeys(VALUES if config.plastic else ["nodes"])).items():
        if name not in VALUES:
            raise InputError(f"--vary cannot vary {name}; use one of {', '.join(VALUES)}")
        if name != "nodes" and not config.plastic:
            raise InputError(f"{name} has no effect on a fixed graph; add --ablation full")
        unchanged = nodes if name == "nodes" else {getattr(config, name)}
        for asked in given or VALUES[name]:
            value = getattr(_changed(settings, {name: asked}), name)
            if name == "top_k" and value > max(nodes):
                if given:
                    raise InputError(f"top_k is {value}; give at most the {max(nodes)} nodes")
            elif {value} != unchanged:
                changes.append((name, value))
    if not changes:
        raise InputError("--vary gives only the values that the settings have; give others")
    return changes


def _changed(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    return read_settings(None, {**settings.model_dump(exclude_unset=True), **changes})


def _earlier_trials(folder: Path, settings: Settings, data: str) -> dict[tuple[Any, ...], Trial]:
    if not (folder / SWEEP_FILE).exists():
        return {}
    earlier = read_sweep(folder)
    if change := changed_setting(earlier.settings, settings.model_dump(exclude={"seed"})):
        raise InputError(f"{folder}: holds a sweep {change}; {ELSEWHERE}")
    if earlier.data != data:
        raise InputError(f"{folder}: holds a sweep on other data; {ELSEWHERE}")
    return {(trial.setting, trial.value, trial.seed): trial for trial in earlier.trials}
