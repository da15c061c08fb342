"""A detector in use: fitted on clean recordings, saved as one file, and watching new ones."""

from gen1c_mdd.monitor.episodes import Episode, Log
from gen1c_mdd.monitor.monitor import Monitor
from gen1c_mdd.monitor.verdict import Verdict
from gen1c_mdd.monitor.watcher import Watcher

__all__ = ["Episode", "Log", "Monitor", "Verdict", "Watcher"]
