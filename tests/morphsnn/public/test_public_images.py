import pickle
import struct
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import morphsnn
from morphsnn.data.layout import find_samples
from morphsnn.framing import ImageFraming
from snncore.errors import InputError

FRAMING = ImageFraming(32)


@pytest.fixture
def pictures(touch):
    def save(folder, names):
        for shade, name in enumerate(names):
            Image.new("L", (40, 32), 10 * shade).save(touch(folder / name))
        return folder

    return save


def rows_of(peer, part):
    return [
        (part, peer.classes[n], np.array(image).transpose(2, 0, 1).tobytes()) for image, n in peer
    ]


@pytest.mark.parametrize(("classes", "protocol"), [(10, 2), (10, 5), (100, 4)])
def test_cifar_is_read_as_torchvision_reads_it(
    tmp_path, cifar, loaded, pictures, monkeypatch, classes, protocol
):
    from torchvision import datasets

    home = cifar(tmp_path, classes, protocol)
    monkeypatch.setattr(datasets.cifar, "check_integrity", lambda *_: True)
    peer = getattr(datasets, f"CIFAR{classes}")
    theirs = sorted(rows_of(peer(tmp_path), "train") + rows_of(peer(tmp_path, False), "test"))
    assert loaded(tmp_path, FRAMING) == loaded(home, FRAMING) == theirs
    cifar(pictures(tmp_path, ["exported/train/cat/1.png"]), 110 - classes)
    assert loaded(tmp_path, FRAMING, f"cifar{classes}") == theirs


def test_a_batch_as_python_2_wrote_it(tmp_path, cifar, loaded):
    pixels = bytes(range(256)) * 12
    array = (
        b"cnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\x00\x85U\x01b\x87R"
        b"(K\x01K\x01M\x00\x0c\x86cnumpy\ndtype\nU\x02u1K\x00K\x01\x87R"
        b"(K\x03U\x01|NNNJ\xff\xff\xff\xffJ\xff\xff\xff\xffK\x00tb\x89T"
    ) + struct.pack("<I", len(pixels))
    content = b"\x80\x02}(U\x04data" + array + pixels + b"tbU\x06labels]K\x03au."
    (cifar(tmp_path, 10) / "test_batch").write_bytes(content)
    assert loaded(tmp_path, FRAMING)[0] == ("test", "class_3", pixels)


def test_nothing_that_a_batch_names_is_called(tmp_path, cifar):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "called",)

    batch, one = cifar(tmp_path, 10) / "test_batch", np.zeros((1, 3072), np.uint8)
    wrong = [{"data": Touch()}, [], {"data": one, "labels": [10]}, {"data": one, "labels": [0, 1]}]
    for content in (batch.read_bytes()[:-99], *map(pickle.dumps, wrong)):
        batch.write_bytes(content)
        with pytest.raises(InputError, match="test_batch: is damaged"):
            find_samples(tmp_path)
    assert not (tmp_path / "called").exists()


def test_cifar_trains_with_single_images_set_aside(tmp_path, cifar, quick, capsys):
    data, run = cifar(tmp_path, 10), tmp_path / "run"
    morphsnn.train(data, run, quick(dataset="cifar10", frame_size=8, bins=1))
    assert "18 training, 2 validation and 4 test samples" in capsys.readouterr().err
    assert morphsnn.evaluate(run, data).part == "test"
    assert "trained on" not in capsys.readouterr().err


@pytest.mark.parametrize("labels", [("cat", "ship"), "0123456789"])
def test_cifar_may_come_as_images_in_class_folders(tmp_path, pictures, labels):
    expected = [(part, label) for part in ("test", "train") for label in labels]
    pictures(tmp_path, [f"{part}/{label}/1.png" for part, label in expected])
    samples = find_samples(tmp_path, dataset="cifar10")
    assert [(each.part, each.label) for each in samples] == expected
    with pytest.raises(InputError, match="does not hold cifar100"):
        find_samples(tmp_path, dataset="cifar100")


def test_imagenet_tests_on_its_validation_images(tmp_path, pictures):
    from torchvision.datasets import ImageFolder

    names = [f"train/n0000000{n}/n0000000{n}_{index}.JPEG" for n in (1, 2) for index in (9, 10)]
    names += [f"val/n0000000{n}/ILSVRC2012_val_0000000{3 - n}.JPEG" for n in (1, 2)]
    root = pictures(tmp_path / "imagenet", names)
    (root / "meta.bin").write_bytes(b"12345")
    peers = {"train": ImageFolder(root / "train"), "test": ImageFolder(root / "val")}
    theirs = {(part, x.classes[n], path) for part, x in peers.items() for path, n in x.samples}
    assert {(each.part, each.label, str(each.path)) for each in find_samples(root)} == theirs


def test_kaggles_imagenet_takes_its_labels_from_the_table(tmp_path, pictures):
    names = ["train/n00000001/n00000001_1.JPEG", "val/ILSVRC2012_val_00000001.JPEG"]
    pictures(tmp_path / "ILSVRC/Data/CLS-LOC", [*names, "test/ILSVRC2012_test_00000001.JPEG"])
    with pytest.raises(InputError, match="val: its images are not in class folders"):
        find_samples(tmp_path, dataset="imagenet")
    (tmp_path / "LOC_val_solution.csv").write_text(
        "ImageId,PredictionString\nILSVRC2012_val_00000001,n00000001 1 2 3 4 n00000001 5 6 7 8\n"
    )
    samples = find_samples(tmp_path, dataset="imagenet")
    assert [(each.part, each.label) for each in samples] == [
        ("train", "n00000001"),
        ("test", "n00000001"),
    ]
