"""Two plain ways to suspect edges, and how well any scores find the ones that an attack added."""

import numpy as np
import torch
from sklearn.metrics import roc_auc_score
from torch import Tensor

from ssel_gnn.attacks.pairs import pair, pairs_of
from ssel_gnn.features import similarity_rows
from ssel_gnn.graphs.fields import AnyGraph
from ssel_gnn.topology.products import pair_products


def unlike_features(data: AnyGraph) -> Tensor:
    """One minus the cosine of the ends' features, for each column of `edge_index`."""
    return 1 - torch.from_numpy(pair_products(similarity_rows(data.x), *data.edge_index.numpy()))


def touches_training_node(data: AnyGraph) -> Tensor:
    touches: Tensor = data.train_mask[data.edge_index].any(dim=0)
    return touches.float()


def added_edge_auroc(
    scores: Tensor, attacked: AnyGraph, clean: AnyGraph
) -> dict[str, float | None]:
    """Over all pairs, and over those that touch a training node. None where all are of one kind.

    Args:
        scores: One for each column of `attacked.edge_index`; higher is more suspicious.
    """
    source, target = attacked.edge_index.numpy()
    pairs, first = np.unique(pair(source, target, attacked.num_nodes), return_index=True)
    added, ranked = ~np.isin(pairs, pairs_of(clean)), scores.cpu().numpy()[first]
    every = (source != target)[first]
    near = every & (touches_training_node(attacked).numpy()[first] > 0)
    return {
        name: float(roc_auc_score(added[among], ranked[among]))
        if 0 < added[among].sum() < among.sum()
        else None
        for name, among in {"all_edges": every, "training_edges": near}.items()
    }
