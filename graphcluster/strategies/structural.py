"""Structural equivalence with modularity Q: the merging of M-Chameleon."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from graphcluster.chameleon.merging.clusters import Clusters
from graphcluster.chameleon.merging.pairs import Pairs
from graphcluster.chameleon.sites.sites import PointSites
from graphcluster.graph.tree import leaf_runs
from graphcluster.strategies.base import Strategy, rate_stop
from graphcluster.strategies.profiles import equivalence, graph_weights, point_weights
from graphcluster.support.arrays import Floats, Ints
from graphcluster.support.runtime import kernel

MAX_SUBCLUSTERS = 20_000  # two single-precision matrices of this order take 3.2 GB
_STOPS = ("max", "first-drop")


@dataclass
class StructuralEquivalence(Strategy):
    """Merges the clusters whose ties to all others are most alike (Long et al., 2009).

    On the complete graph W_ij = 1 / (C + distance), S_ij = sqrt(sum over k other than i and j of
    (W_ik - W_jk)²), and between clusters S is the mean over their pairs. The score is -S. With
    no k the answer is the level of highest modularity (`stop="max"`), or the last before
    modularity first falls (`stop="first-drop"`).

    The formulas run over size-weighted sub-clusters, so memory is quadratic in their number.
    For a given graph, W is the mean weight between the nodes of two sub-clusters.

    Example:
        >>> points, strategy = [[0], [1], [2], [20], [21]], StructuralEquivalence()
        >>> gc.cluster(points, merge=strategy, partition="singletons").labels.tolist()
        [0, 0, 0, 1, 1]
    """

    stop: Literal["max", "first-drop"] = "max"

    def __post_init__(self) -> None:
        if self.stop not in _STOPS:
            raise ValueError(f"stop={self.stop!r} is not valid: choose from {_STOPS}")

    def start(self, clusters: Clusters) -> None:
        self._clusters = clusters
        has_points = isinstance(clusters.sites, PointSites)
        # Over single points this is the paper's method, which knows no neighbours or strays.
        is_exact = has_points and clusters.n_leaves == clusters.graph.n_nodes
        self.reach, self.skip_strays = ("all", False) if is_exact else ("component", True)
        leaves = np.flatnonzero(has_points | (clusters.leaf_graph.degrees > 0))
        if len(leaves) > MAX_SUBCLUSTERS:
            raise ValueError(
                f"merge='structural' got {len(leaves):,} sub-clusters, and compares "
                f"{MAX_SUBCLUSTERS:,} at most: use partition='metis'"
            )
        weights = point_weights(clusters) if has_points else graph_weights(clusters, leaves)
        self._point_weights = weights if has_points else None
        self._distances = equivalence(weights, clusters.sizes[leaves])
        self._slots = np.zeros(len(clusters.sizes), np.int64)
        self._slots[leaves] = np.arange(len(leaves))
        self._is_used = np.ones(len(leaves), bool)

    def score(self, pairs: Pairs) -> Floats:
        return -self._distances[self._slots[pairs.ids[0, 0]]].take(self._slots.take(pairs.ids[1]))

    def merged(self, left: int, right: int, new: int) -> None:
        kept, dropped = self._slots[left], self._slots[right]
        self._slots[new], self._is_used[dropped] = kept, False
        share = self._clusters.sizes[left] / self._clusters.sizes[new]
        _average_rows(self._distances, kept, dropped, share, self._is_used)

    def describe(self, merges: Pairs) -> Mapping[str, Floats]:
        if self._point_weights is None:
            self._gains = merges.modularity_gain
            return {}
        sizes = self._clusters.sizes[: self._clusters.n_leaves]
        tree = merges.ids.T.copy()
        start, self._gains = _modularity_steps(self._point_weights, sizes, tree, *leaf_runs(tree))
        return {"Q": start + np.cumsum(self._gains), "Q gain": self._gains}

    def rate_levels(self, merges: Pairs, n_allowed: int, stopped_early: bool) -> Floats:
        if self.stop == "first-drop":
            return rate_stop(merges, int(np.argmax(np.append(self._gains[:n_allowed], -1) < 0)))
        ratings = np.append(0, np.cumsum(self._gains))
        if self._point_weights is None:
            ratings[n_allowed + 1 :] = -np.inf  # joining an isolated node leaves Q as it is
        return ratings


@kernel
def _average_rows(
    distances: np.ndarray, kept: int, dropped: int, share: float, is_used: np.ndarray
) -> None:
    for other in range(len(distances)):
        if is_used[other]:
            mean = share * distances[kept, other] + (1 - share) * distances[dropped, other]
            distances[kept, other] = distances[other, kept] = mean


@kernel
def _modularity_steps(
    weights: np.ndarray, sizes: Floats, children: Ints, starts: Ints, counts: Ints
) -> tuple[float, Floats]:
    """Q of the complete graph before any merge, and its change at each."""
    n_leaves = len(sizes)
    volumes = np.zeros(2 * n_leaves - 1, np.float64)
    total = inside = squares = 0.0
    for leaf in range(n_leaves):
        pull = -np.float64(weights[leaf, leaf])
        for other in range(n_leaves):
            pull += weights[leaf, other] * sizes[other]
        volumes[leaf] = sizes[leaf] * pull
        total += volumes[leaf]
        squares += volumes[leaf] ** 2
        inside += sizes[leaf] * (sizes[leaf] - 1) * weights[leaf, leaf]
    for step in range(n_leaves - 1):
        left, right = children[step, 0], children[step, 1]
        volumes[n_leaves + step] = volumes[left] + volumes[right]

    order = np.empty(n_leaves, np.int64)
    for leaf in range(n_leaves):
        order[starts[leaf]] = leaf
    gains = np.empty(n_leaves - 1, np.float64)
    for step in range(n_leaves - 1):
        few, many = children[step, 0], children[step, 1]
        if counts[few] > counts[many]:
            few, many = many, few
        between = 0.0
        for leaf in order[starts[few] : starts[few] + counts[few]]:
            for other in order[starts[many] : starts[many] + counts[many]]:
                between += weights[leaf, other] * sizes[leaf] * sizes[other]
        gains[step] = 2 * (between / total - volumes[few] * volumes[many] / total**2)
    return inside / total - squares / total**2, gains
