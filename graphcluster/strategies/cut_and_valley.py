"""The default strategy."""

from dataclasses import dataclass

import numpy as np

from graphcluster.graph.csr import Graph
from graphcluster.graph.triangles import triangle_counts
from graphcluster.merging.clusters import Clusters
from graphcluster.merging.levels import WELL_APART
from graphcluster.merging.pairs import Pairs
from graphcluster.merging.separation import separation
from graphcluster.merging.strategy import Strategy
from graphcluster.sites.sites import MANY_DIMENSIONS, Sites
from graphcluster.support.arrays import Floats, without_rounding_noise

_CUT_FLOOR = 0.3  # under about one edge, a lighter cut is chance rather than evidence
_VALLEY_WEIGHT = 4
_SPARSE_WEIGHT = 1
_SIZE_BIAS = 0.4
_REAL_BORDER_BONUS = 2


@dataclass
class CutAndValley(Strategy):
    """Merges clusters with a heavy cut for their size and no density valley between them.

    With a and b the volumes, the score for points is
    log(cut · sqrt(a + b) / (a · b)) - 4 valley - border spacing, and for a given graph
    log(cut / (a · b)). docs/method.md gives the reason for each term.
    """

    refine = True
    _usual_mass = 1.0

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

    def start(self, clusters: Clusters) -> None:
        self._usual_mass = float(np.median(clusters.sites.masses))

    def score(self, pairs: Pairs) -> Floats:
        if not pairs.is_spatial:
            a, b = pairs.volumes
            return np.log(pairs.cut_weight / a / b * pairs.total_volume)
        bulks = pairs.volumes + pairs.sizes / self._usual_mass  # a lone site has next to no volume
        a, b = bulks[0], bulks[1]  # several times as fast as unpacking
        cut = np.log((pairs.cut_weight + _CUT_FLOOR) * np.sqrt(a + b) / (a * b))
        return cut - _VALLEY_WEIGHT * pairs.valley - _SPARSE_WEIGHT * pairs.border_spacing

    def rank_splits(self, merges: Pairs) -> Floats:
        """Undo the weakest merges first, but favour real borders, or else large groups."""
        scores = self.score(merges)
        if not merges.is_spatial:  # a closeness of 1 is chance, which no size should make up for
            closeness, smaller = np.exp(scores), merges.volumes.min(axis=0) / merges.total_volume
            odds = (closeness + WELL_APART) / np.maximum(1 - closeness, WELL_APART)
            urgency = _SIZE_BIAS * np.log(smaller) - np.log(odds)
        elif merges.dimension > MANY_DIMENSIONS:
            urgency = np.log(merges.sizes.min(axis=0)) - scores
        else:
            urgency = _REAL_BORDER_BONUS * np.clip(separation(merges), 0, 1) - scores
        return np.where(merges.cut_weight > 0, urgency.round(7), np.inf)
