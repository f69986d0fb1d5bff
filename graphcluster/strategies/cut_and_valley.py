"""The default strategy: the door through which the pipeline reaches the `default` folder."""

from dataclasses import dataclass

import numpy as np

from graphcluster.chameleon.hierarchy.cut import Cut, label_leaves
from graphcluster.chameleon.hierarchy.tree import Hierarchy
from graphcluster.chameleon.merging.pairs import Pairs
from graphcluster.chameleon.sites.sites import Sites
from graphcluster.graph.csr import Graph
from graphcluster.strategies.base import Strategy
from graphcluster.strategies.default import NetworkMethod, method_for
from graphcluster.support.arrays import Floats, Ints, without_rounding_noise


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
    bisect_fully = False
    schedule = "rounds"

    def learn(self, sites: Sites) -> Sites:
        return method_for(sites).learn()

    def weigh(self, sites: Sites) -> Graph:
        return method_for(sites).weigh()

    def max_subcluster_size(self, sites: Sites) -> float:
        return method_for(sites).subcluster_size()

    def settle(self, sites: Sites, communities: Ints) -> Ints:
        return NetworkMethod(sites).settle(communities)

    def score(self, pairs: Pairs) -> Floats:
        return method_for(pairs.sites).score(pairs)

    def describe(self, merges: Pairs) -> dict[str, Floats]:
        return method_for(merges.sites).describe(merges)

    def rank_splits(self, merges: Pairs) -> Floats:
        ranks = method_for(merges.sites).rank_splits(merges)
        return np.where(merges.cut_weight > 0, without_rounding_noise(ranks), np.inf)

    def choose_cut(self, hierarchy: Hierarchy, sites: Sites, parts: Ints, min_size: int) -> Cut:
        method = method_for(sites)
        splits = method.best_splits(hierarchy, parts, min_size)
        labels = label_leaves(hierarchy, splits)[parts]
        if is_refined := self.refine and len(splits) > 0:
            labels = self.refine_borders(sites, labels)
        return Cut(splits, method.mend(labels, min_size, is_refined))
