"""From sub-clusters to a whole hierarchy."""

import numpy as np

from graphcluster.chameleon.hierarchy.tree import Hierarchy
from graphcluster.chameleon.merging.clusters import CONTACT, Clusters
from graphcluster.chameleon.merging.components import join_components
from graphcluster.chameleon.merging.loop import MergeLoop
from graphcluster.chameleon.merging.pairs import Pairs
from graphcluster.graph.csr import Graph
from graphcluster.graph.tree import joining_merges
from graphcluster.strategies.base import Strategy, from_function
from graphcluster.support.arrays import Floats, Ints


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
        MergeLoop(clusters, from_function(lambda p: p.cut_weight / p.volumes.prod(axis=0))).run()
    stopped_early = clusters.count - clusters.n_leaves > n_allowed
    join_components(clusters)

    merges = Pairs.of(clusters, clusters.merges)
    with np.errstate(all="ignore"):
        details = {"Q": _modularity_after(merges.ids.T.copy(), own_graph, own_parts)}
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
        children=merges.ids.T.copy(),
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
    return len(clusters.linked()) > 0


def _modularity_after(children: Ints, graph: Graph, parts: Ints) -> Floats:
    """Q after each merge."""
    total = graph.degrees.sum() or 1.0
    shares = (np.bincount(parts, graph.degrees) / total).tolist()
    for left, right in children.tolist():
        shares.append(shares[left] + shares[right])
    tails, heads, weights = graph.contract(parts).edges()
    cuts = np.bincount(joining_merges(children, tails, heads), weights, len(children))
    gains = 2 * (cuts / total - np.take(shares, children).prod(axis=1))
    return gains.cumsum() - gains.sum()  # a single cluster has Q = 0
