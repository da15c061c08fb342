"""PyG's PRBCD, with a cheaper way to lay its block of pairs over the graph."""

import warnings

import torch
from torch import Tensor

with warnings.catch_warnings():  # It announces that it is experimental.
    warnings.filterwarnings("ignore", ".*contains experimental code")
    from torch_geometric.contrib.nn import PRBCDAttack


class BlockSearch(PRBCDAttack):  # type: ignore[misc]
    """For an `edge_index` that `both_ways` made of sorted pairs, of which it has at least one."""

    def _get_modified_adj(
        self, edge_index: Tensor, edge_weight: Tensor, block: Tensor, flips: Tensor
    ) -> tuple[Tensor, Tensor]:
        """PyG's own sorts all edges twice, and passes on the many pairs that a sample left out."""
        if not flips.requires_grad:
            taken = flips.nonzero()[:, 0]
            block, flips = block[:, taken], flips[taken]
        once = edge_index.chunk(2, dim=1)[0]
        linked, tried = (low * self.num_nodes + high for low, high in (once, block))
        place = torch.searchsorted(linked, tried).clamp(max=len(linked) - 1)
        removes = linked[place] == tried
        kept = flips.new_ones(len(linked)).index_add(0, place[removes], flips[removes], alpha=-1)
        ends, weight = torch.cat([once, block[:, ~removes]], 1), torch.cat([kept, flips[~removes]])
        return torch.cat([ends, ends.flip(0)], 1), weight.repeat(2)
