"""Whether the pattern of ON and OFF carries over from one frame to the next.

Swapping the polarities of one frame negates the agreement across its seams, and leaves that
between its own halves as it was. No sign is assumed: the halves say what to expect of the seam.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from gen1c_mdd.descriptors.summary import Floats
from gen1c_mdd.gauges.timing import cells_of
from snncore.jit import kernel

SCALES = 5  # squares of 1, 2, 4, 8 and 16 pixels
BALANCE_WEIGHT, LARGEST_BALANCE = 0.5, 3.0


def blank_pyramid(height: int, width: int) -> Floats:
    """Room for three maps at all scales: the last frame's late half, and this frame's halves."""
    return np.zeros((3, sum((height >> s) * (width >> s) for s in range(SCALES))), np.float32)


@register_jitable(fastmath={"reassoc"})
def agreement(first: Floats, second: Floats) -> float:
    """The sum of products, in its standard deviations if their signs were random."""
    total = squares = np.float32(0)
    for i in range(len(first)):
        product = first[i] * second[i]
        total += product
        squares += product * product
    return float(total / np.sqrt(squares + 1))


@register_jitable
def _halve(fine: Floats, height: int, width: int, coarse: Floats) -> None:
    half = width // 2
    for y in range(height // 2):
        upper, lower = fine[2 * y * width :], fine[(2 * y + 1) * width :]
        row = coarse[y * half :]
        for x in range(half):
            row[x] = upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1]


@kernel
def broken_pattern(signed: Any, pyramid: Floats, within: Floats) -> float:
    """Evidence that the polarities changed places at the start of this frame; negative if not.

    Args:
        within: `[SCALES]`: the agreement of the last frame's halves. This updates it and `pyramid`.
    """
    _, height, width = signed.shape
    last, early, late = pyramid[0], pyramid[1], pyramid[2]
    for half in range(2):
        source, target = signed[half].reshape(-1), pyramid[1 + half]
        for i in range(len(source)):
            target[i] = source[i]
    start, evidence = 0, 0.0
    for scale in range(SCALES):
        end = start + height * width
        inside = agreement(early[start:end], late[start:end])
        evidence -= agreement(last[start:end], early[start:end]) * (inside + within[scale]) / 2
        within[scale] = inside
        if scale + 1 < SCALES:
            _halve(early[start:end], height, width, early[end:])
            _halve(late[start:end], height, width, late[end:])
        start, height, width = end, height // 2, width // 2
    for i in range(len(last)):
        last[i] = late[i]
    return evidence


@kernel
def broken_balance(channels: NDArray[np.int32], last: Floats) -> float:
    """The same from the whole frame's excess of ON, which is all that a still scene offers."""
    off, on = cells_of(channels, 0), cells_of(channels, 1)
    balance = min(max((on - off) / np.sqrt(on + off + 1), -LARGEST_BALANCE), LARGEST_BALANCE)
    evidence = -BALANCE_WEIGHT * balance * last[0]
    last[0] = balance
    return float(evidence)
