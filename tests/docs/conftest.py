"""A test that takes `page` runs on each page of the manual that its module's `is_tested` picks."""

from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PATTERNS = ("*.md", "docs/**/*.md", "packages/*/README.md", "firmware/README.md")


class Page:
    root = ROOT

    def __init__(self, path):
        self.path, self.name = path, path.relative_to(ROOT).as_posix()
        self.tokens = MarkdownIt().enable("table").parse(path.read_text(encoding="utf-8"))
        self.spans = [span for token in self.tokens for span in token.children or ()]

    def blocks(self, *languages):
        """Each block's text, after as many empty lines as put it at its place in the file."""
        fences = [each for each in self.tokens if each.type == "fence" and each.info in languages]
        return ["\n" * (each.map[0] + 1) + each.content for each in fences]


PAGES = [Page(path) for pattern in PATTERNS for path in sorted(ROOT.glob(pattern))]


def pytest_generate_tests(metafunc):
    if "page" in metafunc.fixturenames:
        pages = list(filter(getattr(metafunc.module, "is_tested", None), PAGES))
        metafunc.parametrize("page", pages, ids=[page.name for page in pages])


@pytest.fixture(scope="session")
def pages():
    return PAGES
