import errno
import json
import os
import pickle
import zlib
from contextlib import suppress

import pytest
import safetensors.torch
import torch
from hypothesis import given
from hypothesis import strategies as st

from snncore.app.json_files import JsonFormat
from snncore.errors import InputError
from snncore.saved import SavedFormat

FORMAT = SavedFormat("toy model", version=2)
TENSORS = {"weight": torch.arange(6.0)}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "toy.safetensors"


def test_strided_and_shared_tensors_come_back(path):
    base = torch.arange(24.0).view(1, 2, 3, 4).requires_grad_()
    tensors = {
        "base": base,
        "shared": base[0, 1].T,
        "channels_last": base.contiguous(memory_format=torch.channels_last).bfloat16(),
        "count": torch.tensor(7),
    }
    FORMAT.write(path, tensors, {})
    torch.testing.assert_close(FORMAT.read(path).tensors, tensors, rtol=0, atol=0)


@given(st.dictionaries(st.text(), st.none() | st.integers() | st.lists(st.text())))
def test_metadata_comes_back(tmp_path_factory, metadata):
    path = tmp_path_factory.getbasetemp() / "metadata.safetensors"
    FORMAT.write(path, {}, metadata)
    assert FORMAT.read(path).metadata == metadata


def test_the_header_is_readable_without_this_package(path):
    FORMAT.write(path, TENSORS, {"classes": ["007"]})
    content = path.read_bytes()
    header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
    covered = b'{"classes": ["007"]}weight torch.float32 [6]' + content[-24:]
    assert header["__metadata__"] == {
        "crc32": f"{zlib.crc32(covered):08x}",
        "kind": "toy model",
        "version": "2",
        "metadata": '{"classes": ["007"]}',
    }


def test_an_older_version_opens_and_a_newer_one_is_refused(path):
    FORMAT.write(path, TENSORS, {})
    assert SavedFormat("toy model", 3).read(path).version == 2
    with pytest.raises(InputError, match=r"version 2.*up to version 1; upgrade"):
        SavedFormat("toy model", 1).read(path)


def test_other_files_are_refused_by_name(path):
    with pytest.raises(InputError, match=r"toy\.safetensors: no such file"):
        FORMAT.read(path)
    SavedFormat("monitor", 1).write(path, TENSORS, {})
    with pytest.raises(InputError, match="holds a monitor"):
        FORMAT.read(path)
    safetensors.torch.save_file(TENSORS, path)
    with pytest.raises(InputError, match="another program's"):
        FORMAT.read(path)
    path.write_bytes(pickle.dumps(TENSORS))
    with pytest.raises(InputError, match="not a saved toy model"):
        FORMAT.read(path)


def test_a_file_cut_anywhere_is_refused(path):
    FORMAT.write(path, TENSORS, {})
    for length in reversed(range(path.stat().st_size)):
        os.truncate(path, length)
        with pytest.raises(InputError, match="damaged"):
            FORMAT.read(path)


def test_no_flipped_bit_gives_other_content(path):
    FORMAT.write(path, TENSORS, {"threshold": 0.25})
    content = path.read_bytes()
    for position, byte in enumerate(content):
        flipped = bytes([byte ^ 1 << position % 7])
        path.write_bytes(content[:position] + flipped + content[position + 1 :])
        with suppress(InputError):
            saved = FORMAT.read(path)
            assert saved.metadata == {"threshold": 0.25}
            torch.testing.assert_close(saved.tensors, TENSORS, rtol=0, atol=0)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"version": 3}', "newer release, in format version 3, .* up to version 2; upgrade"),
        ('{"version": 2', "is damaged"),
        ('{"version": "2"}', "is damaged"),
        ('{"version": 2, "rows": []}', "is damaged"),
        ("[" * 10**5, "is damaged"),
    ],
    ids=range(5),
)
def test_newer_json_is_told_from_damaged_json(tmp_path, text, cause):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(InputError, match=rf"a\.json: .*{cause}"):
        JsonFormat(2).read(tmp_path / "a.json", lambda fields: fields["rows"][0])


def test_a_failed_write_leaves_the_old_file(path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    FORMAT.write(path, TENSORS, {"age": "old"})
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space") as failure:
        FORMAT.write(path, TENSORS, {"age": "new"})
    assert failure.value.filename == str(path)
    assert FORMAT.read(path).metadata == {"age": "old"}
    assert list(path.parent.iterdir()) == [path]
