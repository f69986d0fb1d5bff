"""Joining the clusters that no edge connects, so that the hierarchy has one root."""

import heapq
from collections.abc import Iterator

import numpy as np

from graphcluster.chameleon.merging.clusters import CONTACT, Clusters
from graphcluster.chameleon.sites.sites import MatrixSites, PointSites
from graphcluster.graph.csr import Graph
from graphcluster.support.arrays import Ints, group_by, without_rounding_noise

_SAMPLE = 128  # sites of a component that are searched for its nearest neighbour


def join_components(clusters: Clusters) -> None:
    """Join whole components: the nearest first for points, the smallest first for graphs."""
    live = clusters.live()
    if len(live) == 1:
        return
    if not isinstance(clusters.sites, PointSites | MatrixSites):
        queue = list(zip(clusters.sizes[live].tolist(), live.tolist(), strict=True))
        heapq.heapify(queue)
        while len(queue) > 1:
            (left_size, left), (right_size, right) = heapq.heappop(queue), heapq.heappop(queue)
            heapq.heappush(queue, (left_size + right_size, clusters.count))
            clusters.merge(left, right)
        return

    groups = np.searchsorted(live, clusters.current(clusters.parts))
    for _, site, other in sorted(_spanning_links(groups, clusters.sites)):
        leaves = clusters.parts[[site, other]]
        left, right = clusters.current(leaves).tolist()
        if left != right:
            clusters.merge(left, right)
            record = clusters.merges[clusters.count - clusters.n_leaves - 1]
            record[CONTACT] = leaves[0] * clusters.n_leaves + leaves[1]


def _spanning_links(
    groups: Ints, located: PointSites | MatrixSites
) -> Iterator[tuple[float, int, int]]:
    """Borůvka's rounds: every group links to its nearest, until one group is left."""
    unit = 0.0
    while groups.max() > 0:
        order, starts = group_by(groups)
        strides = -(-np.diff(starts) // _SAMPLE)
        sorted_groups = groups[order]
        sample = order[
            (np.arange(len(order)) - starts[sorted_groups]) % strides[sorted_groups] == 0
        ]
        found = located.nearest_outside(sample, groups[sample])
        unit = unit or found.distances.max() or 1.0
        lengths = without_rounding_noise(found.distances[:, 0] / unit)
        by_length = np.lexsort((lengths, groups[sample]))
        best = by_length[np.searchsorted(groups[sample], np.arange(len(strides)))]
        sites, others = sample[best], sample[found.indices[best, 0]]
        yield from zip(lengths[best].tolist(), sites.tolist(), others.tolist(), strict=True)
        links = Graph.from_edges(len(strides), groups[sites], groups[others], np.ones(len(best)))
        groups = links.components()[groups]
