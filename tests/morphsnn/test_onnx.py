import json
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch

import morphsnn
from morphsnn import onnx_export, onnx_graph
from snncore import InputError


@pytest.fixture(scope="module")
def exported(trained, sweeps, tmp_path_factory):
    path = tmp_path_factory.mktemp("onnx") / "new" / "model.onnx"
    return morphsnn.export_onnx(trained, path, check=[sweeps / "test" / "left" / "000.bin"])


def test_the_file_alone_labels_a_batch_of_any_size(exported, trained, sweep):
    assert (exported.inputs, exported.median_difference < 1e-5) == (9, True)
    session = onnxruntime.InferenceSession(exported.path)
    about = {k: json.loads(v) for k, v in session.get_modelmeta().custom_metadata_map.items()}
    names = ["left", "down", "right", "right", "left"]
    recordings = [sweep(name, seed) for seed, name in enumerate(names)]
    frames = np.stack([morphsnn.Framing(**about["framing"]).frames(each) for each in recordings])
    (shares,) = session.run(["probabilities"], {"frames": frames})
    assert [about["classes"][best] for best in shares.argmax(1)] == names
    ours = morphsnn.load(trained).logits(torch.from_numpy(frames)).softmax(1)
    np.testing.assert_allclose(shares, ours, atol=0.02)


def test_the_file_alone_knows_what_is_unknown(exported, trained, sweep, scatter):
    session = onnxruntime.InferenceSession(exported.path)
    threshold = json.loads(session.get_modelmeta().custom_metadata_map["threshold"])
    classifier, recordings = morphsnn.load(trained), [sweep("left"), scatter(0)]
    frames = np.stack([classifier.framing.frames(each) for each in recordings])
    (scores,) = session.run(["unfamiliarity"], {"frames": frames})
    assert list(scores > threshold) == [False, True]
    ours = [classifier.predict(each).unfamiliarity for each in recordings]
    np.testing.assert_allclose(scores, ours, rtol=0.02)


def test_the_file_holds_no_path_of_this_machine(exported):
    assert Path(morphsnn.__file__).parent.as_posix().encode() not in exported.path.read_bytes()


def test_a_graph_that_disagrees_is_not_written(exported, trained, tmp_path, monkeypatch):
    monkeypatch.setattr(onnx_export, "_traced", lambda *_: exported.path.read_bytes())
    classifier = morphsnn.load(trained)
    classifier.model.head.weight.data.neg_()
    with pytest.raises(InputError, match="not written"):
        morphsnn.export_onnx(classifier, tmp_path / "model.onnx")
    assert not list(tmp_path.iterdir())


def test_the_command_replaces_nothing_unasked(cli, exported, trained, tmp_path, monkeypatch):
    monkeypatch.setattr(onnx_export, "_traced", lambda *_: exported.path.read_bytes())
    (path := tmp_path / "model.onnx").write_text("mine")
    assert "already exists" in cli("export", trained, "--out", path)[2]
    assert ".onnx" in cli("export", trained, "--out", trained / "report.json", "--overwrite")[2]
    assert path.read_text() == "mine"
    status, out, _ = cli("export", trained, "--out", path, "--overwrite", "--json")
    assert (status, json.loads(out)["inputs"]) == (0, 8)
    monkeypatch.setattr(onnx_export, "NEEDED", ("not_installed",))
    assert "morphsnn[onnx]" in cli("export", trained, "--out", tmp_path / "other.onnx")[2]


@pytest.mark.parametrize(
    ("preset", "ablation", "detector"),
    [
        ("imagenet", "random", "knn"),
        ("imagenet", "asymmetric", "dgp"),
        ("cifar10", None, "counts"),
        ("cifar10-ann", None, "msp"),
    ],
)
def test_models_of_images_are_traced_with_any_detector(
    preset, ablation, detector, tmp_path, monkeypatch
):
    monkeypatch.delattr(onnx_graph, "_by_torch_export")
    assert_exports(tmp_path, detector, preset, ablation)


def test_torch_export_serves_a_torch_without_the_tracer(tmp_path, monkeypatch):
    monkeypatch.delattr(torch.onnx, "register_custom_op_symbolic")
    path = assert_exports(tmp_path, "combined", "cifar10", "full")
    assert Path(morphsnn.__file__).parent.as_posix().encode() not in path.read_bytes()


def assert_exports(tmp_path, detector, preset, ablation):
    torch.manual_seed(0)
    stages = (morphsnn.StageConfig(8, 2, pool_output=False),)
    model = morphsnn.create_model(preset, ablation, classes=2, stem_width=4, stages=stages)
    framing = morphsnn.ImageFraming(16, steps=2, margin=1)
    frames = torch.randint(256, (12, *framing.shape), dtype=torch.uint8)
    with torch.no_grad():
        for _ in range(30):  # With the norms' first statistics, hardly a neuron fires.
            model(framing.inputs(frames))
    classifier = morphsnn.Classifier(model, ["a", "b"], framing)
    known, new = classifier.evidence(frames[:9]), classifier.evidence(frames[9:])
    classifier.detector = morphsnn.Detector(detector).fit(known, torch.arange(9) % 2).calibrate(new)
    path = morphsnn.export_onnx(classifier, tmp_path / "a.onnx").path
    session = onnxruntime.InferenceSession(path)
    shares, scores = session.run(None, {"frames": frames[9:].float().numpy()})
    assert len(set(scores)) == 3
    np.testing.assert_allclose(shares, new.logits.softmax(1), atol=0.01)
    np.testing.assert_allclose(scores, classifier.detector.score(new), rtol=0.05)
    return path
