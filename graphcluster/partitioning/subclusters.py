"""Sub-clusters: condense the graph, then bisect every part that is too large."""

import numpy as np

from graphcluster import progress
from graphcluster.arrays import Ints, compact, group_by
from graphcluster.condense.basins import basins
from graphcluster.condense.moves import move_nodes, tight_groups
from graphcluster.graph.csr import Graph
from graphcluster.partitioning.metis import Bisector
from graphcluster.sites.sites import Sites
from graphcluster.sites.weights import local_mean
from graphcluster.tune import T

_CONDENSED_NODES = 4000
_MOVE_SWEEPS = 10


def metis_subclusters(sites: Sites, graph: Graph, max_size: float, seed: int) -> Ints:
    """Label sites so that a sub-cluster has about `max_size` of them at most."""
    if sites.spacing is not None:
        groups = basins(graph, local_mean(graph, sites.spacing) if T.sm else sites.spacing, max_size / T.bc)
    else:
        groups = tight_groups(graph, max(_CONDENSED_NODES, int(4 * graph.n_nodes / max_size)))
    small, sizes = graph.contract(groups), np.bincount(groups)
    if sites.spacing is not None and T.vs:
        sp = local_mean(graph, sites.spacing)
        pk = np.full(len(sizes), np.inf); np.minimum.at(pk, groups, sp)
        if T.vm: pk = np.bincount(groups, sp) / sizes
        v = graph.weights * np.maximum(sp[graph.tails], sp[graph.indices])
        _, _, bt, _ = graph.sum_by_groups(groups, np.column_stack((graph.weights, v)))
        b = bt[:, 1] / bt[:, 0]
        T.dbg = groups
        f = np.minimum if T.vm == 2 else np.maximum
        val = b - f(pk[small.tails], pk[small.indices])
        small = small.keep_edges(val < T.vs)
    parts = bisect_until(
        small,
        sizes,
        small.components(),
        max_size,
        seed,
        sites.is_spatial or T.split,
        0.75 if sites.is_spatial else T.uf,
    )[groups]
    if not sites.is_spatial:
        ones = np.ones(graph.n_nodes)
        move_nodes(graph, parts, _MOVE_SWEEPS, graph.degrees, ones, np.inf, keep_groups=True)
    return parts


def bisect_until(
    graph: Graph, sizes: Ints, parts: Ints, max_size: float, seed: int, split=True, largest=0.75
) -> Ints:
    """Bisect parts until each is a single node or no larger than `max_size`."""
    bisector = Bisector(graph, sizes, seed, largest)
    expected = parts.max() + 1 + 2 * sizes.sum() / max_size
    while True:
        order, starts = group_by(parts)
        large = np.flatnonzero((np.bincount(parts, sizes) > max_size) & (np.diff(starts) > 1))
        if not len(large):
            return parts
        halves = 2 * parts
        for part in large:
            nodes = order[starts[part] : starts[part + 1]]
            halves[nodes] += bisector.bisect(nodes)[1]
        # A side may fall apart. Its pieces become parts, unless losing a hub has shattered it.
        pieces = graph.components(within=halves)
        parts = pieces if split and pieces.max() < 2 * expected else compact(halves)
        progress.report(min(1, parts.max() / expected))


def subdivide(graph: Graph, parts: Ints, count: int, seed: int) -> Ints:
    """Bisect the largest parts until there are `count`, or only single nodes."""
    sizes = np.ones(graph.n_nodes, np.int64)
    while parts.max() + 1 < min(count, graph.n_nodes):
        parts = bisect_until(graph, sizes, parts, max(1, 0.7 * np.bincount(parts).max()), seed)
    return parts


def bounded_subclusters(sites: Sites, max_size: float, seed: int) -> Ints:
    """As `metis_subclusters`, but no part is left above `max_size` by the moves that follow."""
    parts = metis_subclusters(sites, sites.graph, max_size, seed)
    return bisect_until(sites.graph, np.ones_like(parts), parts, max_size, seed)
