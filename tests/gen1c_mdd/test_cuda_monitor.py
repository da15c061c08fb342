"""Monitors that move between a CPU and a GPU."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from gen1c_mdd import (
    FAMILIES,
    FrontEnd,
    Monitor,
    Tap,
    corrupt,
    extract,
    run_benchmark,
    simulate_drive,
)

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")


@pytest.fixture(scope="module")
def drives():
    return [simulate_drive(seed, 96, width=64, height=48).take(range(96)) for seed in range(6)]


@pytest.mark.parametrize("fitted_on", ["cpu", "cuda"])
def test_a_monitor_scores_alike_wherever_it_was_fitted(drives, fitted_on, tmp_path):
    monitor = Monitor.fit(drives[:5], host_width=16, window=8, device=fitted_on)
    assert next(monitor.host.parameters()).device.type == fitted_on
    monitor.save(tmp_path / "monitor")
    on_cpu, on_gpu = (
        Monitor.load(tmp_path / "monitor", device="cpu"),
        Monitor.load(tmp_path / "monitor"),
    )
    assert next(on_gpu.host.parameters()).is_cuda
    frames = np.concatenate([drives[5][:48], corrupt(drives[5][48:], "hot_pixel", 3)])
    for detector in ("monitor", "mdd", "membranes"):
        one, other = (list(each.watch(frames, detector)) for each in (on_cpu, on_gpu))
        assert [each.alarm for each in one] == [each.alarm for each in other]
        scores = [[each.score for each in verdicts] for verdicts in (one, other)]
        assert_allclose(*scores, rtol=0.02, atol=0.02)


def test_a_tapped_network_is_read_where_it_is(drives, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    host = FrontEnd(4, time="recurrent").calibrate(drives[0])
    expected = extract(host, drives[1][:3])
    tapped = extract(Tap(host.cuda(), valid=host.valid(48, 64)), drives[1][:3])
    assert_allclose(tapped.phi, expected.phi, rtol=1e-3, atol=1e-3)
    assert_allclose(tapped.phi_spatial, expected.phi_spatial, rtol=1e-3, atol=1e-3)


def test_the_benchmark_gives_the_cpu_s_figures(drives, tmp_path):
    def aurocs(device):
        short = [each[:32] for each in drives[:4]]
        report = run_benchmark(short, tmp_path / device, host_width=4, window=8, device=device)
        cells = report.to_dict()["detection"]["MDD"]
        return [cells[family]["5"]["1"]["auroc"] for family in FAMILIES]

    assert_allclose(aurocs("cuda"), aurocs("cpu"), atol=0.02)
