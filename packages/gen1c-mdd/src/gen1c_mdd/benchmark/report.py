"""The result of a benchmark: its figures as JSON data, and the page that shows them."""

import copy
import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Self

from gen1c_mdd.benchmark.outcomes import MAIN_DETECTOR
from gen1c_mdd.benchmark.page import efficient_section, monitor_section, sections, tables
from snncore.app.json_files import JsonFormat
from snncore.app.page import Section, Table, write_page

REPORT_FORMAT = JsonFormat(version=1)


@dataclass(frozen=True)
class WrittenReport(ABC):
    """`json` and `page` are the paths of report.json and report.html."""

    json: Path
    page: Path
    _fields: dict[str, Any] = field(repr=False)
    title: ClassVar[str]

    @classmethod
    def write(cls, fields: Mapping[str, Any], json_path: Path, page: Path) -> Self:
        strict = json.loads(json.dumps(fields), parse_constant=lambda _: None)  # NaN is not JSON.
        REPORT_FORMAT.write(json_path, strict)
        report = cls(json_path, page, {"version": REPORT_FORMAT.version, **strict})
        write_page(page, cls.title, report.summary, report._sections())
        return report

    def to_dict(self) -> dict[str, Any]:
        """The content of report.json."""
        return copy.deepcopy(self._fields)

    @property
    @abstractmethod
    def summary(self) -> str:
        """A few sentences on the data, the protocol and the host."""

    @abstractmethod
    def _sections(self) -> list[Section]: ...


class Report(WrittenReport):
    """The report of `run_benchmark`."""

    title = "Gen1-C benchmark"

    @property
    def summary(self) -> str:
        return sections.summary(self._fields)

    def comparison(self) -> Table:
        """The Monitor, MDD and the input-only detector, under each cell's ceiling."""
        return monitor_section.side_by_side(self._fields["detection"], self._fields["window"])

    @property
    def int16_loss(self) -> str:
        """A sentence on the AUROC that Efficient MDD loses in int16."""
        return efficient_section.loss_in_words(self._fields)

    def headline(self, detector: str = MAIN_DETECTOR) -> Table:
        """AUROC by family and severity at the run's window: `caption`, `header`, `rows` of text."""
        window = self._fields["window"]
        caption = f"{detector}: AUROC {tables.per(window)}"
        return tables.by_severity(caption, self._fields["detection"][detector], window, "auroc")

    def _sections(self) -> list[Section]:
        return sections.sections(self._fields)
