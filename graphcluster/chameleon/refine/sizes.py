"""Holding clusters to a least size."""

import numpy as np

from graphcluster.chameleon.sites.sites import Sites
from graphcluster.support.arrays import Ints


def grow_small_clusters(sites: Sites, labels: Ints, min_size: int) -> Ints:
    """Let each cluster under `min_size` take the best connected sites that others can spare."""
    labels, masses, graph = labels.copy(), sites.masses, sites.graph
    sizes = np.bincount(labels, masses)
    for cluster in np.flatnonzero(sizes < min_size):
        while sizes[cluster] < min_size:
            pull = graph.neighbor_sums((labels == cluster) * 1.0) / np.maximum(
                graph.degrees, 1e-300
            )
            spare = np.flatnonzero((sizes[labels] - masses >= min_size) & (labels != cluster))
            if not len(spare):
                raise ValueError(
                    f"min_cluster_size={min_size} cannot hold for {len(sizes)} clusters, "
                    "as identical rows stay together: lower one of the two"
                )
            linked = np.count_nonzero(pull[spare])
            for site in spare[np.argsort(-pull[spare], kind="stable")[: max(1, linked // 2)]]:
                if sizes[cluster] < min_size <= sizes[labels[site]] - masses[site]:
                    sizes[labels[site]] -= masses[site]
                    sizes[cluster] += masses[site]
                    labels[site] = cluster
    return labels
