"""The default strategy."""

from dataclasses import dataclass

import numpy as np

from graphcluster.arrays import Floats, without_rounding_noise
from graphcluster.graph.csr import Graph
from graphcluster.graph.triangles import triangle_counts
from graphcluster.hierarchy.levels import WELL_APART
from graphcluster.merging.pairs import Pairs
from graphcluster.sites.sites import Sites
from graphcluster.strategies.base import Strategy
from graphcluster.tune import T

_SIZE_BIAS = 0.4


@dataclass
class CutAndValley(Strategy):
    """Merges clusters with a heavy cut for their size and no density valley between them."""

    refine = True

    def weigh(self, sites: Sites) -> Graph:
        """In a given graph, strengthen edges that close triangles, and stop hubs dominating."""
        graph = sites.graph
        if sites.is_spatial:
            return graph
        graph = graph.with_weights(graph.weights * np.sqrt(1 + triangle_counts(graph)))
        roots = np.sqrt(graph.degrees)
        return graph.with_weights(graph.weights / (roots[graph.tails] * roots[graph.indices]))

    def max_subcluster_size(self, sites: Sites) -> float:
        n_sites = sites.graph.n_nodes
        if sites.is_spatial:
            return max(T.mn, min(n_sites / T.P, 0.7 * np.sqrt(n_sites)))
        return max(T.gmin, min(n_sites / 40, 9), n_sites / T.gP)

    def score(self, pairs: Pairs) -> Floats:
        a, b = pairs.volumes
        if not pairs.is_spatial:
            return np.log(pairs.cut_weight / a / b * pairs.total_volume)
        border = pairs.border_spacing
        if T.sd: border = (1 - T.sd) * border + T.sd * pairs.saddle_spacing
        a, b = a + 1, b + 1
        cut = np.log((pairs.cut_weight + T.w0) * (a + b) ** (1 - T.b) / (a * b))
        return cut - T.lam * (border - np.maximum(*pairs.peak_spacings)) - T.ab * border

    def rank_splits(self, merges: Pairs) -> Floats:
        """In a given graph, of two equally weak links the one between larger groups goes first."""
        if merges.is_spatial:
            return np.arange(len(merges), dtype=np.float64)
        closeness = np.exp(self.score(merges))  # 1 is chance, which no size should make up for
        odds = (closeness + WELL_APART) / np.maximum(1 - closeness, WELL_APART)
        urgency = (merges.volumes.min(axis=0) / merges.total_volume) ** _SIZE_BIAS / odds
        return np.where(merges.cut_weight > 0, without_rounding_noise(urgency), np.inf)
