import pytest


@pytest.fixture
def without_pages(monkeypatch):
    """Drawing a report takes most of a small run, so tests that repeat a run leave it out."""
    for report in "gen1c_mdd.benchmark.Report", "gen1c_mdd.field.FieldReport":
        monkeypatch.setattr(f"{report}._sections", lambda _: [])
