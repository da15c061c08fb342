"""The field benchmark: faults that come and go, ramps, pairs, and faults made of events."""

from gen1c_mdd.field.report import FieldReport
from gen1c_mdd.field.run import run_field_benchmark

__all__ = ["FieldReport", "run_field_benchmark"]
