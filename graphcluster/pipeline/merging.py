"""From sub-clusters to a whole hierarchy, in which even unlinked clusters are joined at last."""

import heapq
from collections.abc import Iterator

import numpy as np

from graphcluster.chameleon.hierarchy.tree import Hierarchy, joining_merges
from graphcluster.chameleon.merging.clusters import CONTACT, Clusters
from graphcluster.chameleon.merging.loop import MergeLoop
from graphcluster.chameleon.merging.pairs import Pairs
from graphcluster.chameleon.sites.sites import MatrixSites, PointSites
from graphcluster.graph.csr import Graph
from graphcluster.strategies.base import FunctionStrategy, Strategy
from graphcluster.strategies.default.levels import modularity_steps
from graphcluster.support.arrays import Ints, group_by, sum_by, without_rounding_noise

_SAMPLE = 128  # sites of a component that are searched for its nearest neighbour


def build_hierarchy(
    clusters: Clusters, strategy: Strategy, own_graph: Graph, own_parts: Ints, in_tiers: bool
) -> Hierarchy:
    """Merge as the strategy says, then finish the tree so that any count can be cut from it.

    Modularity is reported on `own_graph`. `in_tiers` says whether the strategy's `tiers` apply.
    """
    strategy.start(clusters)
    loop = MergeLoop(clusters, strategy, in_tiers)
    loop.run()
    n_allowed = len(loop.scores)
    while _has_links(clusters, strategy) and strategy.relax():
        loop.run()
    if _has_links(clusters, strategy):  # the strategy forbids them all
        MergeLoop(clusters, FunctionStrategy(lambda p: p.cut_weight / p.volumes.prod(0))).run()
    stopped_early = clusters.count - clusters.n_leaves > n_allowed
    join_components(clusters)

    merges = Pairs.of(clusters, clusters.merges)
    children, (tails, heads, weights) = merges.ids.T.copy(), own_graph.contract(own_parts).edges()
    cuts = np.bincount(joining_merges(children, tails, heads), weights, len(children))
    with np.errstate(all="ignore"):
        details = {"Q": modularity_steps(children, sum_by(own_parts, own_graph.degrees), cuts)[0]}
        if clusters.has_bisections:
            details |= {"RI": merges.ri, "RC": merges.rc}
        details |= strategy.describe(merges)
        separations = merges.separations = np.array(strategy.separation(merges), np.float64)
        split_ranks = np.array(strategy.rank_splits(merges), np.float64)
        ratings = np.array(strategy.rate_levels(merges, n_allowed, stopped_early), np.float64)
    scores = np.full(len(merges), -np.inf)
    scores[: len(loop.scores)] = loop.scores
    contacts = np.divmod(clusters.merges[:, CONTACT].astype(np.int64), clusters.n_leaves)
    return Hierarchy(
        children=children,
        scores=scores,
        sizes=np.ceil(clusters.sizes - 1e-6).astype(np.int64),
        volumes=(clusters.sizes if merges.is_spatial else clusters.volumes).copy(),
        contacts=np.column_stack(contacts),
        separations=separations,
        split_ranks=split_ranks,
        ratings=ratings,
        details=details,
    )


def _has_links(clusters: Clusters, strategy: Strategy) -> bool:
    """Whether any pair is left that the strategy could merge."""
    if strategy.reach == "all":
        return len(clusters.live()) > 1
    return len(clusters.links_of(clusters.live())) > 0


def join_components(clusters: Clusters) -> None:
    """Join whole components: the nearest first for points, the smallest first for graphs."""
    live = clusters.live()
    if len(live) == 1:
        return
    if not isinstance(clusters.sites, PointSites | MatrixSites):
        queue = list(zip(clusters.sizes[live].tolist(), live.tolist(), strict=True))
        heapq.heapify(queue)
        pairs: list[tuple[int, int]] = []
        while len(queue) > 1:
            (left_size, left), (right_size, right) = heapq.heappop(queue), heapq.heappop(queue)
            heapq.heappush(queue, (left_size + right_size, clusters.count + len(pairs)))
            pairs.append((left, right))
        clusters.merge(np.array(pairs))
        return

    groups = np.searchsorted(live, clusters.current(clusters.parts))
    for _, site, other in sorted(_spanning_links(groups, clusters.sites)):
        leaves = clusters.parts[[site, other]]
        pair = clusters.current(leaves)
        if pair[0] != pair[1]:
            clusters.merge(pair[None])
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
        turns = np.arange(len(order)) - starts[groups[order]]
        sample = order[turns % strides[groups[order]] == 0]
        found = located.nearest_outside(sample, groups[sample])
        unit = unit or found.distances.max() or 1.0
        lengths = without_rounding_noise(found.distances[:, 0] / unit)
        by_length = np.lexsort((lengths, groups[sample]))
        best = by_length[np.searchsorted(groups[sample], np.arange(len(strides)))]
        sites, others = sample[best], sample[found.indices[best, 0]]
        yield from zip(lengths[best].tolist(), sites.tolist(), others.tolist(), strict=True)
        links = Graph.from_edges(len(strides), groups[sites], groups[others], np.ones(len(best)))
        groups = links.components()[groups]
