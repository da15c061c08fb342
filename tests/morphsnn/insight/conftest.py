from dataclasses import replace

import pytest

from morphsnn.report import workflow


@pytest.fixture
def draw_only(monkeypatch):
    """Reports draw only the figures under these headings. Gives the sections, with all figures.

    Drawing is most of a small report's time, and one test draws a whole page.
    """
    write_page, made = workflow.write_page, {}

    def choose(*headings):
        def write(path, title, summary, sections):
            made.update({section.heading: section for section in sections})
            kept = [s if s.heading in headings else replace(s, figure=None) for s in sections]
            write_page(path, title, summary, kept)

        monkeypatch.setattr(workflow, "write_page", write)
        return made

    return choose
