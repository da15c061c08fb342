"""Gen1-C on a user's recordings: the paper's analyses, in one resumable run."""

from typing import TYPE_CHECKING

from snncore.exports import on_first_use

if TYPE_CHECKING:
    from gen1c_mdd.benchmark.report import Report
    from gen1c_mdd.benchmark.run import run_benchmark

__all__ = ["Report", "run_benchmark"]

# The field benchmark uses parts of this package, and needs none of the analyses' libraries.
__getattr__, __dir__ = on_first_use(__name__, {"report": ("Report",), "run": ("run_benchmark",)})
