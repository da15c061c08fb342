"""SSEL: a spiking graph network that withstands tampered edges."""

from typing import TYPE_CHECKING

from snncore.exports import on_first_use

if TYPE_CHECKING:
    from ssel_gnn.classifier import SSELClassifier
    from ssel_gnn.demo.workflow import run_demo
    from ssel_gnn.graphs import load_graph, with_split
    from ssel_gnn.report.run import run_attacks
    from ssel_gnn.runs import predict, train

__all__ = [
    "SSELClassifier",
    "load_graph",
    "predict",
    "run_attacks",
    "run_demo",
    "train",
    "with_split",
]

_MODULES = {
    "classifier": ("SSELClassifier",),
    "demo.workflow": ("run_demo",),
    "graphs": ("load_graph", "with_split"),
    "report.run": ("run_attacks",),
    "runs": ("predict", "train"),
}
__getattr__, __dir__ = on_first_use(__name__, _MODULES)
