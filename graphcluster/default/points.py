"""The default method on a neighbour graph: a border is real where the points thin out."""

from dataclasses import dataclass

import numpy as np

from graphcluster.default.beliefs import refine_by_beliefs
from graphcluster.default.gaussians import refine_by_gaussians
from graphcluster.default.levels import at_birth, believable_splits, lifetimes, undone
from graphcluster.default.separation import CUT_FLOOR, separation
from graphcluster.graph.csr import Graph
from graphcluster.graph.triangles import triangle_counts
from graphcluster.hierarchy.cut import CERTAIN, Cut, label_leaves, smaller_sizes, splits_for_count
from graphcluster.hierarchy.tree import Hierarchy
from graphcluster.merging.pairs import Pairs
from graphcluster.sites.sites import NeighborSites, PointSites
from graphcluster.sites.weights import USUAL_DEGREE
from graphcluster.support.arrays import Floats, Ints, is_sparse

# Merging
_TRIANGLE_POWER = 0.3
_SUBCLUSTERS, _LEAST_SIZE = 400, 10
_VALLEY_WEIGHT = 3.5
_SPARSE_WEIGHT = 2
# Cutting
_SIZE_BIAS = 0.15
_CLARITY_PER_SIZE = 0.57
_CLEAREST = 5.3  # clarity levels off towards this, so that no single border decides a level
_INSIDE_A_SUBCLUSTER = -4.1  # stands for the clarity of a border that no merge has measured
_INNER_WEIGHT = 0.57
_MODULARITY_WEIGHT = 2.5
_MARGIN = 0.4


@dataclass(frozen=True)
class PointRules:
    sites: NeighborSites

    def weigh(self) -> Graph:
        """Trust an edge more if its ends share neighbours."""
        graph = self.sites.graph
        if (triangles := triangle_counts(graph)) is None or not len(triangles):
            return graph
        support = (1 + triangles) / (1 + triangles.mean())
        return graph.with_weights(graph.weights * support**_TRIANGLE_POWER)

    def subcluster_size(self) -> float:
        """Larger in few dimensions, where a sub-cluster seldom reaches across a border."""
        n_points = self.sites.graph.degrees.sum() / USUAL_DEGREE
        return max(_LEAST_SIZE, n_points * (1 + self._planarity) / _SUBCLUSTERS)

    def score(self, pairs: Pairs) -> Floats:
        """The cut for the clusters' size. Dense regions join first, and valleys last."""
        volumes = pairs.volumes + USUAL_DEGREE  # an outlier has next to none of its own
        a, b = volumes[0], volumes[1]  # several times as fast as unpacking
        cut = np.log((pairs.cut_weight + CUT_FLOOR) * np.sqrt(a + b) / (a * b))
        return cut - _VALLEY_WEIGHT * pairs.valley - _SPARSE_WEIGHT * pairs.border_spacing

    def describe(self, merges: Pairs) -> dict[str, Floats]:
        return {}

    def separation(self, merges: Pairs) -> Floats:
        return separation(merges)

    def rank_splits(self, merges: Pairs) -> Floats:
        """The weakest merges first, favouring real borders, which say most in few dimensions."""
        separations = separation(merges)
        ranks = _SIZE_BIAS * _log_sizes(merges).min(axis=0) - self.score(merges)
        ranks += np.minimum(separations, CERTAIN) * self._planarity
        return ranks + np.isinf(separations) * np.ptp(np.append(ranks, 0))  # detached groups first

    def rate_levels(self, merges: Pairs) -> Floats:
        """Favour clusters whose outer border is much clearer than any line through them."""
        separations, shares = separation(merges), merges.sizes / merges.sizes[:, -1].sum()
        for_size = _CLARITY_PER_SIZE * _log_sizes(merges)
        clarity = separations + for_size.min(axis=0)
        clarity = _CLEAREST * np.tanh(clarity / _CLEAREST)
        # A sub-cluster may be a whole group in many dimensions; of a thin shape it is a mere piece.
        unmeasured = for_size + _INSIDE_A_SUBCLUSTER * (1 - self._planarity**2 / 2)
        inner = at_birth(merges, clarity, unmeasured)
        ratings = lifetimes(merges, clarity, _INNER_WEIGHT * inner, shares)
        # In many dimensions groups nest within groups, and the outermost border is the clearest.
        # There the graph is much like a network, and modularity knows the scale of its groups.
        ratings += _MODULARITY_WEIGHT * (1 - self._planarity) * undone(-merges.modularity_gain)

        # The best level stands only if its borders are real on average. In many dimensions, large
        # sub-clusters barely touch any one of their many neighbours, which calls for a margin.
        margin = _MARGIN * (1 - self._planarity) * np.log(self.subcluster_size() / _LEAST_SIZE)
        coarsest = np.flatnonzero(merges.cut_weight > 0).max(initial=-1) + 1
        best = int(ratings[: min(coarsest + 1, len(merges))].round(9).argmax())
        stakes = np.minimum(*shares)
        evidence = undone((np.minimum(separations, CERTAIN) - margin) * stakes)[:-1]
        evidence /= undone(stakes)[:-1]
        ratings[-1] = ratings[:-1].min() - 1
        if evidence[best] <= 0:
            # A coarser level may stand instead. The more there are to try, the higher the bar.
            bar = _MARGIN * np.log(len(ratings)) / 2
            standing = best + np.flatnonzero(evidence[best:coarsest] > bar)
            level = standing[ratings[standing].round(9).argmax()] if len(standing) else coarsest
            ratings[level] = ratings.max() + 1
        return ratings

    def choose_splits(self, hierarchy: Hierarchy, n_clusters: int, min_size: int) -> Ints:
        return splits_for_count(hierarchy, n_clusters, min_size)

    def choose_cut(self, hierarchy: Hierarchy, parts: Ints, min_size: int, refine: bool) -> Cut:
        """The best level, and every border that is certain, however small its group."""
        merges = np.arange(len(hierarchy))[::-1]
        sizes = smaller_sizes(hierarchy, merges)
        # Small groups are many, so one of them looks apart by chance more easily.
        bars = CERTAIN + np.log(hierarchy.sizes[-1] / sizes)
        is_certain = (hierarchy.separations[merges] > bars) & (sizes >= min_size)
        splits = merges[is_certain | np.isin(merges, believable_splits(hierarchy, min_size))]
        labels = label_leaves(hierarchy, splits)[parts]
        return Cut(splits, self.refine(labels) if refine else labels)

    def refine(self, labels: Ints) -> Ints:
        sites = self.sites
        if not labels.any():
            return labels
        if self._planarity < 0.5:  # in few dimensions, beliefs let small clusters creep outwards
            labels = refine_by_beliefs(sites.graph, labels, keep_count=True)
        if isinstance(sites, PointSites) and not is_sparse(sites.points):
            labels = refine_by_gaussians(sites, labels)
        return labels

    @property
    def _planarity(self) -> float:
        """1 in the plane or on a line, and towards 0 as the dimensions grow."""
        return min(1, 2 / self.sites.dimension)


def _log_sizes(merges: Pairs) -> Floats:
    """Of both sides of each merge, counting weight so that copies of rows add nothing."""
    return np.log(1 + merges.volumes / USUAL_DEGREE)
