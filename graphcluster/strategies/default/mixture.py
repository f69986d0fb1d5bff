"""Gaussian mixtures, which refine borders and give each row's probability of each cluster.

Each site keeps only its few likeliest clusters, so the cost does not grow with their number.
For thin shapes and networks, the probabilities are the shares of a node's edge weight instead.
"""

import math

import numpy as np

from graphcluster.chameleon.sites.sites import NeighborSites, PointSites
from graphcluster.chameleon.sites.weights import CLOSEST, NEIGHBORS, THREAD
from graphcluster.graph.csr import Graph
from graphcluster.strategies.default.metric import DIRECTIONS
from graphcluster.support.arrays import (
    Arrays,
    Floats,
    Ints,
    Matrix,
    block_rows,
    keeping_every_label,
    members,
    sum_by,
    sum_rows_by,
)
from graphcluster.support.runtime import kernel, map_blocks, single_threaded_blas

ROUNDS = 8  # in the plane, where a border moves slowly; half as many in many dimensions


def refined(sites: NeighborSites, labels: Ints) -> Ints:
    """Expectation maximisation from `labels`, with one covariance for all clusters."""
    graph, points, planarity = sites.graph, sites.coordinates, sites.planarity
    is_due = np.zeros(len(labels), bool)  # a site is passed over until a rival cluster is near
    is_due[graph.tails[labels[graph.tails] != labels.take(graph.indices)]] = True
    if not points.size or not is_due.any():
        return labels
    masses, n_clusters = sites.masses / sites.masses.mean(), labels.max() + 1
    clusters = np.repeat(labels[:, None], min(CLOSEST, n_clusters), axis=1)
    shares = np.zeros(clusters.shape)
    shares[:, 0], trust = 1, None
    sizes, sums = sum_by(labels, masses) + 1e-9, sum_rows_by(labels, points * masses[:, None])
    room = np.zeros(n_clusters), np.zeros(n_clusters), np.empty(n_clusters, np.int64), is_due
    with single_threaded_blas:
        scatter = points.T * masses @ points
        for _ in range(round(ROUNDS * (1 + planarity) / 2)):
            means = sums / sizes[:, None]
            # The distance between neighbours is the least spread that a cluster can be given.
            covariance = (scatter - sums.T @ means) / len(points)
            covariance += np.eye(len(scatter)) * (1 / len(scatter) + 1e-9 * scatter.max())
            # In many dimensions Gaussians are too sure of themselves.
            slopes = np.linalg.solve(covariance * (2 - planarity), means.T).T.copy()
            levels = planarity * np.log(sizes) - (slopes * means).sum(axis=1) / 2
            if trust is None:
                sample = slice(None, None, int(np.sqrt(n_clusters)))
                guesses = (points[sample] @ slopes.T + levels).argmax(axis=1)
                trust = trust_in(graph, labels, np.mean(guesses != labels[sample]))
            before, clusters, shares = (clusters, shares), clusters.copy(), np.zeros_like(shares)
            sizes[:], sums[:] = 1e-9, 0
            memberships = *before, clusters, shares, sizes, sums
            _expect(graph.arrays, (points, masses, slopes, levels), memberships, room, trust)
    return keeping_every_label(labels, clusters[:, 0])


def trust_in(graph: Graph, labels: Ints, misplaced: float) -> float:
    """Near 0 for thin shapes: Gaussians misplace many of their rows, while few edges cross.

    The power allows for a minimum cut, which crosses fewer edges than even the true border does.
    """
    crossing = 1 - graph.weight_inside(labels).sum() / (graph.degrees.sum() or 1)
    return float(np.clip(crossing / max(misplaced**1.5, 1e-9), 0, 1))


@kernel
def _expect(graph: Arrays, fitted: Arrays, memberships: Arrays, room: Arrays, trust: float) -> None:
    """New memberships: the neighbours' votes, times the Gaussians' opinion to the power `trust`.

    They are added to each cluster's `sizes` and `sums`.
    """
    indptr, indices, weights = graph
    points, masses, slopes, levels = fitted
    clusters, shares, new_clusters, new_shares, sizes, sums = memberships
    votes, fits, named, is_due = room
    width = shares.shape[1]
    for site in range(len(points)):
        count, best = 0, -np.inf
        for edge in range(indptr[site] - 1, indptr[site + is_due[site]]):
            is_own = edge < indptr[site]
            voter, weight = (site, THREAD) if is_own else (indices[edge], weights[edge])
            for slot in range(width):
                cluster, vote = clusters[voter, slot], weight * shares[voter, slot]
                if shares[voter, slot] < THREAD:
                    break
                if not votes[cluster]:
                    named[count] = cluster
                    count += 1
                votes[cluster] += vote
        for edge in range(indptr[site], indptr[site + (count > 1)]):
            is_due[indices[edge]] = True
        for turn in range(count * (count > 1)):
            fit, cluster = levels[named[turn]], named[turn]
            for column in range(points.shape[1]):
                fit += points[site, column] * slopes[cluster, column]
            fits[turn], best = fit, fit if fit > best else best
        total = 0.0
        for turn in range(count):
            cluster = named[turn]
            share, votes[cluster], slot = votes[cluster], 0, width
            if count > 1:
                odds = math.exp(fits[turn] - best) + THREAD
                share *= odds if trust == 1 else math.pow(odds, trust)
            while slot and share > new_shares[site, slot - 1] * (1 + 1e-9):
                slot -= 1
                if slot + 1 < width:
                    new_clusters[site, slot + 1] = new_clusters[site, slot]
                    new_shares[site, slot + 1] = new_shares[site, slot]
            if slot < width:
                new_clusters[site, slot], new_shares[site, slot] = cluster, share
        for slot in range(width):
            total += new_shares[site, slot]
        for slot in range(width):
            new_shares[site, slot] /= total
            weight, cluster = masses[site] * new_shares[site, slot], new_clusters[site, slot]
            sizes[cluster] += weight
            for column in range(points.shape[1] if weight else 0):
                sums[cluster, column] += weight * points[site, column]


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
        heights, by_cluster = np.empty(rivals.shape), members(rivals.ravel())
        for places, (mean, whiten, level) in zip(by_cluster, self._bells, strict=False):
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
