"""The field benchmark's result: its figures as JSON data, and the page that shows them."""

from gen1c_mdd.benchmark.report import WrittenReport
from gen1c_mdd.field import sections, tables
from snncore.app.page import Section, Table


class FieldReport(WrittenReport):
    """The report of `run_field_benchmark`."""

    title = "Field benchmark"

    @property
    def summary(self) -> str:
        return sections.summary(self._fields)

    def headlines(self) -> list[Table]:
        """The false alarms, and each group of faults: `caption`, `header` and `rows` of text."""
        return [tables.false_alarms(self._fields), tables.overview(self._fields)]

    def _sections(self) -> list[Section]:
        return sections.sections(self._fields)
