"""The published Chameleon scores, and a simplified one that can be followed by hand."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real

import numpy as np

from graphcluster.chameleon.merging.clusters import Clusters
from graphcluster.chameleon.merging.pairs import Pairs
from graphcluster.chameleon.sites.sites import PointSites, Sites
from graphcluster.graph.csr import Graph
from graphcluster.graph.neighbors.search import Index, Neighbors
from graphcluster.strategies.base import Strategy, rate_stop
from graphcluster.support.arrays import Floats, Ints

MAX_WORK = 1_000_000_000  # sub-clusters times points: every cluster is measured against all points
_RELAXATION = 0.8
# A network has no geometry to keep a large cluster from touching all the others, and swallowing
# them in turn. Its size makes them less close to it than to each other, so close pairs go first.
_TIERS: tuple[float, ...] = (8, 4, 2, 1, 0.5, 0.25, 0)


class _Checked(Strategy):
    def __post_init__(self) -> None:
        for name in "ri", "rc", "min_score", "alpha", "beta":
            value = getattr(self, name, 0)
            if not isinstance(value, Real) or not 0 <= float(value) < np.inf:
                raise ValueError(f"{name}={value!r} is not valid: give a finite number, 0 or more")


@dataclass
class RIRC(_Checked):
    """Merges the pair with the largest RI · RC^alpha (Karypis, Han and Kumar, 1999).

    RI = 2 cut(i,j) / (cut(i) + cut(j)) and RC = mean(i,j) (n_i + n_j) / (n_i mean(i) +
    n_j mean(j)), where cut(i) and mean(i) come from a min-cut bisection of cluster i. Each merge
    costs one such bisection.

    Example:
        >>> gc.cluster(nx.ring_of_cliques(3, 8), 3, merge=RIRC(alpha=1))
        <Result: 24 nodes in 3 clusters of 8, 8, 8>
    """

    alpha: float = 2.0
    tiers = _TIERS

    def score(self, pairs: Pairs) -> Floats:
        return _edgeless_first(pairs, pairs.ri * pairs.rc**self.alpha)


@dataclass
class Threshold(_Checked):
    """Merges in passes among pairs with RI ≥ ri and RC ≥ rc (Karypis, Han and Kumar, 1999).

    Each cluster picks the passing neighbour with the heaviest cut. Picks apply heaviest first,
    and a cluster merges once in a pass, so the rest of a chain is judged again in the next.
    With no k it stops when no pair passes; to reach k, both thresholds shrink step by step.

    Example:
        >>> gc.cluster(nx.ring_of_cliques(3, 8), 3, merge=Threshold(ri=0.3, rc=0.5))
        <Result: 24 nodes in 3 clusters of 8, 8, 8>
    """

    ri: float = 0.5
    rc: float = 0.7
    schedule = "passes"
    tiers = tuple(tier for tier in _TIERS if tier >= 1)  # it stops short of pairs that are apart
    _share = 1.0

    def score(self, pairs: Pairs) -> Floats:
        share = self._share * (1 - 1e-9)  # an exact tie passes, whatever the rounding
        passes = (pairs.ri >= self.ri * share) & (pairs.rc >= self.rc * share)
        return np.where(passes, pairs.cut_weight, -np.inf)

    def relax(self) -> bool:
        self._share *= _RELAXATION if self._share > 0.01 else self._share
        self.tiers = (self._share,)
        return True

    def rate_levels(self, merges: Pairs, n_allowed: int, stopped_early: bool) -> Floats:
        return rate_stop(merges, n_allowed)


@dataclass
class Chameleon2(_Checked):
    """The score of Chameleon 2 (Barton, Bruna and Kordik, 2019), which needs no bisections.

    With e and s the count and mean weight of edges inside a cluster or between the two:
    e_ij / min(e_i, e_j) · (min(s_i, s_j) / max(s_i, s_j))^beta ·
    (s_ij (e_i + e_j) / (e_i s_i + e_j s_j))^alpha. A cluster with no inner edge merges first.

    Example:
        >>> gc.cluster(nx.ring_of_cliques(3, 8), 3, merge=Chameleon2())
        <Result: 24 nodes in 3 clusters of 8, 8, 8>
    """

    alpha: float = 2.0
    beta: float = 1.0
    connected_parts = True
    tiers = _TIERS

    def score(self, pairs: Pairs) -> Floats:
        edges, weights = pairs.inner_edges, pairs.inner_weights
        fewest, means = edges.min(axis=0), weights / edges
        likeness = means.min(axis=0) / means.max(axis=0)
        closeness = pairs.mean_weight * edges.sum(axis=0) / weights.sum(axis=0)
        scores = pairs.cut_edges / fewest * likeness**self.beta * closeness**self.alpha
        return _edgeless_first(pairs, np.where(fewest > 0, scores, np.inf))


def _edgeless_first(pairs: Pairs, scores: Floats) -> Floats:
    """Clusters with no inner edge score infinity: put them first, the heaviest cut leading."""
    return np.where(scores < np.inf, scores, 1e300 * (pairs.cut_weight / pairs.total_volume))


@dataclass
class NearestPairs(_Checked):
    """Grows one cluster at a time while RI · RC^alpha exceeds `min_score`. For points only.

    Edges weigh 1 / distance. EC(i) is the weight inside cluster i, and EC(i,j) that of two
    bridges: the closest pair across, and the closest pair of the points left.
    RI = 2 EC(i,j) / (EC(i) + EC(j)) and RC = EC(i,j) (n_i + n_j) / (n_j EC(i) + n_i EC(j)).

    Example:
        >>> gc.cluster([[0], [1], [2], [20], [21]], 2, merge=NearestPairs()).labels.tolist()
        [0, 0, 0, 1, 1]
    """

    min_score: float = 0.1
    alpha: float = 1.0
    schedule = "grow"

    def weigh(self, sites: Sites) -> Graph:
        if not isinstance(sites, PointSites):
            raise ValueError("merge='nearest-pairs' needs points, not a graph or distances")
        return sites.graph.with_weights(1 / sites.lengths)

    def start(self, clusters: Clusters) -> None:
        if clusters.n_leaves * clusters.graph.n_nodes > MAX_WORK:
            raise ValueError(
                f"merge='nearest-pairs' got {clusters.n_leaves:,} sub-clusters of "
                f"{clusters.graph.n_nodes:,} points, and their product may be {MAX_WORK:,} at "
                "most: raise n_neighbors, or use partition='metis'"
            )
        self._clusters, self._floor = clusters, self.min_score
        self._inside = clusters.inner_weights.copy()
        # Parts of one component stay in it; sub-clusters that are components may join any other.
        self.reach = "component" if len(clusters.leaf_links) else "all"
        # A lone point has nothing inside, so its heaviest edge stands in.
        self._stand_in = np.full(len(self._inside), 1e-150)
        np.maximum.at(self._stand_in, clusters.parts[clusters.graph.tails], clusters.graph.weights)
        self._owners = clusters.parts.copy()
        self._terms = np.full((2, clusters.n_leaves - 1), np.nan)  # RI and RC of each merge
        self._grower = -1

    def score(self, pairs: Pairs) -> Floats:
        ri, rc = self._relative_terms(pairs.ids)
        scores = ri * rc**self.alpha
        return np.where(scores > self._floor, scores, -np.inf)

    def merged(self, left: int, right: int, new: int) -> None:
        ids = np.array([[left], [right]])
        self._terms[:, new - self._clusters.n_leaves] = np.ravel(self._relative_terms(ids))
        self._inside[new] = self._inside[left] + self._inside[right] + self._bridges[right]
        added = self._nearest_in(right)
        indices, distances = (np.hstack(both) for both in zip(self._nearest, added, strict=True))
        best = np.lexsort((indices, distances))[:, :2]
        self._owners[(self._owners == left) | (self._owners == right)] = new
        kept = (np.take_along_axis(values, best, axis=1) for values in (indices, distances))
        self._measure(new, Neighbors(*kept))

    def relax(self) -> bool:
        self._floor = self._floor / 10 if self._floor > 1e-12 else -1.0
        return True

    def describe(self, merges: Pairs) -> Mapping[str, Floats]:
        return {"RI": self._terms[0], "RC": self._terms[1]}

    def rate_levels(self, merges: Pairs, n_allowed: int, stopped_early: bool) -> Floats:
        return rate_stop(merges, n_allowed)

    def _relative_terms(self, ids: Ints) -> tuple[Floats, Floats]:
        if ids[0, 0] != self._grower:
            self._measure(ids[0, 0], self._nearest_in(ids[0, 0]))
        bridges, inside, sizes = self._bridges[ids[1]], self._inside[ids], self._clusters.sizes[ids]
        inside = np.where(inside > 0, inside, self._stand_in[ids])
        ri = 2 * bridges / inside.sum(axis=0)
        return ri, bridges * sizes.sum(axis=0) / (sizes[::-1] * inside).sum(axis=0)

    def _nearest_in(self, cluster: int) -> Neighbors:
        """For every point, the two nearest points of `cluster`."""
        sites, inside = self._clusters.sites, np.flatnonzero(self._owners == cluster)
        assert isinstance(sites, PointSites)
        found = Index(sites.points[inside], sites.space.manhattan).nearest(sites.points, 2)
        lengths = np.maximum(found.distances / sites.unit, 1e-150)
        return Neighbors(np.append(inside, -1)[found.indices], lengths)

    def _measure(self, grower: int, nearest: Neighbors) -> None:
        """Weigh the two bridges from `grower` to every other cluster."""
        self._grower, self._nearest = grower, nearest
        owners, (closest, second_closest) = self._owners, nearest.distances.T
        first, second = np.full((2, len(self._inside)), np.inf)
        np.minimum.at(first, owners, closest)
        far_end = np.full(len(first), len(owners) - 1)
        ties = np.flatnonzero(closest <= first[owners] * (1 + 1e-9))
        np.minimum.at(far_end, owners[ties], ties)

        near_end = nearest.indices[far_end, 0]
        left_over = np.where(nearest.indices[:, 0] == near_end[owners], second_closest, closest)
        left_over[far_end[np.isfinite(first)]] = np.inf
        np.minimum.at(second, owners, left_over)
        self._bridges = 1 / first + 1 / second
