"""A stage's graph: how it is rewired (Eqs. 12–22) and how a signal diffuses on it (Eqs. 23–27).

The network uses no matrix product here, only sums of products. A matrix product may round
equal rows differently, which breaks the ties that pruning has to keep. Autocast would also run it
in 16 bits, and the softmax multiplies errors by 100.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from morphsnn.model.config import ATTENTION_HEADS

TEMPERATURE = 0.01
DROPOUT = 0.2
NEGATIVE_SLOPE = 0.2
DEGREE_EPSILON = 1e-6


class Wiring(NamedTuple):
    """Each sample's graph before pruning, [B, N, N], and its nodes' traces, [B, N, C]."""

    graph: Tensor
    traces: Tensor


class Plasticity(nn.Module):
    """Structural plasticity: attention between the nodes' traces of their firing rates.

    A step is `rewire`, then the nodes fire, then `remember`.
    """

    def __init__(
        self,
        nodes: int,
        width: int,
        trace_decay: float,
        graph_momentum: float,
        symmetric: bool = True,
    ) -> None:
        super().__init__()
        self.nodes, self.symmetric = nodes, symmetric
        self.trace_decay = trace_decay
        self.graph_momentum = graph_momentum
        self.projection = nn.Linear(width, width)
        self.heads = nn.Linear(width, width, bias=False)
        self.attention = nn.Parameter(torch.empty(ATTENTION_HEADS, 2 * width // ATTENTION_HEADS))
        nn.init.xavier_uniform_(self.attention)
        self.dropout = nn.Dropout(DROPOUT)

    def start(self, features: Tensor) -> Wiring:
        """A uniform graph and empty traces, for `features` [B, C]."""
        batch, width = features.shape
        graph = features.new_full((batch, self.nodes, self.nodes), 1 / self.nodes)
        return Wiring(graph, features.new_zeros((batch, self.nodes, width)))

    def features(self, rates: Tensor) -> Tensor:
        """Eq. 13: `relu(W rates + b)`, for rates [..., C]."""
        projection = self.projection
        return ((rates.unsqueeze(-2) * projection.weight).sum(-1) + projection.bias).relu()

    def scorers(self, dtype: torch.dtype) -> Tensor:
        """Eqs. 15 and 16 are linear up to the LeakyReLU: this is their product, [2, heads, C]."""
        halves = self.attention.to(dtype).view(ATTENTION_HEADS, 2, -1, 1)
        heads = self.heads.weight.to(dtype).view(ATTENTION_HEADS, 1, halves.shape[2], -1)
        return (halves * heads).sum(2).transpose(0, 1)

    def rewire(self, wiring: Wiring, source: Tensor, scorers: Tensor) -> Wiring:
        """Eqs. 14–19, from the source node's features at this step, [B, 1, C]."""
        source_trace, other_traces = wiring.traces.split([1, self.nodes - 1], 1)
        traces = torch.cat([source.lerp(source_trace, self.trace_decay), other_traces], 1)
        as_row, as_column = (traces[:, :, None, None] * scorers).sum(-1).unbind(2)
        scores = nn.functional.leaky_relu(as_row[:, :, None] + as_column[:, None], NEGATIVE_SLOPE)
        scores = scores.sum(-1)
        scores = _doubled(scores, self.symmetric) * (1 / (2 * ATTENTION_HEADS * TEMPERATURE))
        proposal = self.dropout(scores.softmax(-1))
        return Wiring(proposal.lerp(wiring.graph.detach(), self.graph_momentum), traces)

    def remember(self, wiring: Wiring, source: Tensor, rates: Tensor) -> Wiring:
        """Eq. 14 for all nodes, with the other nodes' firing rates at this step, [B, N - 1, C]."""
        features = torch.cat([source, self.features(rates)], 1)
        return Wiring(wiring.graph, features.lerp(wiring.traces, self.trace_decay))


def prune(graph: Tensor, top_k: int) -> Tensor:
    """Eq. 22: keep the entries that reach their row's k-th largest. Ties all stay."""
    if top_k >= graph.shape[-1]:
        return graph
    least = graph.detach().topk(top_k).values[..., -1:]
    return graph * (graph >= least)


def diffusion_operator(graph: Tensor, symmetric: bool = True) -> Tensor:
    """Eq. 23: `D^-1/2 S D^-1/2`, where S is `graph` [..., N, N], or its symmetric part."""
    doubled = _doubled(graph, symmetric)  # The factor 2 cancels.
    inverse_root = (doubled.sum(-1, keepdim=True) + 2 * DEGREE_EPSILON).rsqrt()
    return doubled * (inverse_root * inverse_root.transpose(-1, -2))


def diffused_shares(graph: Tensor, diffusion_steps: int, symmetric: bool = True) -> Tensor:
    """Eqs. 26 and 27: the share of the source's output that ends on each node, [..., N, 1].

    Only the source holds a signal at first, so the first column of `P^M` is all that matters.
    """
    operator = diffusion_operator(graph, symmetric)
    shares = operator[..., :1]
    for _ in range(diffusion_steps - 1):
        shares = (operator * shares.transpose(-1, -2)).sum(-1, keepdim=True)
    return shares


def source_shares(graph: Tensor, diffusion_steps: int, symmetric: bool = True) -> Tensor:
    """The shares that the other nodes read, [..., N - 1, 1]."""
    return diffused_shares(graph, diffusion_steps, symmetric)[..., 1:, :]


def dirichlet_energy(graph: Tensor, signal: Tensor) -> Tensor:
    """Eq. 28: `tr(Yᵀ (I − P) Y)`, [...], of a signal [..., N, F] on `graph` [..., N, N]."""
    return (signal * (signal - diffusion_operator(graph) @ signal)).sum((-2, -1))


def _doubled(matrix: Tensor, symmetric: bool) -> Tensor:
    return matrix + (matrix.transpose(-1, -2) if symmetric else matrix)
