"""SSEL in the form that gradient attacks take."""

from torch import Tensor, nn

from ssel_gnn.model import SSEL
from ssel_gnn.sparse.matrix import Matrix
from ssel_gnn.topology.evidence import Topology


class OpenToEdges(nn.Module):
    """A model as a function of observed edges and their weights, for gradient attacks.

    The features are those that it was made with, and shared neighbours are counted in that graph.
    The nodes that are True in `cut_off` have no observed edge.
    """

    def __init__(
        self, model: SSEL, x: Matrix, topology: Topology, cut_off: Tensor | None = None
    ) -> None:
        super().__init__()
        self.model, self.x, self.topology, self.cut_off = model, x, topology, cut_off
        self.eval()

    def forward(
        self, x: Tensor | None, edge_index: Tensor, edge_weight: Tensor | None = None
    ) -> Tensor:
        device = self.model.readout.weight.device
        weight = None if edge_weight is None else edge_weight.cpu()
        graph = self.topology.candidates(edge_index.cpu(), weight).to(device)
        if self.cut_off is not None:
            graph = graph.without_edges_at(self.cut_off)
        logits: Tensor = self.model(self.x, graph).logits
        return logits.to(edge_index.device)
