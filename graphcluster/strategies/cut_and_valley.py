"""The default strategy: the door through which the pipeline reaches `graphcluster.default`."""

from dataclasses import dataclass

import numpy as np

from graphcluster.default import NetworkRules, rules_for
from graphcluster.graph.csr import Graph
from graphcluster.hierarchy.cut import Cut
from graphcluster.hierarchy.tree import Hierarchy
from graphcluster.merging.pairs import Pairs
from graphcluster.sites.sites import Sites
from graphcluster.strategies.base import Strategy
from graphcluster.support.arrays import Floats, Ints


@dataclass
class CutAndValley(Strategy):
    """Merges clusters with a heavy cut for their size and no density valley between them.

    The borders that it keeps are those at which the data thins out by more than chance would have
    it. It has no parameters; docs/method.md explains each step.

    Example:
        >>> gc.cluster([[0], [1], [2], [20], [21]], 2, merge=CutAndValley()).labels.tolist()
        [0, 0, 0, 1, 1]
    """

    refine = True

    def weigh(self, sites: Sites) -> Graph:
        return rules_for(sites).weigh()

    def max_subcluster_size(self, sites: Sites) -> float:
        return rules_for(sites).subcluster_size()

    def settle(self, sites: Sites, communities: Ints) -> Ints:
        return NetworkRules(sites).settle(communities)

    def score(self, pairs: Pairs) -> Floats:
        return rules_for(pairs.sites).score(pairs)

    def describe(self, merges: Pairs) -> dict[str, Floats]:
        return rules_for(merges.sites).describe(merges)

    def rank_splits(self, merges: Pairs) -> Floats:
        ranks = rules_for(merges.sites).rank_splits(merges)
        return np.where(merges.cut_weight > 0, ranks.round(7), np.inf)

    def choose_cut(self, hierarchy: Hierarchy, sites: Sites, parts: Ints, min_size: int) -> Cut:
        return rules_for(sites).choose_cut(hierarchy, parts, min_size, self.refine)
