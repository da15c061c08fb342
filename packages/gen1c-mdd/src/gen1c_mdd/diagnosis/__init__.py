"""What an alarm is about: the kinds of fault, their sizes, and where they are."""

from gen1c_mdd.diagnosis.diagnoser import Diagnoser
from gen1c_mdd.diagnosis.findings import KINDS, UNRECOGNISED, Diagnosis, Finding

__all__ = ["KINDS", "UNRECOGNISED", "Diagnoser", "Diagnosis", "Finding"]
