"""Each row's probability of belonging to each cluster.

Where the clusters are bell-shaped, it is the posterior of a Gaussian mixture. Where they are not,
and in a network, it is the share of a node's edge weight that leads into each cluster.
"""

import numpy as np

from graphcluster.chameleon.sites.sites import PointSites
from graphcluster.chameleon.sites.weights import CLOSEST, NEIGHBORS, THREAD
from graphcluster.graph.csr import Graph
from graphcluster.strategies.default.metric import DIRECTIONS
from graphcluster.strategies.default.mixture import ROUNDS, trust_in
from graphcluster.support.arrays import Floats, Ints, Matrix, block_rows, members, sum_rows_by
from graphcluster.support.runtime import map_blocks, single_threaded_blas


def edge_shares(graph: Graph, labels: Ints, n_clusters: int) -> Matrix:
    """A node's own label has a little weight too, so that a node with no edge has a share."""
    nodes = np.arange(graph.n_nodes)
    weights = np.append(graph.weights, 1e-9 * graph.degrees + 1e-300)
    places = np.append(graph.tails, nodes), np.append(labels[graph.indices], labels)
    return _as_shares(weights, *places, (graph.n_nodes, n_clusters))


def led_by(shares: Matrix, labels: Ints, is_certain: np.ndarray) -> Matrix:
    """With each row's own label as its likeliest. Noise belongs to none, and a trace is dropped."""
    shares, rows = shares.tocoo(), np.arange(len(labels))
    largest = np.zeros(len(labels))
    np.maximum.at(largest, shares.row, shares.data)
    others = (shares.col != labels[shares.row]) & (shares.data > THREAD) & ~is_certain[shares.row]
    weights = np.append(shares.data[others], np.maximum(largest, THREAD) * (1 + 1e-6))
    rows, clusters = np.append(shares.row[others], rows), np.append(shares.col[others], labels)
    return _as_shares(weights * (labels[rows] >= 0), rows, clusters, shares.shape)


class RowMemberships:
    """For rows anywhere in the space of the sites."""

    def __init__(self, sites: PointSites, labels: Ints, n_clusters: int) -> None:
        self._sites, self._n_clusters = sites, n_clusters
        self._shares, self._trust = edge_shares(sites.graph, labels, n_clusters), 0.0
        self._numbers, labels = np.unique(labels, return_inverse=True)
        if sites.coordinates.size and labels.any():
            with single_threaded_blas:
                self._fit(labels)

    def of(self, rows: Matrix) -> Matrix:
        from scipy.sparse import vstack

        sites = self._sites

        def shares(span: slice) -> Matrix:
            points = sites.space.embed(rows[span])
            nearest = sites.search.nearest(points, 1).indices[:, 0]
            if not self._trust:
                return self._shares[nearest]
            rivals, shape = self._rivals[nearest], (len(nearest), self._n_clusters)
            chances = self._posterior((points - sites.centre) / sites.unit @ self._axes, rivals)
            owners = np.arange(len(nearest)).repeat(rivals.shape[1])
            bells = _as_shares(chances.ravel(), owners, self._numbers[rivals].ravel(), shape)
            return self._trust * bells + (1 - self._trust) * self._shares[nearest]

        with single_threaded_blas:
            return vstack(map_blocks(shares, rows.shape[0], block_rows(rows)), "csr")

    def _fit(self, labels: Ints) -> None:
        """Expectation maximisation, in which each site weighs the few clusters nearest to it."""
        from scipy.spatial import KDTree

        sites, masses = self._sites, self._sites.masses / self._sites.masses.mean()
        points, self._axes = sites.coordinates, np.eye(sites.coordinates.shape[1])
        means = sum_rows_by(labels, points * masses[:, None]) / np.bincount(labels, masses)[:, None]
        if len(self._axes) > NEIGHBORS:  # only the directions in which the clusters differ
            axes = np.linalg.svd(means - means.mean(axis=0), full_matrices=False)[2]
            self._axes = axes[: min(len(means) - 1, DIRECTIONS)].T
            points, means = points @ self._axes, means @ self._axes
        rivals = KDTree(means).query(points, min(CLOSEST, len(means)))[1]
        is_absent = (rivals != labels[:, None]).all(axis=1)
        rivals[is_absent, -1] = labels[is_absent]
        self._rivals, shares = rivals, (rivals == labels[:, None]) * 1.0
        offsets = points - means[labels]
        pooled = offsets.T * masses @ offsets / len(points)
        # Few rows give a poor covariance, so each cluster starts with some of the pooled one.
        prior = len(pooled) * pooled + np.eye(len(pooled)) * (THREAD + 1e-9 * pooled.max())
        for turn in range(2 * ROUNDS):
            self._bells = []
            for places in members(rivals.ravel()):
                own = points[places // rivals.shape[1]]
                weights = shares.ravel()[places] * masses[places // rivals.shape[1]] + 1e-12
                mean = weights @ own / weights.sum()
                scatter = (own - mean).T * weights @ (own - mean) + prior
                root = np.linalg.cholesky(scatter / (weights.sum() + len(pooled)))
                level = np.log(weights.sum()) - np.log(root.diagonal()).sum()
                self._bells.append((mean, np.linalg.inv(root).T, level))
            shares = self._posterior(points, rivals)
            if not turn:
                guesses = rivals[np.arange(len(rivals)), shares.argmax(axis=1)]
                self._trust = trust_in(sites.graph, labels, np.mean(guesses != labels))

    def _posterior(self, points: Floats, rivals: Ints) -> Floats:
        heights = np.empty(rivals.shape)
        for places, (mean, whiten, level) in zip(
            members(rivals.ravel()), self._bells, strict=False
        ):
            offsets = (points[places // rivals.shape[1]] - mean) @ whiten
            heights.flat[places] = level - np.einsum("ij,ij->i", offsets, offsets) / 2
        chances = np.exp(heights - heights.max(axis=1, keepdims=True))
        return chances / chances.sum(axis=1, keepdims=True)


def _as_shares(weights: Floats, rows: Ints, clusters: Ints, shape: tuple[int, int]) -> Matrix:
    from scipy.sparse import csr_array

    kept = (weights > 0) & (clusters >= 0) & (clusters < shape[1])
    weights, rows = weights[kept], rows[kept]
    shares = csr_array((weights / np.bincount(rows, weights)[rows], (rows, clusters[kept])), shape)
    shares.sum_duplicates()  # SciPy 1.13.0 does not
    return shares
