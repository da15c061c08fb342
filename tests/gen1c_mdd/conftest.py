import pytest


@pytest.fixture
def without_pages(monkeypatch):
    """Drawing a report takes most of a small run, so tests that repeat a run leave it out."""
    for report in "gen1c_mdd.benchmark.Report", "gen1c_mdd.field.FieldReport":
        monkeypatch.setattr(f"{report}._sections", lambda _: [])


@pytest.fixture
def without_plots(monkeypatch):
    """The benchmark's page then has only its words and tables."""
    curves = "severity_curves", "window_curves", "detector_curves"
    for plot in *curves, "family_bars", "overlap_maps":
        monkeypatch.setattr(f"gen1c_mdd.benchmark.page.plots.{plot}", lambda *_: None)


@pytest.fixture(scope="module")
def brief_flow():
    """The flow baseline trains for a fifth of its least time, where its quality is not at issue."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("gen1c_mdd.detectors.baselines.flow.MAX_CHECKS", 1)
        yield
