"""Statistics of time order, polarity and place, which MDD's moments pool away."""

from gen1c_mdd.gauges.readings import COLUMNS, Gauges, Maps, named, read_gauges

__all__ = ["COLUMNS", "Gauges", "Maps", "named", "read_gauges"]
