from html.parser import HTMLParser

import numpy as np
import pytest

from morphsnn import Evaluation, plots
from morphsnn.report.curves import dirichlet_figure
from morphsnn.training.report import Epoch
from snncore.app.page import Section, Table, write_page

# Matplotlib raises an error if it reads the first as a formula.
NAMES = [r"$\nonsense{$", '"><script>x</script>']


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, text):
        self.texts.append(text)


def test_names_stay_text_in_figures_and_html(tmp_path):
    figures = [
        plots.confusion_figure(Evaluation("test", NAMES, [[2, 1], [0, 0]])),
        plots.frames_figure({NAMES[0]: np.zeros((2, 2, 4, 4))}),
    ]
    sections = [Section(NAMES[1], NAMES[1], figure) for figure in figures]
    sections.append(Section("", "", tables=[Table(NAMES[1], NAMES[1:], [NAMES[1:]])]))
    write_page(tmp_path / "page.html", NAMES[1], NAMES[1], sections)
    page = Page((tmp_path / "page.html").read_text("utf-8"))
    assert "script" not in page.tags
    assert page.tags.count("img") == 2
    assert page.texts.count(NAMES[1]) == 10


def test_names_that_are_not_printable_or_not_utf8_are_spelt_out(tmp_path):
    name = "caf\udce9\x1b"  # as from a folder that was named in Latin-1
    figures = [
        plots.confusion_figure(Evaluation("test", [name], [[1]])),
        plots.frames_figure({name: np.zeros((1, 2, 4, 4))}),
    ]
    write_page(tmp_path / "page.html", name, "", [Section("", "", each) for each in figures])
    assert figures[0].axes[0].get_yticklabels()[0].get_text() == r"caf\udce9\x1b"
    assert r"caf\udce9" in (tmp_path / "page.html").read_text("utf-8")


@pytest.mark.parametrize(("energies", "scale"), [([0.0], "linear"), ([0, 1e-4, 0.1], "log")])
def test_epochs_are_whole_and_one_peak_does_not_flatten_the_energy(energies, scale):
    epochs = [Epoch(number, 1, 1, 1, 1, 0.5, each) for number, each in enumerate(energies, 1)]
    figure = dirichlet_figure({"run": epochs})
    figure.draw_without_rendering()
    assert [axes.get_yscale() for axes in figure.axes] == ["linear", scale, scale]
    assert all(tick.is_integer() for tick in figure.axes[0].get_xticks())
