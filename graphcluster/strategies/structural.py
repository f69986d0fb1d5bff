"""Structural equivalence with modularity Q: the merging of M-Chameleon.

Entry (a, b) of a weight matrix is the weight between a row of a and another row of b.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from graphcluster.chameleon.hierarchy.tree import leaf_runs
from graphcluster.chameleon.merging.clusters import Clusters
from graphcluster.chameleon.merging.pairs import Pairs
from graphcluster.chameleon.sites.sites import PointSites
from graphcluster.strategies.base import Strategy, rate_stop
from graphcluster.strategies.default.levels import modularity_steps
from graphcluster.support.arrays import Arrays, Floats, Ints, inverse, is_sparse
from graphcluster.support.runtime import kernel, map_blocks, single_threaded_blas

MAX_SUBCLUSTERS = 20_000  # two single-precision matrices of this order take 3.2 GB
_STOPS = ("max", "first-drop")
_BLOCK = 512
_RANGE = 1e15  # of lengths around the typical one, whose squares single precision can hold
_CANCELLATION = 3e-3  # a result this far below its terms has lost too many digits to trust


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
        tree, cuts = merges.ids.T.copy(), np.zeros(len(merges))
        starts, counts = leaf_runs(tree)
        volumes = sizes * (sizes - 1) * self._point_weights.diagonal()
        line = inverse(starts[: len(sizes)]), starts, counts
        _add_cuts(self._point_weights, sizes, tree, line, (cuts, volumes))
        modularity, self._gains = modularity_steps(tree, volumes, cuts)
        return {"Q": modularity, "Q gain": self._gains}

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
def _add_cuts(weights: np.ndarray, sizes: Floats, tree: Ints, line: Arrays, sums: Arrays) -> None:
    """Add each edge of the complete graph to the cut of its merge, and to its ends' volumes."""
    (order, starts, counts), (cuts, volumes) = line, sums
    for step in range(len(tree)):
        few, many = tree[step, 0], tree[step, 1]
        if counts[few] > counts[many]:
            few, many = many, few
        for leaf in order[starts[few] : starts[few] + counts[few]]:
            total = 0.0
            for other in order[starts[many] : starts[many] + counts[many]]:
                weight = weights[leaf, other] * sizes[leaf] * sizes[other]
                total += weight
                volumes[other] += weight
            cuts[step] += total
            volumes[leaf] += total


def point_weights(clusters: Clusters) -> np.ndarray:
    """1 / (C + distance) between the sub-clusters' means; C is the least distance above 0."""
    from scipy.sparse import csr_array
    from scipy.spatial.distance import cdist

    sites, parts, count = clusters.sites, clusters.parts, clusters.n_leaves
    assert isinstance(sites, PointSites)
    points = sites.points
    shares = csr_array((sites.masses / clusters.sizes[parts], (parts, np.arange(len(parts)))))
    means = shares @ points
    if is_sparse(points):
        norms = means.power(2).sum(axis=1)
        variances = shares @ points.power(2).sum(axis=1) - norms
    else:
        variances = shares @ ((points - means[parts]) ** 2).sum(axis=1)
    metric = "cityblock" if sites.space.manhattan else "euclidean"
    weights = np.empty((count, count), np.float32)

    def measure(rows: slice) -> float:
        if is_sparse(points):
            products = (means[rows] @ means.T).toarray()
            lengths = np.sqrt(np.maximum(norms[rows, None] + norms - 2 * products, 0))
            np.fill_diagonal(lengths[:, rows], 0)
        else:
            lengths = cdist(means[rows], means, metric)
        lengths /= sites.unit
        block = np.minimum(lengths, _RANGE, out=weights[rows], casting="same_kind")
        return float(np.where(block > 0, block, np.inf).min())

    least = min(map_blocks(measure, count, _BLOCK))
    least = max(least, 1 / _RANGE) if np.isfinite(least) else 1.0
    spreads = np.sqrt(2 * np.maximum(variances, 0)) / sites.unit
    np.fill_diagonal(weights, np.minimum(spreads, _RANGE))
    map_blocks(lambda rows: np.divide(1, weights[rows] + least, out=weights[rows]), count, _BLOCK)
    return weights


def graph_weights(clusters: Clusters, leaves: Ints) -> np.ndarray:
    """The mean weight between the nodes of two sub-clusters, or inside one."""
    links, sizes = clusters.leaf_graph.subgraph(leaves), clusters.sizes[leaves]
    unit = clusters.total_volume / clusters.sizes[: clusters.n_leaves].sum()
    weights = np.zeros((len(leaves), len(leaves)), np.float32)
    n_pairs = sizes[links.tails] * sizes[links.indices]
    weights[links.tails, links.indices] = links.weights / unit / n_pairs
    inside = 2 * clusters.inner_weights[leaves] / unit / np.maximum(sizes * (sizes - 1), 1)
    np.fill_diagonal(weights, inside)
    return weights


def equivalence(weights: np.ndarray, sizes: Floats) -> np.ndarray:
    """S between a row of each sub-cluster and a row of each other.

    One single-precision matrix product gives nearly all; the few that cancel are summed directly.
    """
    count = len(sizes)
    own = np.where(sizes > 1, weights.diagonal(), 0).astype(np.float64)
    center = weights[:: 1 + count // _BLOCK].mean(axis=0) if count else 0
    roots = np.sqrt(sizes).astype(np.float32)

    def profiles(rows: slice) -> np.ndarray:
        block = weights[rows].copy()
        np.fill_diagonal(block[:, rows], own[rows])
        block -= center
        block *= roots
        return block

    def squared_norms(rows: slice) -> Floats:
        block = profiles(rows)
        return np.einsum("ij,ij->i", block, block, dtype=np.float64)

    norms = np.concatenate([np.zeros(0), *map_blocks(squared_norms, count, _BLOCK)])
    distances = np.empty((count, count), np.float32)
    blocks = [slice(start, start + _BLOCK) for start in range(0, count, _BLOCK)][::-1]

    def fill(turn: slice) -> None:
        rows = blocks[turn.start]
        ours = profiles(rows)
        for columns in blocks[turn.start :]:
            products = ours @ (ours if columns is rows else profiles(columns)).T
            _finish(products, (rows.start, columns.start), (norms, weights, own, sizes), distances)

    with single_threaded_blas:
        map_blocks(fill, len(blocks), 1)
    return distances


@kernel
def _finish(products: np.ndarray, corner: tuple[int, int], terms: Arrays, out: np.ndarray) -> None:
    (first_row, first_column), (norms, weights, own, sizes) = corner, terms
    for a in range(first_row, first_row + products.shape[0]):
        out[a, a] = 0
        for b in range(first_column, min(a, first_column + products.shape[1])):
            # The paper's sum leaves out the two rows themselves.
            own_a, own_b = (own[a] - weights[a, b]) ** 2, (own[b] - weights[a, b]) ** 2
            product = products[a - first_row, b - first_column]
            square = norms[a] + norms[b] - 2 * product - own_a - own_b
            if square < _CANCELLATION * (norms[a] + norms[b]):
                square = (sizes[a] - 1) * own_a + (sizes[b] - 1) * own_b
                for other in range(len(sizes)):
                    gap = weights[a, other] - weights[b, other]
                    square += sizes[other] * gap * gap if other != a and other != b else 0.0
            out[a, b] = out[b, a] = np.sqrt(square)
