"""The five baselines, and the settings that each tries."""

from collections.abc import Sequence
from dataclasses import replace

from ssel_gnn.baselines.baseline import Baseline, DifferentiableBaseline
from ssel_gnn.baselines.networks import Attending, Convolutional, Perceptron, Setting
from ssel_gnn.baselines.spiking import Spiking
from ssel_gnn.graphs.fields import AnyGraph


class GCN(DifferentiableBaseline):
    """Two graph convolutions (Kipf and Welling 2017)."""

    network_type = Convolutional
    grid = (Setting(unit_rows=True, weight_decay=5e-4), Setting(unit_rows=False, weight_decay=5e-4))


class GCNJaccard(DifferentiableBaseline):
    """Wu et al. 2019: a GCN on the edges whose ends share enough features."""

    network_type = Convolutional
    grid = tuple(replace(GCN.grid[0], min_jaccard=least) for least in (0.01, 0.03, 0.05, 0.08))

    def settings(self, data: AnyGraph) -> Sequence[Setting]:
        return GCN.grid if data.x is None else self.grid


class GAT(DifferentiableBaseline):
    """Veličković et al. 2018: eight heads of eight units, then one head."""

    network_type = Attending
    grid = tuple(replace(setting, dropout=0.6) for setting in GCN.grid)


class MLP(Baseline):
    """Two layers on the features alone."""

    network_type = Perceptron
    grid = (*GCN.grid, Setting(unit_rows=False, weight_decay=1e-2))


class SpikingGCN(Baseline):
    """Smoothed features, as spikes, into one layer of neurons (Zhu et al. 2022)."""

    network_type = Spiking
    grid = tuple(Setting(False, decay, dropout=0.0) for decay in (1e-4, 1e-3))
