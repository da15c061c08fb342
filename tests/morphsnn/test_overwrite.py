import pytest

import morphsnn
from morphsnn.run_folder import CHECKPOINT_FORMAT
from morphsnn.training.trainer import Trainer
from snncore.errors import InputError


@pytest.fixture
def epochs_run(monkeypatch):
    run_epoch, numbers = Trainer.run_epoch, []

    def stopping_once(trainer, frames, labels, rows, number, epochs):
        numbers.append(number)
        if numbers == [1, 2]:
            raise KeyboardInterrupt
        return run_epoch(trainer, frames, labels, rows, number, epochs)

    monkeypatch.setattr(Trainer, "run_epoch", stopping_once)
    return numbers


@pytest.fixture
def stopped(sweeps, tmp_path, quick, epochs_run):
    with pytest.raises(KeyboardInterrupt):
        morphsnn.train(sweeps, tmp_path, quick(epochs=2), overwrite=True)
    return tmp_path


def test_the_same_run_resumes_until_it_has_finished(sweeps, stopped, quick, epochs_run):
    morphsnn.train(sweeps, stopped, quick(epochs=2), overwrite=True)
    assert epochs_run[2:] == [2]
    morphsnn.train(sweeps, stopped, quick(epochs=2), overwrite=True)
    assert epochs_run[3:] == [1, 2]


@pytest.mark.parametrize("change", ["settings", "data", "unit", "damage", "architecture"])
def test_any_other_checkpoint_is_replaced(sweeps, stopped, quick, epochs_run, change, monkeypatch):
    checkpoint = stopped / "checkpoint.safetensors"
    if change == "unit":
        monkeypatch.setenv("SNN_TIME_UNIT", "ms")
    if change == "damage":
        checkpoint.write_bytes(b"cut short")
    if change == "architecture":
        saved = CHECKPOINT_FORMAT.read(checkpoint)
        renamed = {f"{name}_before": each.clone() for name, each in saved.tensors.items()}
        CHECKPOINT_FORMAT.write(checkpoint, renamed, saved.metadata)
    data = sweeps / "train" if change == "data" else sweeps
    morphsnn.train(data, stopped, quick(epochs=2, seed=int(change == "settings")), overwrite=True)
    assert epochs_run[2:] == [1, 2]


def test_an_empty_span_in_the_test_part_stops_it_before_training(tmp_path, fill, epochs_run):
    data = fill(tmp_path / "data", ["train/a/1.bin", "train/b/1.bin", "test/long.bin"])
    (data / "test/long_labels.csv").write_text("class,start,end\na,0,9000\nb,60000,70000\n")
    with pytest.raises(InputError, match=r"long\.bin: holds no events from 60000"):
        morphsnn.train(data, tmp_path / "run")
    assert not epochs_run
