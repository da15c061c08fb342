"""Saved models without a checksum, in which one field has a value of the wrong type."""

import copy
import json
from pathlib import Path

import pytest
import safetensors.torch

import gen1c_mdd
import morphsnn
import ssel_gnn
from snncore.errors import InputError

TESTS = Path(__file__).parents[1]
LOADERS = {
    "morphsnn/fixtures/run-v1/model": morphsnn.load,
    "morphsnn/fixtures/run-v2/model": morphsnn.load,
    "gen1c_mdd/fixtures/monitor-v4/monitor": gen1c_mdd.Monitor.load,
    "ssel_gnn/fixtures/run-v1/diffusion": ssel_gnn.SSELClassifier.load,
}
# Notes for people, and a setting that only version 1 has. Nothing computes with them.
UNREAD = {"choices", "plastic"}


def misfits(value):
    """Copies of JSON data, in each of which one value has another type."""
    yield [[]]
    if type(value) is int:
        yield value + 0.5
    if isinstance(value, dict | list):
        for key in value.keys() - UNREAD if isinstance(value, dict) else range(len(value))[:1]:
            for wrong in misfits(value[key]):
                changed = copy.copy(value)
                changed[key] = wrong
                yield changed


@pytest.mark.parametrize("name", LOADERS)
def test_each_field_is_vetted(name, tmp_path):
    source, path = TESTS / f"{name}.safetensors", tmp_path / "edited.safetensors"
    tensors = safetensors.torch.load_file(source)
    with safetensors.safe_open(source, "pt") as file:
        header = {key: text for key, text in file.metadata().items() if key != "crc32"}
    safetensors.torch.save_file(tensors, path, header)
    LOADERS[name](path)
    for metadata in misfits(json.loads(header["metadata"])):
        safetensors.torch.save_file(tensors, path, header | {"metadata": json.dumps(metadata)})
        with pytest.raises(InputError, match=r"edited\.safetensors: .*damaged"):
            LOADERS[name](path)
