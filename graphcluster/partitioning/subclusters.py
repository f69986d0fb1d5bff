"""Sub-clusters: condense the graph, then bisect every part that is too large."""

from collections.abc import Callable

import numpy as np

from graphcluster.graph.csr import Graph
from graphcluster.partitioning.metis import Bisector
from graphcluster.partitioning.moves import gather, move_nodes
from graphcluster.sites.sites import NeighborSites, Sites
from graphcluster.sites.weights import CLOSEST, THREAD
from graphcluster.support import progress
from graphcluster.support.arrays import Ints, compact, group_by, without_rounding_noise

_CONDENSED_NODES = 4000
_DENSE_DEGREE = 40
_MOVE_SWEEPS = 10
_CHEAP_EDGES = 500_000  # stored ones; in a larger graph, further cuts cost more than they gain
_THIN_LINK = 0.05  # of the smaller group's volume
_TINY_COMPONENT = 5  # nodes: too few for two groups
_MOST_GROWTH = 3  # how many times too large a sub-cluster may become by the moves that follow

Settler = Callable[[Sites, Ints], Ints]


def metis_subclusters(
    sites: Sites, graph: Graph, max_size: float, seed: int, settle: Settler | None = None
) -> Ints:
    """Label sites so that a sub-cluster has about `max_size` of them.

    `settle` may improve the communities of a given graph before they are bisected.
    """
    if isinstance(sites, NeighborSites):
        return _point_subclusters(graph, sites.masses, max_size, seed)
    communities = _communities(graph, max_size, seed)
    return _bisected(graph, settle(sites, communities) if settle else communities, max_size, seed)


def _point_subclusters(graph: Graph, masses: Ints, max_size: float, seed: int) -> Ints:
    """Gather close neighbours, bisect the graph of those groups, then let the sites settle."""
    # Many identical rows are a group in itself, which a faint link must not pull away.
    is_repeated = (masses > CLOSEST) & (graph.degrees < THREAD)
    degrees, groups = np.maximum(graph.degrees, is_repeated), np.arange(graph.n_nodes)
    # Sizes follow weight, so a crowded site counts for more, and a near-copy for nothing.
    sizes = without_rounding_noise(degrees / (degrees @ degrees or 1) * degrees.sum())
    move_nodes(graph, groups, _MOVE_SWEEPS // 2, degrees, sizes, max_size)
    groups = compact(groups)
    # A balanced cut cannot shave a sliver off a part, so what barely hangs on is cut off first.
    tails, heads, cuts = graph.contract(groups).edges()
    volumes = np.bincount(groups, degrees)
    keep = cuts > _THIN_LINK * np.minimum(volumes[tails], volumes[heads])
    links = Graph.from_edges(len(volumes), tails[keep], heads[keep], cuts[keep])
    counts = np.maximum(np.bincount(groups, sizes) + 0.51, 1).astype(np.int64)
    parts = bisect_until(links, counts, links.components(), max_size, seed)[groups]
    move_nodes(graph, parts, _MOVE_SWEEPS // 2, degrees, sizes, _MOST_GROWTH * max_size)
    return graph.components(within=parts)


def _communities(graph: Graph, max_size: float, seed: int) -> Ints:
    """METIS starts from these, as it would leave several small ones together in a sub-cluster."""
    nodes = np.arange(graph.n_nodes)
    if len(graph.weights) <= _CHEAP_EDGES:
        parts = gather(graph, nodes, graph)[0]
    else:  # the bisections come now, on a graph of small groups, where they cost far less
        target = max(_CONDENSED_NODES, int(4 * graph.n_nodes / max_size))
        groups, links = gather(graph, nodes, graph, 2 * graph.n_nodes / target, target)
        parts = np.empty(links.n_nodes, np.int64)
        parts[groups] = gather(graph, groups, links)[0]
        links = _heavier_links(links)
        parts = bisect_until(links, np.bincount(groups), parts, max_size, seed)[groups]
    move_nodes(graph, parts, _MOVE_SWEEPS, graph.degrees, np.ones(graph.n_nodes), np.inf)
    return compact(parts)


def _bisected(graph: Graph, communities: Ints, max_size: float, seed: int) -> Ints:
    """Even a small community is bisected once: it may be two, and its halves show if it is one."""
    sizes, ones = np.bincount(communities), np.ones_like(communities)
    crossing = np.bincount(communities, graph.degrees - graph.weight_inside(communities))
    small = np.flatnonzero(
        (sizes > np.where(crossing > 0, 2, _TINY_COMPONENT)) & (sizes <= max_size)
    )
    parts = compact(_halved(Bisector(graph, ones, seed), communities, small))
    if len(graph.weights) > _CHEAP_EDGES:
        return parts
    return bisect_until(graph, ones, parts, max_size, seed)


def _heavier_links(links: Graph) -> Graph:
    """Stray edges leave a condensed graph nearly complete; METIS needs only its heavier links."""
    if len(links.weights) < _DENSE_DEGREE * links.n_nodes:
        return links
    tails, heads, weights = links.edges()
    means = links.degrees / np.maximum(np.diff(links.indptr), 1)
    keep = weights >= 0.999 * np.minimum(means[tails], means[heads])
    return Graph.from_edges(links.n_nodes, tails[keep], heads[keep], weights[keep])


def bisect_until(graph: Graph, sizes: Ints, parts: Ints, max_size: float, seed: int) -> Ints:
    """Bisect parts until each is a single node or no larger than `max_size`."""
    expected = parts.max() + 1 + 2 * sizes.sum() / max_size
    while True:
        large = np.flatnonzero((np.bincount(parts, sizes) > max_size) & (np.bincount(parts) > 1))
        if not len(large):
            return parts
        graph = graph.inside(parts)
        halves = _halved(Bisector(graph, sizes, seed), parts, large)
        # A side may fall apart. Its pieces become parts, unless losing a hub has shattered it.
        pieces = graph.components(within=halves)
        parts = pieces if pieces.max() < 2 * expected else compact(halves)
        progress.report(min(1, parts.max() / expected))


def _halved(bisector: Bisector, parts: Ints, chosen: Ints) -> Ints:
    """Part p becomes 2p, and one side of it 2p + 1 if it is among the `chosen`."""
    (order, starts), halves = group_by(parts), 2 * parts
    for part in chosen:
        nodes = order[starts[part] : starts[part + 1]]
        halves[nodes] += bisector.bisect(nodes)[1]
    return halves


def subdivide(graph: Graph, parts: Ints, count: int, seed: int) -> Ints:
    """Bisect the largest parts until there are `count`, or only single nodes."""
    sizes = np.ones(graph.n_nodes, np.int64)
    while parts.max() + 1 < min(count, graph.n_nodes):
        parts = bisect_until(graph, sizes, parts, max(1, 0.7 * np.bincount(parts).max()), seed)
    return parts


def bounded_subclusters(sites: Sites, max_size: float, seed: int) -> Ints:
    """As `metis_subclusters`, but no part exceeds `max_size`, and one that fits stays whole."""
    if isinstance(sites, NeighborSites):
        parts = _point_subclusters(sites.graph, sites.masses, max_size, seed)
    else:
        parts = _communities(sites.graph, max_size, seed)
    return bisect_until(sites.graph, np.ones_like(parts), parts, max_size, seed)


def connected_pieces(graph: Graph, parts: Ints, spare_hubs: bool) -> Ints:
    """Split parts into their components, unless they would shatter, as the leaves of a hub do."""
    pieces = graph.components(within=parts)
    return parts if spare_hubs and pieces.max() > 4 * parts.max() + 100 else pieces
