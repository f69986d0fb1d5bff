"""Ward's clustering of weighted points, in linear memory."""

import numpy as np

from graphcluster.support.runtime import kernel


def ward_labels(means: np.ndarray, sizes: np.ndarray, k: int) -> np.ndarray:
    """Labels from 0 to k - 1, after merging always the pair that adds least to the inertia."""
    parent, cost = _merge_all(means.copy(), sizes.copy())
    roots = np.argsort(cost, kind="stable")[-k:]
    parent[roots] = roots
    while (parent[parent] != parent).any():
        parent = parent[parent]
    return np.unique(parent, return_inverse=True)[1]


@kernel
def _merge_all(means: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each cluster, the one that absorbed it and at what cost (nearest-neighbour chain)."""
    parent = np.arange(len(means))
    cost = np.full(len(means), np.inf)
    chain = [0]  # the lower index survives a merge, so cluster 0 can always restart the chain
    merges = 0
    while merges < len(means) - 1:
        if len(chain) == 0:
            chain.append(0)
        tip = chain[-1]
        previous = chain[-2] if len(chain) > 1 else -1
        partner, lowest = _cheapest_partner(means, sizes, tip, previous)
        if partner != previous:
            chain.append(partner)
            continue
        kept, gone = min(tip, partner), max(tip, partner)
        sizes[kept] += sizes[gone]
        for column in range(means.shape[1]):
            step = means[gone, column] - means[kept, column]
            means[kept, column] += step * (sizes[gone] / sizes[kept])
        parent[gone], cost[gone], sizes[gone] = kept, lowest, 0
        chain.pop()
        chain.pop()
        merges += 1
    return parent, cost


@kernel
def _cheapest_partner(
    means: np.ndarray, sizes: np.ndarray, tip: int, previous: int
) -> tuple[int, float]:
    """Ties go to `previous`, or the chain could run in a circle."""
    partner, lowest = -1, np.inf
    for other in range(len(means)):
        if other == tip or sizes[other] == 0:
            continue
        square = 0.0
        for column in range(means.shape[1]):
            square += (means[tip, column] - means[other, column]) ** 2
        cost = square * (sizes[tip] * sizes[other] / (sizes[tip] + sizes[other]))
        if cost < lowest or (cost == lowest and other == previous):
            partner, lowest = other, cost
    return partner, lowest
