"""One HTML page about a watched recording: its alarms, its timeline and the maps of its faults."""

import os
from pathlib import Path

import numpy as np
from matplotlib.colors import ListedColormap, SymLogNorm
from matplotlib.figure import Figure

from gen1c_mdd.diagnosis.findings import Finding
from gen1c_mdd.monitor.episodes import Episode, Log
from gen1c_mdd.recordings import FRAME_S
from snncore.app.page import Section, Table, write_page
from snncore.errors import InputError
from snncore.files import AnyPath

TITLE = "Sensor monitor report"
MOST_MAPS = 12
ALARM_COLOUR = "#D55E00"


def check_report_path(path: Path, overwrite: bool) -> None:
    """Refuse a bad place for a report. Only another report is ever replaced."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder; give the name of an HTML file")
    if path.exists():
        with path.open("rb") as file:
            if f"<title>{TITLE}</title>".encode() not in file.read(512):
                raise InputError(f"{path}: is not a report, and is left as it is; save elsewhere")
        if not overwrite:
            raise InputError(f"{path}: already exists; choose another name, or pass --overwrite")
    folder = next(each for each in path.absolute().parents if each.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"{path}: {folder} is not a folder that can be written; save elsewhere")


def write_report(
    log: Log, path: AnyPath, *, name: str = "The stream", overwrite: bool = False
) -> None:
    """Save the page. `name` is what it calls the recording."""
    path = Path(path)
    check_report_path(path, overwrite)
    if not log.frames:
        raise InputError(f"{path}: there is nothing to report; add at least one verdict to the log")
    explained = (
        "Above, each frame's score, with alarms shaded. Below, the branches. Except in the "
        "paper's MDD, 0 is a branch's usual clean level, and evidence builds up above 1."
    )
    sections = [Section("Timeline", explained, timeline_figure(log))]
    if log.episodes:
        header = ["Findings", "Onset, s", "Alarm, s", "Last seen, s", "Recovered, s", "Moved most"]
        table = Table(
            f"The last {len(log.episodes)} of {log.alarms:,}", header, [*map(_row, log.episodes)]
        )
        sections.append(
            Section(
                "Alarms",
                "A fault with a place has its size from before it faded; others, their last.",
                None,
                [table],
            )
        )
    placed = [(e, f) for e in log.episodes for f in e.findings if f.pixels is not None]
    if placed:
        text = f"The faulty pixels of the last {min(len(placed), MOST_MAPS)} findings with a place."
        sections.append(Section("Maps", text, maps_figure(placed[-MOST_MAPS:])))
    path.parent.mkdir(parents=True, exist_ok=True)
    write_page(path, TITLE, f"{name}: {log.summary()}.", sections)


def timeline_figure(log: Log) -> Figure:
    """The score over time with its alarms shaded, above every branch."""
    peaks, alarms = log.timeline[:, :-1], log.timeline[:, -1] > 0
    edges_s = np.minimum(np.arange(len(peaks) + 1) * log.step, log.frames) * FRAME_S
    figure = Figure((9, 3 + 0.2 * len(log.names)), layout="constrained")
    top, bottom = figure.subplots(2, sharex=True, height_ratios=[2.2, 0.2 * len(log.names)])
    top.set_yscale("symlog", linthresh=1)
    top.stairs(peaks.max(1), edges_s, baseline=None, color="black", linewidth=0.8)
    shade = {"color": ALARM_COLOUR, "alpha": 0.25, "transform": top.get_xaxis_transform()}
    top.stairs(alarms.astype(float), edges_s, fill=True, **shade)
    top.set(ylabel="Score", ylim=(min(peaks.max(1).min(), 0), 1.5 * max(peaks.max(), 1)))
    top.spines[["top", "right"]].set_visible(False)
    rows = np.arange(len(log.names) + 1) - 0.5
    mesh = bottom.pcolormesh(
        edges_s, rows, peaks.T, cmap="Oranges", norm=SymLogNorm(1, vmin=0, vmax=100)
    )
    bottom.set_yticks(range(len(log.names)), log.names, fontsize=8)
    bottom.set(xlabel="Seconds", ylim=(rows[-1], rows[0]))
    figure.colorbar(mesh, ax=bottom, pad=0.01, extend="max")
    return figure


def maps_figure(placed: list[tuple[Episode, Finding]]) -> Figure:
    """Each finding's pixels on the sensor."""
    rows = -(-len(placed) // 3)
    figure = Figure((9, 2.8 * rows), layout="constrained")
    for index, (episode, finding) in enumerate(placed, 1):
        axes, pixels = figure.add_subplot(rows, 3, index), np.asarray(finding.pixels)
        height, width = np.multiply(pixels.shape, finding.pitch).tolist()
        colours = ListedColormap(["#f2f2f2", ALARM_COLOUR])
        axes.imshow(pixels, cmap=colours, vmin=0, vmax=1, extent=(0, width, height, 0))
        if finding.kind == "hot_pixel":  # Single pixels of a large sensor would not show.
            y, x = (np.array(np.nonzero(pixels)) + 0.5) * finding.pitch
            axes.scatter(x, y, s=3, color=ALARM_COLOUR)
        kind = str(finding).partition(":")[0]
        named_s = (episode.named_at[finding.kind] + 1) * FRAME_S
        axes.set_title(f"{kind.capitalize()}, named at {named_s:,.2f} s", fontsize=10)
        axes.tick_params(labelsize=8)
    return figure


def _row(episode: Episode) -> list[str]:
    ends = episode.raised, episode.last_evidence, episode.recovered
    times = ["" if frame is None else f"{(frame + 1) * FRAME_S:,.2f}" for frame in ends]
    findings = "; ".join(map(str, episode.findings)) or "no diagnosis"
    moved = episode.diagnosis.moved if episode.diagnosis else ""
    return [findings, f"{episode.onset * FRAME_S:,.2f}", *times, moved]
