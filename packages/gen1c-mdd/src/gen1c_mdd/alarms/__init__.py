"""From readings to branches on one scale, and from those to alarms at a set rate."""

from gen1c_mdd.alarms.branches import GAUGE_BRANCHES, MDD_BRANCHES
from gen1c_mdd.alarms.cusum import Sums
from gen1c_mdd.alarms.panel import Panel
from gen1c_mdd.alarms.support import Support

__all__ = ["GAUGE_BRANCHES", "MDD_BRANCHES", "Panel", "Sums", "Support"]
