"""The interface that every merge strategy implements."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from graphcluster.chameleon.hierarchy.cut import Cut, label_leaves, splits_for_best_level
from graphcluster.chameleon.hierarchy.tree import Hierarchy
from graphcluster.chameleon.merging.clusters import Clusters
from graphcluster.chameleon.merging.pairs import Pairs
from graphcluster.chameleon.sites.sites import Sites
from graphcluster.graph.csr import Graph
from graphcluster.strategies.default import method_for
from graphcluster.support.arrays import Floats, Ints


class Strategy:
    """Decides which clusters merge. Only `score` is required.

    Each fit works on its own shallow copy, so `start` and `merged` may keep state on `self`.
    Where a method takes `merges`, that is a `Pairs` with one pair for each merge, in order.

    Example:
        >>> class Greedy(Strategy):
        ...     def score(self, pairs):
        ...         return pairs.modularity_gain
        >>> gc.cluster(nx.ring_of_cliques(3, 8), 3, merge=Greedy())
        <Result: 24 nodes in 3 clusters of 8, 8, 8>
    """

    schedule: Literal["best", "rounds", "passes", "grow"] = "best"
    """The best pair first; several of the best at once; in passes; or growing one cluster."""

    reach: Literal["adjacent", "component", "all"] = "adjacent"
    """Which pairs are scored: those joined by an edge, by a path, or all."""

    refine: bool = False
    """Whether points near a border may change cluster after the cut."""

    skip_strays: bool = True
    """Whether a cut at k clusters passes over small stray groups."""

    connected_parts: bool = False
    """Whether sub-clusters are split into their connected components before merging."""

    bisect_fully: bool = True
    """For points, whether METIS makes the small cuts too, or leaves them to greedy moves."""

    tiers: tuple[float, ...] = (0,)
    """On a given graph, merging runs once for each of these, among pairs at least that close."""

    def score(self, pairs: Pairs) -> ArrayLike:
        """One score for each pair. The highest merges first, and -inf forbids a merge."""
        raise NotImplementedError(f"{type(self).__name__} must define score(pairs)")

    def learn(self, sites: Sites) -> Sites:
        """The sites that every other member is given. The default method learns its metric here."""
        return sites

    def weigh(self, sites: Sites) -> Graph:
        """The graph to partition and merge: `sites.graph`, or `sites.graph.with_weights(...)`."""
        return sites.graph

    def max_subcluster_size(self, sites: Sites) -> float:
        """METIS bisects until no sub-cluster has more sites than this."""
        return max(10, sites.graph.n_nodes / 100)

    def settle(self, sites: Sites, communities: Ints) -> Ints:
        """For a given graph: may improve the communities that METIS is about to bisect."""
        return communities

    def start(self, clusters: Clusters) -> None:
        """Called once, before any pair is scored."""

    def merged(self, left: int, right: int, new: int) -> None:
        """Called after each merge that this strategy chose."""

    def relax(self) -> bool:
        """Called when every pair is forbidden. Loosen the rule and return True to go on."""
        return False

    def describe(self, merges: Pairs) -> Mapping[str, Floats]:
        """Extra figures, one for each merge, for `result.hierarchy`."""
        return {}

    def separation(self, merges: Pairs) -> ArrayLike:
        """One number for each merge: above 0 for a real border, and below for a mere slice."""
        return method_for(merges.sites).separation(merges)

    def rank_splits(self, merges: Pairs) -> ArrayLike:
        """One number for each merge. A cut at k undoes the highest first: by default, the last."""
        return np.arange(len(merges))

    def rate_levels(self, merges: Pairs, n_allowed: int, stopped_early: bool) -> ArrayLike:
        """Rate the levels after 0, 1, ... merges. With no k, the best rated is the answer.

        The first `n_allowed` merges came before any relaxing. If the strategy `stopped_early` by
        forbidding pairs, the level where it stopped is the answer.
        """
        if stopped_early or not len(merges):
            return rate_stop(merges, n_allowed)
        ratings = method_for(merges.sites).rate_levels(merges)
        ratings[np.flatnonzero(merges.cut_weight > 0).max(initial=-1) + 2 :] = -np.inf
        return ratings  # components always stay apart

    def choose_splits(
        self, hierarchy: Hierarchy, sites: Sites, n_clusters: int, min_size: int
    ) -> Ints:
        """With k, if `skip_strays` is set: the `n_clusters - 1` merges to undo."""
        return method_for(sites).choose_splits(hierarchy, n_clusters, min_size)

    def choose_cut(self, hierarchy: Hierarchy, sites: Sites, parts: Ints, min_size: int) -> Cut:
        """With no k: the merges to undo, and each site's cluster. `parts` are the sub-clusters."""
        splits = splits_for_best_level(hierarchy, min_size)
        labels = label_leaves(hierarchy, splits)[parts]
        return Cut(splits, self.refine_borders(sites, labels) if self.refine else labels)

    def refine_borders(self, sites: Sites, labels: Ints) -> Ints:
        """Called after the cut if `refine` is set. New labels, with the same clusters."""
        return method_for(sites).refine(labels)


@dataclass
class FunctionStrategy(Strategy):
    score: Callable[..., ArrayLike]


def rate_stop(merges: Pairs, level: int) -> Floats:
    """Ratings that choose `level`, and then the levels nearest to it."""
    return -np.abs(np.arange(len(merges) + 1.0) - level)
