"""Coordinates for discrete columns: only the part of them that other columns bear out.

One coordinate for each category would part the rows into every combination of values, real or
not. So the discrete columns are rebuilt from the factors that they share with the rest of the
table (Jöreskog's image factor analysis). Values that mean the same then fall together, and a cell
that disagrees with the rest of its row moves the row only a little.

A *term* is a number, or one level of a category. After a category's levels comes one for "empty".
"""

import numpy as np

from graphcluster.data.tables.sample import Sample
from graphcluster.support.arrays import Floats, Ints, Mask
from graphcluster.support.runtime import kernel

_RIDGE = 0.05  # the least share of a column's variance that is unique to it
_NOISE_MARGIN = 1.2
_MOST_FACTORS, _MOST_NUMBERS = 30, 300
_FARTHEST = 6  # standard deviations; a wilder value would bend the factors
LEVEL_LENGTH = np.sqrt(2)  # two levels are then as far apart as the values of a flag
_BLUR = 0.6  # in standard deviations of a column's steps: just enough to close them


def fit_factors(
    sample: Sample,
    values: Floats,
    n_levels: Ints,
    is_discrete: Mask,
    weights: Floats,
    variables: Ints,
) -> tuple[Floats, Floats]:
    """What each term adds to the factors, and a map from unit noise to a change in one cell.

    `values` are the sample's cells, scaled and filled. Terms of one variable are no evidence for
    each other.
    """
    is_kept, measured = is_discrete & (weights > 0), np.flatnonzero(~is_discrete & (weights > 0))
    is_kept[measured[:: 1 + len(measured) // _MOST_NUMBERS]] = True
    columns = np.flatnonzero(is_kept).repeat(n_levels[is_kept] + 1)  # of the terms that are kept
    owners, is_discrete = variables[columns], is_discrete[columns]
    values = np.where(n_levels, values, values.clip(-_FARTHEST, _FARTHEST)).compress(is_kept, 1)
    lengths = np.where(n_levels[columns], LEVEL_LENGTH, 1)
    terms = combine(values, n_levels[is_kept], np.diag(lengths))

    covariance = _covariance(terms, sample.counts)
    covariance += np.diag(_RIDGE * np.diag(covariance) + 1e-12)
    precision = np.linalg.inv(covariance)
    # Scaled by each column's unique variance, noise has variance 1 and factors have more.
    whiten, colour = np.zeros((2, *covariance.shape))
    for owner in np.unique(owners):
        block = np.ix_(owners == owner, owners == owner)
        whiten[block] = _root(precision[block])
        colour[block] = np.linalg.inv(whiten[block])
    variances, factors = _principal_axes(whiten @ covariance @ whiten)
    noise = _NOISE_MARGIN * (1 + np.sqrt(len(owners) / sample.size)) ** 2  # Marchenko and Pastur
    count = np.clip(np.count_nonzero(variances > noise), 1, _MOST_FACTORS)
    factors, shared = factors[:, :count], 1 - 1 / np.maximum(variances[:count], 1.01)

    rebuilt = factors.T @ colour * (weights[columns] * is_discrete)
    # Any coordinates will do that keep the distances between the rebuilt rows.
    found = whiten @ (factors * shared) @ _root(rebuilt @ rebuilt.T)
    own = (owners[:, None] == owners) & is_discrete
    steps = found.T @ (covariance * own) @ found / len(np.unique(owners[is_discrete]))

    rows = sample.counts @ terms
    for category in np.flatnonzero(is_kept & (n_levels > 0)):
        # Centred, so that a value that is rare or new lies in the middle and says nothing.
        own = columns == category
        found[own] -= np.average(found[own], axis=0, weights=rows[own])
        found[own] *= LEVEL_LENGTH * (rows[own, None] > 0)
    loadings = np.zeros((n_levels.sum() + len(n_levels), count))
    loadings[is_kept.repeat(n_levels + 1)] = found
    return loadings, _BLUR * _root(steps)


def main_axes(points: Floats, counts: Floats, count: int) -> Floats:
    """The directions in which the points vary most, as columns."""
    axes = _principal_axes(_covariance(points.clip(-_FARTHEST, _FARTHEST), counts))[1]
    return np.ascontiguousarray(axes[:, :count])


def combine(values: Floats, n_levels: Ints, loadings: Floats) -> Floats:
    """The terms times `loadings`. Unlike a matrix product, it keeps identical rows identical."""
    sums = np.zeros((len(values), loadings.shape[1]))
    _add_terms(values, n_levels, loadings, sums)
    return sums


@kernel
def _add_terms(values: Floats, n_levels: Ints, loadings: Floats, sums: Floats) -> None:
    for row in range(len(values)):
        first = 0
        for column in range(len(n_levels)):
            value, term, levels = values[row, column], first, n_levels[column]
            first += levels + 1
            if levels:
                if value < 0 or value >= levels:
                    continue
                term, value = term + (levels if np.isnan(value) else int(value)), 1.0
            for factor in range(sums.shape[1]):
                sums[row, factor] += value * loadings[term, factor]


def _covariance(values: Floats, counts: Floats) -> Floats:
    return np.atleast_2d(np.cov(values.T, aweights=counts, bias=True))


def _principal_axes(covariance: Floats) -> tuple[Floats, Floats]:
    """Variances from the largest, and their directions as columns."""
    variances, axes = np.linalg.eigh(covariance)
    # LAPACK's signs vary. The slope settles ties, such as between the two levels of a flag.
    leading = (abs(axes) * np.linspace(1, 0.999, len(axes))[:, None]).argmax(axis=0)
    return variances[::-1], (axes * np.sign(axes[leading, np.arange(len(axes))]))[:, ::-1]


def _root(covariance: Floats) -> Floats:
    variances, axes = np.linalg.eigh(covariance)
    return axes * np.sqrt(np.maximum(variances, 0)) @ axes.T
