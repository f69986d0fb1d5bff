"""The default method on a given graph: a border is real where fewer edges cross than by chance."""

from dataclasses import dataclass

import numpy as np

from graphcluster.default.beliefs import fits_only_chance, refine_by_beliefs
from graphcluster.default.levels import at_birth, believable_splits, lifetimes, undone
from graphcluster.graph.csr import Graph
from graphcluster.graph.triangles import triangle_counts
from graphcluster.hierarchy.cut import Cut, label_leaves
from graphcluster.hierarchy.tree import Hierarchy
from graphcluster.merging.pairs import Pairs
from graphcluster.sites.sites import Sites
from graphcluster.support.arrays import Floats, Ints, without_rounding_noise

_WELL_APART = 0.05  # links weaker than this share of chance all mean the same
_SIZE_BIAS = 0.4
_CHANCE_POWER = 0.75  # 0 gives modularity, which is too fine; 1 assortativity, too coarse
_LIFETIME_POWER = 1 / 3


@dataclass(frozen=True)
class NetworkRules:
    sites: Sites

    def weigh(self) -> Graph:
        """Strengthen edges that close triangles, and stop hubs from dominating."""
        graph = self._graph
        if (triangles := triangle_counts(graph)) is not None:
            graph = graph.with_weights(graph.weights * np.sqrt(1 + triangles))
        return graph.scaled(1 / np.sqrt(np.maximum(graph.degrees, 1e-300)))

    def subcluster_size(self) -> float:
        n_nodes = self.sites.graph.n_nodes
        return max(2, min(n_nodes / 40, 6), n_nodes / 200)

    def score(self, pairs: Pairs) -> Floats:
        """The log ratio of the cut to what the degrees alone would give."""
        a, b = pairs.volumes
        return np.log(pairs.cut_weight / a / b * pairs.total_volume)

    def separation(self, merges: Pairs) -> Floats:
        return np.where(merges.cut_weight > 0, -self.score(merges), np.inf)

    def rank_splits(self, merges: Pairs) -> Floats:
        """The weakest links first, and those of large groups, unless they are as chance has it."""
        closeness = np.exp(self.score(merges))
        odds = (closeness + _WELL_APART) / np.maximum(1 - closeness, _WELL_APART)
        return _SIZE_BIAS * np.log(merges.volumes.min(axis=0) / merges.total_volume) - np.log(odds)

    def rate_levels(self, merges: Pairs) -> Floats:
        """Modularity, corrected for chance, and favouring clusters that last long in the tree."""
        shares = merges.volumes / merges.total_volume
        chance = 2 * shares.prod(axis=0)
        closeness = 2 * merges.cut_weight / merges.total_volume / np.maximum(chance, 1e-300)
        heights = -np.log(closeness + _WELL_APART)
        lives = lifetimes(merges, heights, at_birth(merges, heights, heights), shares)
        corrected = undone(-merges.modularity_gain) / (undone(chance) + 1e-12) ** _CHANCE_POWER
        return corrected * np.exp(_LIFETIME_POWER * lives)

    def choose_cut(self, hierarchy: Hierarchy, parts: Ints, min_size: int, refine: bool) -> Cut:
        """Fine levels of a sparse graph can fit mere chance; real groups may show further up."""
        graph, most = self._graph, None
        n_components = 1 + int(np.isinf(hierarchy.ratings).sum())
        while True:
            splits = believable_splits(hierarchy, min_size, most)
            labels = label_leaves(hierarchy, splits)[parts]
            if refine and len(splits):
                labels = refine_by_beliefs(graph, labels, keep_count=min_size > 1)
            if len(splits) < n_components or not fits_only_chance(graph, labels):
                return Cut(splits, labels)
            most = n_components + (len(splits) + 2 - n_components) // 4

    def refine(self, labels: Ints) -> Ints:
        return refine_by_beliefs(self._graph, labels, keep_count=True)

    @property
    def _graph(self) -> Graph:
        """With weights that are the same, to the last bit, in whatever unit they came."""
        graph = self.sites.graph
        return graph.with_weights(
            without_rounding_noise(graph.weights / graph.weights.max(initial=0))
        )
