"""The libraries' own code runs, with the step that would use the network replaced by a copy."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from morphsnn.cli import datasets as command
from morphsnn.data.layout import find_samples
from morphsnn.data.public.download import download
from snncore.errors import InputError

CIFAR10_DVS = "airplane automobile bird cat deer dog frog horse ship truck"
ARCHIVES = {
    "dvs-gesture": {
        "ibmGestureTrain.tar.gz": ["ibmGestureTrain/user01_led/0.npy"],
        "ibmGestureTest.tar.gz": ["ibmGestureTest/user24_led/0.npy"],
    },
    "n-mnist": {"train.zip": ["Train/0/00001.bin"], "test.zip": ["Test/0/00001.bin"]},
    "n-caltech101": {
        "N-Caltech101-archive.zip": [f"Caltech101/ant/image_000{n}.bin" for n in (1, 2)]
    },
}


@pytest.fixture(autouse=True)
def served(tmp_path, monkeypatch):
    """The folder whose archives stand for those on the libraries' servers."""
    import tonic.download_utils
    import torchvision.datasets

    def copy(url, root, filename, md5):
        Path(root).mkdir(parents=True, exist_ok=True)
        print("Downloading", filename)
        shutil.copy(tmp_path / "served" / filename, root)

    for module in (tonic.download_utils, torchvision.datasets.utils):
        monkeypatch.setattr(module, "download_url", copy)
    monkeypatch.setattr(
        torchvision.datasets.cifar, "check_integrity", lambda f, _: Path(f).exists()
    )
    (tmp_path / "served").mkdir()
    return tmp_path / "served"


def pack(archive, folder):
    stem, _, suffix = archive.name.partition(".")
    shutil.make_archive(archive.with_name(stem), "zip" if suffix == "zip" else "gztar", folder)


@pytest.fixture
def serve(tmp_path, served, touch):
    def put(archive, names, into=served):
        for name in names:
            touch(tmp_path / "packed" / archive / name).write_bytes(np.zeros(5, np.uint8))
        pack(touch(into / archive), tmp_path / "packed" / archive)

    return put


def parts_in(folder, dataset):
    samples = find_samples(folder)
    assert {sample.dataset for sample in samples} == {dataset}
    return sorted(sample.part for sample in samples)


@pytest.mark.parametrize("dataset", ARCHIVES)
def test_tonic_fetches_both_parts_once(tmp_path, served, serve, dataset):
    for archive, names in ARCHIVES[dataset].items():
        serve(archive, names)
    out = download(dataset, tmp_path / "new/out")
    assert (parts_in(out, dataset), len(list(out.iterdir()))) == (["test", "train"], 1)
    shutil.rmtree(served)
    assert download(dataset, out) == out


def test_tonic_unpacks_cifar10_dvs_twice_over(tmp_path, served, serve):
    for label in CIFAR10_DVS.split():
        names = [f"{label}/cifar10_{label}_{number}.aedat4" for number in range(2)]
        serve(f"{label}.zip", names, tmp_path / "inner")
    pack(served / "CIFAR10DVS.zip", tmp_path / "inner")
    out = download("cifar10-dvs", tmp_path / "out")
    assert parts_in(out, "cifar10-dvs") == ["test"] * 10 + ["train"] * 10


@pytest.mark.parametrize("classes", [10, 100])
def test_torchvision_fetches_cifar_and_only_the_result_is_printed(
    tmp_path, served, cifar, capsys, classes
):
    pack(served / f"cifar-{classes}-python.tar.gz", cifar(tmp_path / "packed", classes).parent)
    name, out = f"cifar{classes}", tmp_path / "out"
    command.download(name, out, as_json=True)
    assert json.loads(capsys.readouterr().out) == {"dataset": name, "folder": str(out)}
    assert parts_in(out, name).count("test") == 4


def test_half_a_set_is_never_seen_and_the_same_call_goes_on(tmp_path, serve):
    serve("train.zip", ARCHIVES["n-mnist"]["train.zip"])
    with pytest.raises(InputError, match="tonic could not fetch n-mnist"):
        download("n-mnist", tmp_path / "out")
    with pytest.raises(InputError, match="does not hold n-mnist"):
        find_samples(tmp_path / "out", dataset="n-mnist")
    serve("test.zip", ARCHIVES["n-mnist"]["test.zip"])
    assert parts_in(download("n-mnist", tmp_path / "out"), "n-mnist") == ["test", "train"]


def test_a_part_that_tonic_fetched_before_is_completed(tmp_path, serve, fill):
    for archive, names in ARCHIVES["n-mnist"].items():
        serve(archive, names)
    out = fill(tmp_path / "out", ["NMNIST/Train/0/00001.bin"])
    assert parts_in(download("n-mnist", out), "n-mnist") == ["test", "train"]


@pytest.mark.parametrize(
    ("dataset", "message"),
    [
        ("n-mnist", r"morphsnn\[datasets\]; run: pip install tonic$"),
        ("cifar10", r"morphsnn\[images\]; run: pip install torchvision$"),
        ("imagenet", "cannot be fetched for you; put train and val"),
        ("mnist", "not a known data set"),
    ],
)
def test_what_cannot_be_fetched_is_explained(tmp_path, monkeypatch, dataset, message):
    monkeypatch.setattr("snncore.extras.find_spec", lambda _: None)
    with pytest.raises(InputError, match=message):
        download(dataset, tmp_path / "out")
    assert not (tmp_path / "out").exists()
