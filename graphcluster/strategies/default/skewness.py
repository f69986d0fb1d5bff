"""Telling overlapping groups from a single cloud, where no border between them is clear.

One cloud, however its columns are stretched, correlated or skewed, is symmetric about its centre
once each column is replaced by its ranks. Groups that differ in size or spread are not.
"""

from itertools import combinations_with_replacement

import numpy as np

from graphcluster.strategies.default.metric import DIRECTIONS
from graphcluster.support.arrays import Floats
from graphcluster.support.runtime import single_threaded_blas

_MOST_ROWS = 700  # with more, a trifling asymmetry would be significant
_COMPONENTS = 5


def skewness(points: Floats, counts: Floats) -> float:
    """Mardia's test on the leading components of the ranks, in standard errors above chance."""
    stride = 1 + len(points) // _MOST_ROWS
    points, counts = points[::stride], np.minimum(counts[::stride], 1)
    columns = points.T[np.argsort(-points.var(axis=0), kind="stable")[:DIRECTIONS]]
    ranks = np.empty(columns.shape)
    for column, rank in zip(columns, ranks, strict=True):
        places = np.unique(column, return_inverse=True)[1]
        sizes = np.bincount(places, counts)
        rank[:] = (np.cumsum(sizes) - sizes / 2 - sizes.sum() / 2)[places]
    with single_threaded_blas:
        variances, axes = np.linalg.eigh(ranks * counts @ ranks.T / (counts.sum() or 1))
        top = np.flatnonzero(variances > 1e-9 * variances.max(initial=0))[-_COMPONENTS:]
        scores = (axes[:, top] / np.sqrt(variances[top])).T @ ranks
    if len(top) < 2:
        return 0.0
    i, j, k = np.array(list(combinations_with_replacement(range(len(top)), 3))).T
    a, b, c = scores.T[:, i], scores.T[:, j], scores.T[:, k]
    # Hermite polynomials, so that the error of the estimated mean drops out.
    terms = (a * b * c - a * (j == k) - b * (i == k) - c * (i == j)) * counts[:, None]
    chi_square = (terms.sum(axis=0) ** 2 / ((terms**2).sum(axis=0) + 1e-9)).sum()
    return float(np.sqrt(2 * chi_square) - np.sqrt(2 * len(i) - 1))  # Fisher's approximation
