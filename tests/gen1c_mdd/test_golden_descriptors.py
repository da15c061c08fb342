import contextlib

import numpy as np
import pytest
import torch

from gen1c_mdd.descriptors.describer import Describer
from snncore import plain_path


@pytest.mark.parametrize("path", [contextlib.nullcontext, plain_path])
def test_descriptors_match_the_golden_file(data, path, device):
    with np.load(data / "golden" / "mdd_descriptors.npz") as file:
        golden = dict(file)
    describe = Describer(valid=golden["valid"])
    for frame in range(3):
        with path():
            phi, spatial = describe(
                [torch.tensor(golden[f"layer{n}"][frame], device=device) for n in (1, 2, 3, 4)]
            )
        expected = golden["phi_spatial"][frame]
        np.testing.assert_allclose(phi, golden["phi"][frame], rtol=1e-4, atol=1e-6)
        np.testing.assert_allclose(spatial[:-80], expected[:-80], rtol=1e-4, atol=1e-6)
        np.testing.assert_allclose(spatial[-80:], expected[-80:], rtol=0, atol=1e-5)
