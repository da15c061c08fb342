"""Accuracy under attack beside the baselines, with ablations and energy, as JSON and as a page."""

from typing import TYPE_CHECKING

from snncore.exports import on_first_use

if TYPE_CHECKING:
    from ssel_gnn.report.catalogue import ATTACKS, MODELS
    from ssel_gnn.report.report import AttackReport
    from ssel_gnn.report.run import run_attacks

__all__ = ["ATTACKS", "MODELS", "AttackReport", "run_attacks"]

_MODULES = {
    "catalogue": ("ATTACKS", "MODELS"),
    "report": ("AttackReport",),
    "run": ("run_attacks",),
}
__getattr__, __dir__ = on_first_use(__name__, _MODULES)
