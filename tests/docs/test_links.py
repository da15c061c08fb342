"""Relative links lead to a file, to a heading in it, or to the code that they name."""

import re
from collections import Counter
from itertools import pairwise
from urllib.parse import unquote, urlsplit


def anchors(page):
    """As GitHub names them: without punctuation, and numbered from the second of a name."""
    seen = Counter()
    for opening, heading in pairwise(page.tokens):
        if opening.type == "heading_open":
            text = "".join(span.content for span in heading.children).lower()
            name = re.sub(r"[^\w\- ]", "", text).replace(" ", "-")
            yield f"{name}-{seen[name]}" if seen[name] else name
            seen[name] += 1


def links(page):
    """Each relative link's file and anchor, and the span of text that follows its opening."""
    for span, following in pairwise([*page.spans, None]):
        if span.type in ("link_open", "image"):
            url = urlsplit(span.attrs.get("href") or span.attrs["src"])
            if not url.scheme:
                target = page.path.parent / unquote(url.path) if url.path else page.path
                yield target.resolve(), unquote(url.fragment), following


def defines(source, name):
    pattern = rf"^\s*(def |class )?{name}\b(?(1)|\s*[:=])"
    return re.search(pattern, source.read_text(encoding="utf-8"), re.MULTILINE)


def test_links_resolve(page, pages):
    headings = {each.path.resolve(): set(anchors(each)) for each in pages}
    broken = []
    for target, anchor, text in links(page):
        if not target.exists() or (anchor and anchor not in headings.get(target, ())):
            broken.append(f"{target}#{anchor}")
        elif target.suffix == ".py" and text.type == "code_inline":
            name = text.content.rpartition(".")[2]
            if name != "py" and not defines(target, name):
                broken.append(f"{name} in {target}")
    assert not broken


def test_some_link_leads_to_every_page(pages):
    linked = {to for page in pages for to, _, _ in links(page) if to != page.path.resolve()}
    manual = [page for page in pages if page.name.startswith("docs/")]
    assert [page.name for page in manual if page.path.resolve() not in linked] == []
