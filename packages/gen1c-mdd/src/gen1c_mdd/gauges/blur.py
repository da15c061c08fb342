"""Blurred timestamps: an edge fires neighbouring pixels in one bin, and jitter parts them."""

import numpy as np

from gen1c_mdd.gauges.tally import Bytes, ones
from snncore.jit import kernel

SOFTENING_PAIRS = 50  # so that a nearly empty frame reads as sharp


@kernel
def blur(bits: Bytes, width: int) -> float:
    """Of active cells one above the other: the pairs a bin apart, for each pair in one bin."""
    together = apart = np.int32(0)
    for part in range(len(bits)):
        upper, lower = bits[part], bits[part, width:]
        for i in range(len(lower)):
            later, earlier = np.uint8(upper[i] >> 1 & lower[i]), np.uint8(lower[i] >> 1 & upper[i])
            together = np.int32(together + ones(np.uint8(upper[i] & lower[i])))
            apart = np.int32(apart + np.uint8(ones(later) + ones(earlier)))
    ratio = apart * 5 / 8 / (together + SOFTENING_PAIRS)  # Five bins make eight such pairs.
    return float(min(ratio, 1))  # No jitter goes past 1; fast vertical motion does.
