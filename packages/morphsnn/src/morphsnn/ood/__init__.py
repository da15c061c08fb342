"""Telling unfamiliar inputs from those that a classifier knows (Appendix C)."""

from morphsnn.ood.detector import Detector
from morphsnn.ood.evidence import Evidence
from morphsnn.ood.methods import METHODS

__all__ = ["METHODS", "Detector", "Evidence"]
