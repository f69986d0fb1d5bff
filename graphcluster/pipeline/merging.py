"""From sub-clusters to a whole hierarchy."""

import numpy as np

from graphcluster.hierarchy.tree import Hierarchy
from graphcluster.merging.clusters import Clusters
from graphcluster.merging.components import join_components
from graphcluster.merging.loop import MergeLoop
from graphcluster.merging.pairs import CONTACT, STANDARD_WEIGHT
from graphcluster.strategies.base import Strategy, from_function


def build_hierarchy(clusters: Clusters, strategy: Strategy, in_tiers: bool = False) -> Hierarchy:
    """Merge as the strategy says, then finish the tree so that any count can be cut from it.

    `in_tiers` says whether the strategy's `tiers` apply.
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

    merges = clusters.pairs(clusters.merges)
    with np.errstate(all="ignore"):
        details = {"Q": _modularity_after(clusters)}
        if clusters.has_bisections:
            details |= {"RI": merges.ri, "RC": merges.rc}
        details |= strategy.describe(merges)
        separations = np.array(strategy.separation(merges), np.float64)
        split_ranks = np.array(strategy.rank_splits(merges), np.float64)
        ratings = np.array(strategy.rate_levels(merges, n_allowed, stopped_early), np.float64)
    scores = np.full(len(merges), -np.inf)
    scores[: len(loop.scores)] = loop.scores
    contacts = np.divmod(clusters.merges[:, CONTACT].astype(np.int64), clusters.n_leaves)
    return Hierarchy(
        children=merges.ids.T.copy(),
        scores=scores,
        sizes=np.ceil(clusters.sizes.round(6)).astype(np.int64),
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


def _modularity_after(clusters: Clusters) -> np.ndarray:
    """Q after each merge, on the standard weights, whichever the strategy chose."""
    degrees = clusters.sites.graph.degrees
    total = degrees.sum() or 1.0
    shares = (np.bincount(clusters.parts, degrees) / total).tolist()
    chance = []
    for left, right in clusters.merges[:, :2].astype(np.int64).tolist():
        chance.append(shares[left] * shares[right])
        shares.append(shares[left] + shares[right])
    gains = 2 * (clusters.merges[:, STANDARD_WEIGHT] / total - chance)
    return gains.cumsum() - gains.sum()  # a single cluster has Q = 0
