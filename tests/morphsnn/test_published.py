"""The authors' checkpoints, against what their own code returns."""

import os

import numpy as np
import pytest
import torch

import morphsnn
from snncore import InputError


@pytest.fixture(scope="module")
def golden(data):
    with np.load(data / "golden" / "morphsnn_outputs.npz") as arrays:
        return {name: torch.from_numpy(array.astype(np.float32)) for name, array in arrays.items()}


@pytest.mark.parametrize("kind", ["full", "static"])
def test_logits_and_graphs(data, golden, kind, device):
    model = morphsnn.import_published(data / "golden" / f"morphsnn_{kind}.pth").model.to(device)
    frames = golden["frames"].to(device)
    with torch.no_grad():
        logits, _, graphs = model.inspect(frames)
        state = None
        for step in frames.split(1):
            streamed, state = model.stream(step, state)
    assert (logits.cpu() - golden[f"{kind}_logits"]).abs().max() < 1e-3
    assert (streamed.cpu() - golden[f"{kind}_logits"]).abs().max() < 1e-3
    if kind == "full":
        assert (graphs[0].cpu() - golden["full_graphs"]).abs().max() < 1e-5


def test_a_saved_import_labels_raw_clips_as_the_authors_code_does(data, golden, tmp_path):
    morphsnn.import_published(data / "golden" / "morphsnn_full.pth").save(tmp_path)
    classifier = morphsnn.load(tmp_path)
    assert classifier.classes[:4] == [
        "hand_clapping",
        "right_hand_wave",
        "other_gestures",
        "left_hand_wave",
    ]
    assert classifier.classes[-1] == "air_guitar"
    clips = sorted((data / "events" / "gesture_clips").glob("*.bin"))
    labels = [classifier.predict(clip).label for clip in clips]
    assert labels == [classifier.classes[best] for best in golden["full_logits"].argmax(1)]


class MakesAFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_code_in_a_checkpoint_does_not_run(tmp_path):
    torch.save({"fc.weight": MakesAFolder(tmp_path / "made")}, tmp_path / "model.pth")
    with pytest.raises(InputError, match=r"model\.pth.*more than tensors"):
        morphsnn.import_published(tmp_path / "model.pth")
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no such file"),
        (b"", "cut off"),
        (b"<html>Not found</html>", "damaged"),
        (b"PK\x03\x04 cut short", "cut off"),
        ([1, 2], "no state_dict"),
        ({"fc.weight": torch.ones(1)}, "has no 'fc.bias'"),
        ({"fc.weight": torch.tensor(float("nan"))}, "NaN"),
    ],
)
def test_other_files_are_refused(tmp_path, content, cause):
    path = tmp_path / "model.pth"
    if isinstance(content, bytes):
        path.write_bytes(content)
    elif content is not None:
        torch.save(content, path)
    with pytest.raises(InputError, match=rf"model\.pth: .*{cause}"):
        morphsnn.import_published(path)
