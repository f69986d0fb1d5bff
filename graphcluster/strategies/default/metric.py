"""Learning a metric from a graph: a direction counts for as much as linked rows agree along it.

This is a locality preserving projection (He and Niyogi, 2003).
"""

from functools import partial

import numpy as np

from graphcluster.chameleon.sites.weights import NEIGHBORS
from graphcluster.graph.csr import Graph
from graphcluster.support.arrays import Arrays, Floats, Matrix, is_sparse
from graphcluster.support.runtime import kernel, map_blocks, map_shares, single_threaded_blas

DIRECTIONS = 32
_COMPONENTS = 48  # wider rows are first reduced to this many principal components


def learnt_metric(points: Matrix, graph: Graph) -> tuple[Floats, Floats]:
    """The points along the directions on which neighbours agree best, weighted by how well.

    Second comes the matrix that gives such coordinates, but for their centre, to any rows.
    """
    with single_threaded_blas:
        points, basis = _leading_components(points, graph)
        shared = points.T @ neighbor_means(graph, points)
        shared = (shared + shared.T) / 2
        # What neighbours disagree on, drawn halfway to a sphere, as few rows estimate it poorly.
        chosen = graph.neighbor_sums(1 / np.maximum(graph.degrees, 1e-300)) + (graph.degrees == 0)
        noise = points.T * (1 + chosen) / 2 @ points - shared
        noise += np.eye(len(noise)) * (abs(noise.trace()) / len(noise) + 1e-12)
        whiten = np.linalg.inv(np.linalg.cholesky(noise / 2))
        ratios, axes = np.linalg.eigh(whiten @ shared @ whiten.T)
        ratios, axes = np.maximum(ratios[-DIRECTIONS:], 1e-9), axes[:, -DIRECTIONS:]
        axes = whiten.T @ axes * np.sqrt(ratios / (1 + ratios))
        return points @ axes, basis @ axes


def on_sphere(points: Floats) -> Floats:
    """Centred points at unit length, as rows of one kind differ mostly in their magnitude.

    One more coordinate lifts them off the centre. Without it, a single long cloud would fall into
    two poles, and a group at the centre would be scattered.
    """
    variances = points.var(axis=0)
    lift = variances.max() / np.sqrt(variances.sum()) / 2
    lifted = np.column_stack((points, np.full(len(points), lift)))
    return lifted / np.linalg.norm(lifted, axis=1, keepdims=True)


def neighbor_means(graph: Graph, points: Floats) -> Floats:
    """The weighted mean of each node's neighbours; its own place if it has none."""
    means = np.zeros(points.shape, points.dtype)
    work_before = graph.indptr * (1 + points.shape[1] // NEIGHBORS)
    map_shares(partial(_neighbor_means, graph.arrays, points, means), work_before)
    return means


def _leading_components(points: Matrix, graph: Graph) -> tuple[Floats, Floats]:
    """Centred and of unit size, and their basis. Wide rows keep what neighbours share most."""
    basis = np.eye(min(points.shape[1], _COMPONENTS))
    if is_sparse(points) and points.shape[1] <= _COMPONENTS:
        points = points.toarray()
    if not is_sparse(points):
        points = points - points.mean(axis=0)
    if points.shape[1] > _COMPONENTS:
        # Randomised subspace iteration, in which sparse rows stay sparse.
        scores = np.random.default_rng(0).uniform(-1, 1, (points.shape[0], _COMPONENTS))
        for _ in range(2 + is_sparse(points)):  # the components of word counts emerge slowly
            basis, scores = _improved(points, scores + neighbor_means(graph, scores))
        points = scores
        points -= points.mean(axis=0)
    size = abs(points).max() or 1
    return np.ascontiguousarray(points / size), basis / size


def _improved(points: Matrix, scores: Floats) -> tuple[Floats, Floats]:
    """The directions that best reproduce the `scores`, and the points along them."""
    (n_rows, _), scores = points.shape, scores - scores.mean(axis=0)
    half = n_rows // 2 + 1  # fixed, so that the sums do not depend on the number of threads
    sums = sum(map_blocks(lambda rows: scores[rows].T @ points[rows], n_rows, half))
    basis = np.linalg.qr(np.transpose(sums))[0]
    return basis, np.vstack(map_blocks(lambda rows: points[rows] @ basis, n_rows, half))


@kernel
def _neighbor_means(graph: Arrays, points: Floats, means: Floats, first: int, last: int) -> None:
    indptr, indices, weights = graph
    for node in range(first, last):
        total, mean = 0.0, means[node]
        for edge in range(indptr[node], indptr[node + 1]):
            weight, other = weights[edge], points[indices[edge]]
            total += weight
            for column in range(len(mean)):
                mean[column] += weight * other[column]
        for column in range(len(mean)):
            mean[column] = mean[column] / total if total else points[node, column]
