"""The demo's figures."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gen1c_mdd.alarms.cusum import ALLOWANCE
from gen1c_mdd.monitor import Verdict
from gen1c_mdd.plot_style import FAMILY_COLOURS, FAMILY_NAMES
from gen1c_mdd.recordings import BINS, FRAME_US, Recording

ON_COLOUR, OFF_COLOUR, CLEAN_COLOUR = "#b2182b", "#2166ac", "#888888"
NAMES = {"clean": "No fault", **FAMILY_NAMES}


def faults_figure(cases: Mapping[str, Sequence[Recording]]) -> Figure:
    """One frame, under "clean" and under each family."""
    drive, shown = _clearest_frame(cases)
    examples = {NAMES[case]: recordings[drive] for case, recordings in cases.items()}
    figure = Figure((9, 5.2), layout="constrained")
    panels = np.ravel(np.array(figure.subfigures(2, 4)))
    for panel, (title, recording) in zip(panels, examples.items(), strict=False):
        off, on = np.split(recording.take([shown])[0].astype(int), 2)
        picture, bars = panel.subplots(
            2, height_ratios=[4, 1], subplot_kw={"xticks": [], "yticks": []}
        )
        # ON and OFF cancel where a fault adds both, so such pixels are drawn dark.
        picture.imshow((on - off).sum(0), cmap="RdBu_r", vmin=-5, vmax=5, interpolation="nearest")
        both = np.ma.masked_less(np.minimum(on, off).min(0), 1)
        picture.imshow(both * 0, cmap="gray", vmin=0, vmax=1, interpolation="nearest")
        picture.set_title(title, fontsize=10)
        bars.bar(range(BINS), on.sum((1, 2)), color=ON_COLOUR)
        bars.bar(range(BINS), -off.sum((1, 2)), color=OFF_COLOUR)
        bars.axis("off")
    return figure


def scores_figure(verdicts: Mapping[str, Sequence[Sequence[Verdict]]]) -> Figure:
    """A row for each family: its scores over time beside those under "clean"."""
    families = [name for name in verdicts if name != "clean"]
    figure = Figure((9, 1.45 * len(families)), layout="constrained")
    rows = figure.subplots(len(families), sharex=True)
    for axes, family in zip(rows, families, strict=True):
        axes.set_yscale("symlog", linthresh=1)
        _draw_scores(axes, verdicts["clean"], CLEAN_COLOUR)
        _draw_scores(axes, verdicts[family], FAMILY_COLOURS[family])
        axes.axhline(ALLOWANCE, color="black", linestyle="--", linewidth=1)
        axes.set_title(FAMILY_NAMES[family], loc="left", fontsize=10)
        top = int(np.log10(max(axes.get_ylim()[1], 10)))
        axes.set_yticks([0, *10.0 ** np.arange(top, 0, top // -3)], minor=False)
        axes.minorticks_off()
        axes.spines[["top", "right"]].set_visible(False)
        axes.margins(x=0)
    rows[-1].set_xlabel("Seconds")
    figure.supylabel("Score", fontsize=10)
    return figure


def _clearest_frame(cases: Mapping[str, Sequence[Recording]]) -> tuple[int, int]:
    """The drive and the frame in which the faintest fault changes the most pixels."""
    faintest = []
    for drive, recording in enumerate(cases["clean"]):
        everything = range(len(recording))
        clean = recording.take(everything)
        faulty = (each[drive].take(everything) for case, each in cases.items() if case != "clean")
        faintest.append(np.min([(each != clean).any(1).sum((1, 2)) for each in faulty], 0))
    drive, frame = divmod(int(np.argmax(faintest)), len(faintest[0]))
    return drive, frame


def _draw_scores(axes: Axes, drives: Sequence[Sequence[Verdict]], colour: str) -> None:
    start = 0
    for drive in drives:
        times_s = (start + np.arange(len(drive) + 1)) * FRAME_US / 1e6
        axes.plot(
            times_s[1:], [each.score for each in drive], color=colour, linewidth=0.5, alpha=0.5
        )
        means = {v.frame + 1: v.window_score for v in drive if v.window_score is not None}
        axes.stairs(
            list(means.values()), times_s[[0, *means]], baseline=None, color=colour, linewidth=2
        )
        start += len(drive)
