"""Tiny simulated stand-ins for the files and the objects that the examples take to be yours."""

import shutil

import faery
import numpy as np
import pytest
import torch

import gen1c_mdd
import morphsnn
from gen1c_mdd.hosts import published
from snncore.events import Events, moving_image, write_events
from ssel_gnn.demo.files import write_graph
from ssel_gnn.graphs.synthetic import citation_like

WIDTH, HEIGHT, FRAMES = 32, 24, 34


def clip(picture, seed, duration_us=50_000):
    rng = np.random.default_rng(seed)
    return moving_image(picture, width=8, height=8, duration_us=duration_us, rng=rng)


def drive(seed, frames):
    return gen1c_mdd.simulate_drive(seed, frames, width=WIDTH, height=HEIGHT)


def write_as_a_camera_does(path, events):
    array = np.zeros(len(events), faery.EVENTS_DTYPE)
    for field in "txyp":
        array[field] = getattr(events, field)
    stream = faery.events_stream_from_array(array, (events.width, events.height))
    stream.to_file(path, zero_t0=False, file_type={".raw": "evt"}.get(path.suffix, path.suffix[1:]))


def add_classifier(folder, settings):
    for name, picture in (("line", np.eye(4)), ("box", np.pad(np.ones((2, 2)), 1))):
        (folder / "data" / name).mkdir(parents=True)
        for seed in range(6):
            write_events(folder / "data" / name / f"{seed}.npz", clip(picture, seed))
    write_as_a_camera_does(folder / "clip.aedat", clip(np.eye(4), 6))
    write_as_a_camera_does(folder / "long.aedat", clip(np.eye(4), 7, 600_000))
    morphsnn.train(folder / "data", folder / "runs/first", settings)
    morphsnn.export_onnx(folder / "runs/first", folder / "model.onnx")
    for name in ("recordings", "new-data", "other-data"):
        shutil.copytree(folder / "data", folder / name)
    for name in ("full", "static"):
        shutil.copytree(folder / "runs/first", folder / "runs" / name)


def add_monitor(folder):
    for seed, name in enumerate(("monday.raw", "tuesday.raw", "today.raw", "drive.dat")):
        write_as_a_camera_does(folder / name, Events.join(list(drive(seed, FRAMES).events())))
    small = {"width": WIDTH, "height": HEIGHT}
    gen1c_mdd.write_drives(folder / "drives", recordings=4, frames=16, **small)
    gen1c_mdd.write_drives(folder / "other-clean", recordings=1, frames=24, seed=1, **small)
    shutil.copytree(folder / "other-clean", folder / "gen1/test")
    monitor = gen1c_mdd.Monitor.fit(folder / "drives", host_width=2, window=8)
    monitor.save(folder / "camera.monitor")
    weights = {published._their_name(key): each for key, each in monitor.host.state_dict().items()}
    torch.save({"state_dict": weights}, folder / "detector.ckpt")


@pytest.fixture(scope="session")
def tiny_settings():
    return morphsnn.Settings(
        epochs=1, channels=4, nodes=2, bins=1, stages=1, ablation="static", detector="energy"
    )


@pytest.fixture(scope="session")
def tiny_graph():
    return citation_like(100, 2, features=12)


@pytest.fixture(scope="session")
def files(tmp_path_factory, tiny_settings, tiny_graph):
    folder = tmp_path_factory.mktemp("yours")
    add_classifier(folder, tiny_settings)
    add_monitor(folder)
    for name in ("my-graph", "my-graph-next-week"):
        write_graph(tiny_graph, folder / name, overwrite=False)
    return folder


@pytest.fixture(scope="session")
def yours(files, tiny_graph):
    """By page, what its examples use without making it."""
    monitor = gen1c_mdd.Monitor.load(files / "camera.monitor")
    drives = sorted(path for path in (files / "drives").iterdir() if path.is_dir())
    frames, events = drive(4, 8).take(range(8)), list(drive(4, 8).events())
    batch = torch.arange(6 * 2 * 8 * 8.0).view(6, 1, 2, 8, 8) % 5
    return {
        "docs/descriptors.md": {"frames": np.resize(frames, (1, 20, 240, 304))},
        "docs/field-benchmark.md": {"events": Events.join(events)},
        "docs/gen1c.md": {
            "frames": frames,
            "my_detect": lambda chunks: sum(chunk.sum() for chunk in chunks),
            "my_score": lambda found: sum(found.values()),
        },
        "docs/mdd.md": {
            "host": monitor.host,
            "fitting_paths": drives[:2],
            "calibration_paths": ["monday.raw"],
            "path": "today.raw",
            "descriptors": gen1c_mdd.extract(monitor.host, frames),
        },
        "docs/monitor.md": {"camera": events},
        "docs/monitor-method.md": {"clean": drives},
        "docs/ssel.md": {
            "data": tiny_graph,
            "logits": tiny_graph.x.to_dense()[:, :2],
            "hidden": tiny_graph.x.to_dense(),
            "task_loss": torch.tensor(1.0),
            "edge_index": tiny_graph.edge_index,
            "edge_weight": None,
        },
        "docs/unknown.md": {
            "training_frames": batch,
            "validation_frames": batch,
            "frames": batch,
            "labels": torch.arange(6) % 2,
        },
    }
