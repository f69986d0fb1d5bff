"""The default method on a neighbour graph: a border is real where the points thin out."""

from dataclasses import dataclass

import numpy as np

from graphcluster.chameleon.hierarchy.cut import (
    CERTAIN,
    label_leaves,
    smaller_sizes,
    splits_for_best_level,
    splits_for_count,
    with_clear_borders,
)
from graphcluster.chameleon.hierarchy.tree import Hierarchy, joining_merges, leaf_places
from graphcluster.chameleon.merging.pairs import Pairs
from graphcluster.chameleon.sites.points import link_points
from graphcluster.chameleon.sites.sites import LearntSites, NeighborSites, PointSites, extended
from graphcluster.chameleon.sites.weights import NEIGHBORS, USUAL_DEGREE
from graphcluster.data.inputs.space import LEARNT, Space
from graphcluster.graph.csr import Graph
from graphcluster.strategies.default.levels import (
    at_birth,
    lifetimes,
    silhouettes,
    skewness,
    undone,
)
from graphcluster.strategies.default.metric import learnt_metric, on_sphere
from graphcluster.strategies.default.mixture import refined
from graphcluster.strategies.default.separation import CUT_FLOOR, rarity, separation
from graphcluster.support.arrays import Floats, Ints, compact, heaviest, is_sparse, majority

WIDE = 10  # columns, above which the metric is learnt
_SUBCLUSTERS = 400
_DENSITY_WEIGHT = 3
_RESOLUTION, _MODULARITY_POWER = 0.4, 3
_LIFETIME_WEIGHT, _INNER_WEIGHT = 0.27, 0.64
_FEW_CLUSTERS = 8
_CLEAREST = 11  # clarity levels off towards this, so that no single border decides a level
_INSIDE_A_SUBCLUSTER = -4  # stands for the clarity of a border that no merge has measured
_GROUPS_SHOW = 1.3  # the evidence that the best line through a single cloud seldom reaches


@dataclass(frozen=True)
class PointMethod:
    sites: NeighborSites

    def learn(self) -> NeighborSites:
        """Wide rows find their neighbours again, in a metric learnt from the first ones."""
        sites = self.sites
        if not isinstance(sites, PointSites) or sites.space.manhattan or sites.jittered:
            return sites
        if sites.points.shape[1] <= WIDE or sites.points.shape[0] <= 2 * NEIGHBORS:
            return sites
        if sites.space.metric == LEARNT:
            return sites
        points = learnt_metric(sites.points, sites.graph)[0]
        skew = skewness(points if is_sparse(sites.points) else sites.points, sites.counts)
        if skew > CERTAIN:  # the sphere would bend a single cloud into several
            points = on_sphere(points)
        space = Space("euclidean", 1.0)
        linked = link_points(points, space, sites.n_neighbors, sites.masses, sites.of_row)
        return extended(linked, LearntSites, skew)

    def weigh(self) -> Graph:
        return self.sites.graph

    def subcluster_size(self) -> float:
        """Larger in few dimensions, where a sub-cluster seldom reaches across a border."""
        n_points = self.sites.graph.degrees.sum() / USUAL_DEGREE
        least = min(NEIGHBORS, 1 + np.sqrt(n_points))
        return max(least, n_points * (1 + self.sites.planarity) ** 2 / _SUBCLUSTERS)

    def score(self, pairs: Pairs) -> Floats:
        """The cut for the clusters' size, less Ward's cost. Dense regions join first."""
        volumes = pairs.volumes + USUAL_DEGREE  # an outlier has next to none of its own
        total, planarity = volumes[0] + volumes[1], self.sites.planarity
        size = volumes[0] * volumes[1] / total
        ward = np.log((pairs.squared_distance + 1e-9) * np.sqrt(size))
        return (
            np.log((pairs.cut_weight + CUT_FLOOR) / size)
            - (1 - planarity) * ward  # the mean of a thin shape says nothing
            - planarity * np.log(total) / 2
            - _DENSITY_WEIGHT * (pairs.valley + pairs.border_spacing)
        )

    def describe(self, merges: Pairs) -> dict[str, Floats]:
        return {}

    def separation(self, merges: Pairs) -> Floats:
        return separation(merges, self.sites)

    @property
    def _slice_below(self) -> float:
        """The separation under which a border is a line through one cluster.

        In many dimensions even real groups touch along wide borders.
        """
        return -CERTAIN - 2 * (1 - self.sites.planarity)

    def borders(self, hierarchy: Hierarchy, parts: Ints, labels: Ints) -> tuple[Ints, Ints, Floats]:
        """Pairs of touching clusters, and the separation of the merge that joins their middles.

        A border that the count is made of is no slice, even if the clusters overlap.
        """
        labels, numbers = compact(labels), np.unique(labels)
        places, sizes = leaf_places(hierarchy.children)[parts], np.bincount(labels)
        middles = parts[np.lexsort((places, labels))[np.cumsum(sizes) - sizes // 2 - 1]]
        firsts, seconds, cuts = self.sites.graph.contract(labels).edges()
        merges = joining_merges(hierarchy.children, middles[firsts], middles[seconds])
        is_within = middles[firsts] == middles[seconds]  # one sub-cluster
        kept = np.union1d(heaviest(merges, cuts), np.flatnonzero(is_within))
        separations = np.append(hierarchy.separations, -np.inf)[np.where(is_within, -1, merges)]
        best = label_leaves(hierarchy, self.best_splits(hierarchy, parts, 1))
        chosen = majority(labels, best[parts])
        if not chosen.any():  # one cloud has light cuts by chance
            separations = np.minimum(separations, -1)
        is_chosen = chosen[firsts] != chosen[seconds]
        separations[is_chosen] = np.maximum(separations[is_chosen], 1e-9)
        return numbers[firsts[kept]], numbers[seconds[kept]], separations[kept]

    def rank_splits(self, merges: Pairs) -> Floats:
        """The last merges first, but before them the borders that are certain."""
        is_certain = merges.separations > self._certain_above(merges.sizes.min(axis=0))
        return np.arange(len(merges)) + float(len(merges)) * is_certain

    def _certain_above(self, sizes: np.ndarray) -> Floats:
        return 1 - self._slice_below + rarity(self.sites, sizes)

    def rate_levels(self, merges: Pairs) -> Floats:
        """How long a level's clusters last, and how well the space and the graph agree with it."""
        sites = self.sites
        log_sizes = np.log(1 + merges.volumes.min(axis=0) / USUAL_DEGREE) / 2
        clarity = merges.separations - self._slice_below + log_sizes
        clarity = _CLEAREST * np.tanh(clarity / _CLEAREST)
        inner = at_birth(merges, clarity, log_sizes + _INSIDE_A_SUBCLUSTER)
        shares = merges.sizes / merges.sizes[:, -1].sum()
        lifetime = lifetimes(merges, clarity, _INNER_WEIGHT * inner, shares)

        inside = 1 - undone(2 * merges.cut_weight / merges.total_volume)
        expected = 1 - undone(2 * merges.volumes.prod(axis=0) / merges.total_volume**2)
        agreement = _MODULARITY_POWER * np.log(np.maximum(inside - _RESOLUTION * expected, 1e-9))
        if sites.coordinates.size and sites.planarity < 1:
            agreement += np.log(np.maximum(silhouettes(merges, _SUBCLUSTERS), 1e-9))

        if not isinstance(sites, LearntSites):
            # Ties in a table make many tight knots, which would otherwise win by a hair.
            agreement -= np.log(np.maximum(np.arange(len(lifetime), 0, -1) / _FEW_CLUSTERS, 1))

        ratings = _LIFETIME_WEIGHT * lifetime + (1 - sites.planarity) * agreement
        has_groups = self._has_groups(merges, len(ratings) - int(ratings[:-1].argmax()))
        ratings[-1] = ratings[:-1].min() - 1 if has_groups else ratings.max() + 1
        return ratings

    def _has_groups(self, merges: Pairs, count: int) -> bool:
        """Whether a border is clearer, or the points more lopsided, than in a single cloud.

        It takes more skew to vouch for a larger `count` of clusters.
        """
        sites = self.sites
        skew = sites.skew if isinstance(sites, LearntSites) else 0.0
        chance = rarity(sites, merges.sizes.min(axis=0)) + 2 / sites.dimension
        clearest = (merges.separations - chance).max()
        if clearest <= _GROUPS_SHOW and not isinstance(sites, LearntSites):
            skew = skewness(sites.coordinates, sites.counts)
        return bool(clearest + 2 * max(skew - 1 - np.log(count / 2), 0) > _GROUPS_SHOW)

    def choose_splits(self, hierarchy: Hierarchy, n_clusters: int, min_size: int) -> Ints:
        return splits_for_count(hierarchy, n_clusters, min_size)

    def best_splits(self, hierarchy: Hierarchy, parts: Ints, min_size: int) -> Ints:
        """The best level less its slices, and every border that is certain."""
        splits = splits_for_best_level(hierarchy, min_size)
        splits = splits[hierarchy.separations[splits] > self._slice_below]
        certain = self._certain_above(smaller_sizes(hierarchy, np.arange(len(hierarchy))))
        return with_clear_borders(hierarchy, splits, certain, min_size)

    def refine(self, labels: Ints) -> Ints:
        return refined(self.sites, labels)

    def mend(self, labels: Ints, min_size: int, is_refined: bool) -> Ints:
        return labels
