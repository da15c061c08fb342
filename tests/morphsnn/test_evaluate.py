import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

import morphsnn
from morphsnn import Classifier, Evaluation, Framing, ModelConfig, MorphSNN, StageConfig
from morphsnn.data.gestures import GESTURES
from snncore.errors import InputError


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1))
def test_scores_agree_with_scikit_learn(pairs):
    truths, answers = zip(*pairs, strict=True)
    ours, labels = Evaluation.of("all", "abcd", truths, answers), range(4)
    precision, recall, _, support = metrics.precision_recall_fscore_support(
        truths, answers, labels=labels, zero_division=0
    )
    assert ours.accuracy == pytest.approx(metrics.accuracy_score(truths, answers))
    assert ours.confusion == metrics.confusion_matrix(truths, answers, labels=labels).tolist()
    scores = ours.per_class.values()
    assert [score.samples for score in scores] == support.tolist()
    assert [score.recall or 0 for score in scores] == pytest.approx(recall)
    assert [score.precision or 0 for score in scores] == pytest.approx(precision)


def test_the_test_part_is_used_and_named(trained, sweeps, capsys):
    evaluation = morphsnn.evaluate(trained, sweeps)
    assert (evaluation.part, evaluation.confusion) == ("test", [[4, 0, 0], [0, 4, 0], [0, 0, 4]])
    assert capsys.readouterr().err.startswith("Using the test part")
    assert morphsnn.evaluate(trained, sweeps / "test").confusion == evaluation.confusion


def test_classes_are_matched_by_name_not_by_position(trained, sweeps, tmp_path):
    shutil.copytree(sweeps / "test/right", tmp_path / "RIGHT")
    evaluation = morphsnn.evaluate(trained, tmp_path)
    assert evaluation.confusion == [[0, 0, 0], [0, 0, 0], [0, 0, 4]]
    assert evaluation.per_class["left"].recall is None
    shutil.copytree(sweeps / "test/left", tmp_path / "up")
    with pytest.raises(InputError, match=r"its class, up, is not one .*down, left, right"):
        morphsnn.evaluate(trained, tmp_path)


@pytest.mark.parametrize("name", ["", "model.safetensors"])
def test_recordings_that_were_trained_on_are_counted(trained, sweeps, capsys, name):
    morphsnn.evaluate(trained / name, sweeps / "train")
    assert "54 of these 60 samples were trained on" in capsys.readouterr().err


@pytest.mark.parametrize("fields", ["", ', "samples": 3', ', "samples": [{}]'])
def test_a_damaged_split_is_named(trained, sweeps, tmp_path, fields):
    run = shutil.copytree(trained, tmp_path / "run")
    (run / "split.json").write_text(f'{{"version": 1{fields}}}')
    with pytest.raises(InputError, match=r"split\.json: is damaged"):
        morphsnn.evaluate(run, sweeps)


@pytest.mark.parametrize(
    ("folders", "gestures"),
    [
        (["1", "3", "11"], {"hand_clapping", "left_hand_wave", "other_gestures"}),
        (["0", "2", "10"], {"hand_clapping", "left_hand_wave", "other_gestures"}),
        (["class02", "Air Drums"], {"right_hand_wave", "air_drums"}),
    ],
)
def test_gesture_numbers_find_their_names(tmp_path, fill, folders, gestures):
    model = MorphSNN(ModelConfig(classes=11, stem_width=4, stages=(StageConfig(4, 2),)))
    classifier = Classifier(model, sorted(GESTURES), Framing(16, 16))
    fill(tmp_path, [f"{folder}/clip.bin" for folder in folders])
    scores = morphsnn.evaluate(classifier, tmp_path).per_class
    assert {name for name, score in scores.items() if score.samples} == gestures
