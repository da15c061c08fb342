"""SSEL on a GPU, where it takes the plain path, beside the CPU's kernels."""

import pytest
import torch

from ssel_fits import accuracy, fit
from ssel_gnn import SSELClassifier

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")


@pytest.mark.parametrize("form", ["diffusion", "spiking"])
def test_a_fit_learns_as_well_and_opens_on_a_cpu(graph, form, tmp_path):
    fitted = fit(graph, form=form, device="cuda")
    assert accuracy(fitted, graph) > accuracy(fit(graph, form=form), graph) - 0.05
    fitted.save(tmp_path / "model")
    loaded = SSELClassifier.load(tmp_path / "model", device="cpu")
    assert (loaded.predict(graph) == fitted.predict(graph)).float().mean() > 0.99
    assert (loaded.score_edges(graph) - fitted.score_edges(graph)).abs().mean() < 1e-3
