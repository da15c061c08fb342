"""Efficient MDD: a few sampled membranes and a small scorer, for microcontrollers (Appendix E).

`features`, `persistence`, `scorer` and `stream` are the specification that the C core follows, with
`decoder` and `sequential` for its sequential alarm.
"""

from gen1c_mdd.efficient.descriptor import PRECISIONS, Precision
from gen1c_mdd.efficient.layout import SampledLayer
from gen1c_mdd.efficient.model import EfficientMDD
from gen1c_mdd.efficient.scorer import Scorer
from gen1c_mdd.efficient.sequential import SequentialResult
from gen1c_mdd.efficient.stream import FrameFaultError, Result, Stream

__all__ = [
    "PRECISIONS",
    "EfficientMDD",
    "FrameFaultError",
    "Precision",
    "Result",
    "SampledLayer",
    "Scorer",
    "SequentialResult",
    "Stream",
]
