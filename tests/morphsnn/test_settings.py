from pathlib import Path

import pytest

from morphsnn import Settings, read_settings
from snncore.errors import InputError


@pytest.fixture
def toml(tmp_path):
    def write(text):
        (tmp_path / "settings.toml").write_bytes(text.encode())
        return tmp_path / "settings.toml"

    return write


def test_flags_override_the_file_and_the_file_the_defaults(toml):
    file = toml('epochs = 3\nby = "time"\nmirror = true\nrotation_deg = 5')
    settings = read_settings(file, {"epochs": 4, "mirror": False})
    assert settings == Settings(epochs=4, by="time", rotation_deg=5.0)


@pytest.mark.parametrize(
    "text", ["\ufeffbatch_size = 4\r\n", "# Small\n\nbatch-size=4", "Batch_Size = 4 # small"]
)
def test_files_as_people_save_them(toml, text):
    assert read_settings(toml(text)) == Settings(batch_size=4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("epoch = 3", "epoch is not a setting; did you mean epochs"),
        ("xyz = 3", "xyz is not a setting; use one of recipe"),
        ('epochs = "3"', "epochs is '3'; it should be a valid integer"),
        ("epochs = 2.5", "valid integer"),
        ("epochs = true", "valid integer"),
        ("mirror = 1", "valid boolean"),
        ("epochs = 0", "greater than or equal to 1"),
        ("learning_rate = nan", "finite"),
        ("channels = 10", "multiple of 4"),
        ('by = "space"', "'count' or 'time'"),
        ("[train]\nepochs = 3", "remove the line"),
        ("epochs: 3", "not valid TOML.*line 1"),
        ("top-k = 1\ntop_k = 2", "twice"),
    ],
)
def test_mistakes_name_the_file_and_the_cause(toml, text, message):
    with pytest.raises(InputError, match=rf"settings\.toml: .*{message}"):
        read_settings(toml(text))


@pytest.mark.parametrize("name", Settings.model_fields)
def test_every_setting_has_a_flag_and_a_row_in_the_manual(cli, name):
    assert f"--{name.replace('_', '-')} " in cli("train", "--help")[1]
    manual = Path(__file__).parents[2] / "docs" / "training.md"
    assert f"`{name}`" in manual.read_text("utf-8")
