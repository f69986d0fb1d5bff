"""Sub-clusters: group the nodes, then bisect every part that is too large."""

from collections.abc import Callable

import numpy as np

from graphcluster.chameleon.partitioning.metis import Bisector
from graphcluster.chameleon.partitioning.moves import louvain, move_nodes
from graphcluster.chameleon.sites.sites import NeighborSites, Sites
from graphcluster.chameleon.sites.weights import CLOSEST, THREAD
from graphcluster.graph.csr import Graph
from graphcluster.support import progress
from graphcluster.support.arrays import (
    Ints,
    compact,
    crossed,
    members,
    sum_by,
    without_rounding_noise,
)

_THIN_LINK = 0.05  # of the smaller group's volume
_LARGE_PARTS = 8  # smaller cuts take most of the time, and greedy moves make them as well
_MOST_GROWTH = 3  # how many times too large a sub-cluster may become by the moves that follow

Settler = Callable[[Sites, Ints], Ints]


def metis_subclusters(
    sites: Sites,
    graph: Graph,
    max_size: float,
    seed: int,
    settle: Settler | None = None,
    bisect_fully: bool = True,
) -> Ints:
    """Label sites so that a sub-cluster has about `max_size` of them.

    `settle` may improve the communities of a given graph before they are bisected.
    """
    if isinstance(sites, NeighborSites):
        return _point_subclusters(graph, sites.masses, max_size, seed, bisect_fully)
    # METIS starts from communities, as alone it would leave several small ones together.
    communities, groups = louvain(graph)
    communities = settle(sites, communities) if settle else communities
    if np.bincount(communities).max() <= max_size:
        return compact(communities)
    # It moves whole groups, which is much quicker, but not those that are too large themselves.
    is_large = np.bincount(groups)[groups] > max_size
    groups = crossed(communities, np.where(is_large, len(groups) + np.cumsum(is_large), groups))
    parts = np.empty(groups.max() + 1, np.int64)
    parts[groups] = communities
    return bisect_until(graph.contract(groups), np.bincount(groups), parts, max_size, seed)[groups]


def _point_subclusters(
    graph: Graph, masses: Ints, max_size: float, seed: int, bisect_fully: bool
) -> Ints:
    """Gather close neighbours, bisect the graph of those groups, then let the sites settle."""
    # Many identical rows are a group in itself, which a faint link must not pull away.
    is_repeated = (masses > CLOSEST) & (graph.degrees < THREAD)
    degrees, groups = np.maximum(graph.degrees, is_repeated), np.arange(graph.n_nodes)
    # Sizes follow weight, so a crowded site counts for more, and a near-copy for nothing.
    sizes = without_rounding_noise(degrees / (degrees @ degrees or 1) * degrees.sum())
    groups = move_nodes(graph, groups, degrees, sizes, max_size)
    # A balanced cut cannot shave a sliver off a part, so what barely hangs on is cut off first.
    tails, heads, cuts = graph.contract(groups).edges()
    volumes = sum_by(groups, degrees)
    keep = cuts > _THIN_LINK * np.minimum(volumes[tails], volumes[heads])
    links = Graph.from_edges(len(volumes), tails[keep], heads[keep], cuts[keep])
    group_sizes = without_rounding_noise(sum_by(groups, sizes))
    counts = np.maximum(group_sizes.round(), 1).astype(np.int64)
    stop_size = max_size if bisect_fully else max(max_size, counts.sum() / _LARGE_PARTS)
    parts = bisect_until(links, counts, links.components(), stop_size, seed)
    if stop_size > max_size:
        keep &= parts[tails] == parts[heads]
        links = Graph.from_edges(len(volumes), tails[keep], heads[keep], cuts[keep])
        parts = move_nodes(links, np.arange(len(parts)), volumes, group_sizes, max_size)
    parts = move_nodes(graph, parts[groups], degrees, sizes, _MOST_GROWTH * max_size)
    return graph.components(within=parts)


def bisect_until(graph: Graph, sizes: Ints, parts: Ints, max_size: float, seed: int) -> Ints:
    """Bisect parts until each is a single node or no larger than `max_size`."""
    bisector, parts, n_parts = Bisector(graph, sizes, seed), parts.copy(), parts.max() + 1
    while (is_large := (np.bincount(parts, sizes) > max_size) & (np.bincount(parts) > 1)).any():
        waiting = np.flatnonzero(is_large[parts])
        for places in members(compact(parts[waiting])):
            nodes = waiting[places]
            subgraph, side = bisector.bisect(nodes)
            halves, needed = side.astype(np.int64), 2 * sizes[nodes].sum() / max_size
            # A side may fall apart. Its pieces become parts, unless losing a hub has shattered it.
            pieces = subgraph.components(within=halves)
            pieces = pieces if pieces.max() < 2 * needed else halves
            parts[nodes] = n_parts + pieces
            n_parts += pieces.max() + 1
        progress.report(1 - is_large.mean())
    return compact(parts)


def subdivide(graph: Graph, parts: Ints, count: int, seed: int) -> Ints:
    """Bisect the largest parts until there are `count`, or only single nodes."""
    sizes = np.ones(graph.n_nodes, np.int64)
    while parts.max() + 1 < min(count, graph.n_nodes):
        parts = bisect_until(graph, sizes, parts, max(1, np.bincount(parts).max() / 2), seed)
    return parts


def bounded_subclusters(sites: Sites, max_size: float, seed: int) -> Ints:
    """As `metis_subclusters`, but no part exceeds `max_size`, and one that fits stays whole."""
    parts = metis_subclusters(sites, sites.graph, max_size, seed)
    return bisect_until(sites.graph, np.ones_like(parts), parts, max_size, seed)


def connected_pieces(graph: Graph, parts: Ints, spare_hubs: bool) -> Ints:
    """Split parts into their components, unless they would shatter, as the leaves of a hub do."""
    pieces = graph.components(within=parts)
    return parts if spare_hubs and pieces.max() > 2 * (parts.max() + 1) else pieces
