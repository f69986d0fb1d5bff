"""The default strategy."""

from dataclasses import dataclass

import numpy as np

from graphcluster.arrays import Floats, without_rounding_noise
from graphcluster.graph.csr import Graph
from graphcluster.graph.triangles import triangle_counts
from graphcluster.hierarchy.levels import WELL_APART
from graphcluster.merging.pairs import Pairs
from graphcluster.sites.sites import MANY_DIMENSIONS, Sites
from graphcluster.strategies.base import Strategy

_CUT_FLOOR = 0.3  # under about one edge, a lighter cut is chance rather than evidence
_VALLEY_WEIGHT = 4
_SIZE_BIAS = 0.4


@dataclass
class CutAndValley(Strategy):
    """Merges clusters with a heavy cut for their size and no density valley between them.

    With a and b the volumes, the score for points is
    log(cut · sqrt(a + b) / (a · b)) - 4 valley - border spacing, and for a given graph
    log(cut / (a · b)). docs/method.md gives the reason for each term.
    """

    refine = True

    def weigh(self, sites: Sites) -> Graph:
        """In a given graph, strengthen edges that close triangles, and stop hubs dominating."""
        graph = sites.graph
        if sites.is_spatial:
            return graph
        shares = without_rounding_noise(graph.weights / graph.weights.max(initial=0))
        if (triangles := triangle_counts(graph)) is not None:
            shares *= np.sqrt(1 + triangles)
        graph = graph.with_weights(shares)
        return graph.scaled(1 / np.sqrt(np.maximum(graph.degrees, 1e-300)))

    def max_subcluster_size(self, sites: Sites) -> float:
        n_sites = sites.graph.n_nodes
        if sites.is_spatial:
            return max(10, min(n_sites / 150, 0.7 * np.sqrt(n_sites)))
        return max(2, min(n_sites / 40, 6), n_sites / 200)

    def score(self, pairs: Pairs) -> Floats:
        if not pairs.is_spatial:
            a, b = pairs.volumes
            return np.log(pairs.cut_weight / a / b * pairs.total_volume)
        a, b = pairs.volumes + 1  # a lone outlier has next to no volume
        cut = np.log((pairs.cut_weight + _CUT_FLOOR) * np.sqrt(a + b) / (a * b))
        return cut - _VALLEY_WEIGHT * pairs.valley - pairs.border_spacing

    def rank_splits(self, merges: Pairs) -> Floats:
        """Where density says little, weak links between large groups go before small ones."""
        if merges.is_spatial and merges.dimension <= MANY_DIMENSIONS:
            return np.arange(len(merges), dtype=np.float64)
        closeness, smaller = np.exp(self.score(merges)), merges.volumes.min(axis=0)
        if merges.is_spatial:
            urgency = merges.sizes.min(axis=0) / closeness
        else:  # a closeness of 1 is chance, which no size should make up for
            odds = (closeness + WELL_APART) / np.maximum(1 - closeness, WELL_APART)
            urgency = (smaller / merges.total_volume) ** _SIZE_BIAS / odds
        return np.where(merges.cut_weight > 0, without_rounding_noise(urgency), np.inf)
