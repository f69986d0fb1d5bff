"""Refining borders by a Gaussian mixture in which neighbours also vote.

Each site keeps only its few likeliest clusters, so the cost does not grow with their number.
"""

import numpy as np

from graphcluster.chameleon.sites.sites import NeighborSites
from graphcluster.chameleon.sites.weights import CLOSEST, THREAD
from graphcluster.graph.csr import Graph
from graphcluster.support.arrays import Floats, Ints, keeping_every_label
from graphcluster.support.runtime import kernel, single_threaded_blas

ROUNDS = 8


def refined(sites: NeighborSites, labels: Ints) -> Ints:
    """Expectation maximisation from `labels`, with one covariance for all clusters."""
    graph, points, planarity = sites.graph, sites.coordinates, sites.planarity
    if not graph.contract(labels).degrees.any():
        return labels
    masses, n_clusters = sites.masses / sites.masses.mean(), labels.max() + 1
    clusters = np.repeat(labels[:, None], min(CLOSEST, n_clusters), axis=1)
    shares = np.zeros(clusters.shape)
    shares[:, 0], trust = 1, None
    with single_threaded_blas:
        scatter = points.T * masses @ points
        for _ in range(ROUNDS):
            sizes, sums = _totals(points, masses, clusters, shares, n_clusters)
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
            clusters, shares = _expect(
                graph.indptr, graph.indices, graph.weights, points, slopes, levels, trust,
                clusters, shares,
            )  # fmt: skip
    return keeping_every_label(labels, clusters[:, 0])


def trust_in(graph: Graph, labels: Ints, misplaced: float) -> float:
    """Near 0 for thin shapes: Gaussians misplace many of their rows, while few edges cross.

    The power allows for a minimum cut, which crosses fewer edges than even the true border does.
    """
    crossing = 1 - graph.weight_inside(labels).sum() / (graph.degrees.sum() or 1)
    return float(np.clip(crossing / max(misplaced**1.5, 1e-9), 0, 1))


@kernel(fastmath={"reassoc", "contract"})
def _totals(
    points: Floats, masses: Floats, clusters: Ints, shares: Floats, n_clusters: int
) -> tuple[Floats, Floats]:
    sizes, sums = np.zeros(n_clusters) + 1e-9, np.zeros((n_clusters, points.shape[1]))
    for site in range(len(points)):
        for slot in range(clusters.shape[1]):
            cluster, weight = clusters[site, slot], masses[site] * shares[site, slot]
            sizes[cluster] += weight
            for column in range(points.shape[1] if weight else 0):
                sums[cluster, column] += weight * points[site, column]
    return sizes, sums


@kernel(fastmath={"reassoc", "contract"})
def _expect(
    indptr: Ints,
    indices: Ints,
    weights: Floats,
    points: Floats,
    slopes: Floats,
    levels: Floats,
    trust: float,
    clusters: Ints,
    shares: Floats,
) -> tuple[Ints, Floats]:
    """New memberships: the neighbours' votes, times the Gaussians' opinion to the power `trust`."""
    new_clusters, new_shares, width = clusters.copy(), np.zeros(shares.shape), shares.shape[1]
    votes, fits = np.zeros(len(levels)), np.zeros(len(levels))
    named = np.empty(len(levels), np.int64)
    for site in range(len(points)):
        count, best = 0, -np.inf
        for edge in range(indptr[site] - 1, indptr[site + 1]):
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
        for cluster in named[: count * (count > 1)]:
            fits[cluster] = levels[cluster]
            for column in range(points.shape[1]):
                fits[cluster] += points[site, column] * slopes[cluster, column]
            best = max(best, fits[cluster])
        total = 0.0
        for cluster in named[:count]:
            share, votes[cluster], slot = votes[cluster], 0, width
            if count > 1:
                share *= (np.exp(fits[cluster] - best) + THREAD) ** trust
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
    return new_clusters, new_shares
