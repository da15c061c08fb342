import gc
import os
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

gc.set_threshold(10_000)  # As in the commands: torch leaves many objects to search.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """Most tests take the default device and expect a CPU's bits, so only `-k cuda` sees a GPU."""
    if "cuda" not in config.option.keyword:
        os.environ["CUDA_VISIBLE_DEVICES"] = "-1"


def pytest_collection_modifyitems(items):
    """snncore's files are the quickest, so with them last the workers end together."""
    items.sort(key=lambda item: item.nodeid.startswith("tests/snncore/"))


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings and golden files, which is not part of the repository."""
    folder = Path(os.environ.get("SNN_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no real recordings: set SNN_DATA to their folder")
    return folder


def quicken_triton_s_interpreter(monkeypatch):
    """It patches the whole language anew at each call within a kernel, though once is enough."""
    from triton.runtime import interpreter

    patch_language = cache(interpreter._patch_lang)

    def call(function, *arguments, **options):
        patch_language(function.fn)
        return function.rewrite()(*arguments, **options)

    monkeypatch.setattr(interpreter.InterpretedFunction, "__call__", call)


@pytest.fixture(params=["cpu", "cuda"])
def device(request, monkeypatch):
    """Each device with kernels. Under TRITON_INTERPRET=1, CPU tensors stand in for a GPU's."""
    import torch

    if request.param == "cuda" and os.environ.get("TRITON_INTERPRET") == "1":
        from snncore.kernels import choice, cuda, ops, thin_conv

        monkeypatch.setattr(ops, "_loops", lambda device_type, name: getattr(cuda, name))
        monkeypatch.setattr(choice, "takes_triton", lambda fused: True)
        monkeypatch.setattr(thin_conv, "suits", lambda maps, weight: False)
        quicken_triton_s_interpreter(monkeypatch)
        return "cpu"
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("no CUDA device")
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    return request.param
