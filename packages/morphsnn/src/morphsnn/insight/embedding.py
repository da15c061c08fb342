"""Signatures in the plane, by t-SNE (Appendix F.4)."""

import numpy as np
from numpy.typing import NDArray
from sklearn.manifold import TSNE

LEAST_POINTS = 5
PERPLEXITY = 30
# Graphs that never move still differ by rounding.
LEAST_SPREAD = 1e-6


def embed(signatures: NDArray[np.float32], seed: int) -> NDArray[np.float32] | None:
    """[n, 2], or None if there are too few signatures or they are all alike."""
    if len(signatures) < LEAST_POINTS or np.ptp(signatures, axis=0).max() < LEAST_SPREAD:
        return None
    tsne = TSNE(
        perplexity=min(PERPLEXITY, (len(signatures) - 1) / 3),
        init="pca" if signatures.shape[1] > 1 else "random",
        max_iter=500,
        random_state=seed % 2**32,
    )
    points: NDArray[np.float32] = tsne.fit_transform(signatures / signatures.std(0).max())
    return points
