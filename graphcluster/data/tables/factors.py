"""Coordinates for discrete columns: only the part of them that other columns bear out.

One coordinate for each category would part the rows into every combination of values, real or
not. So the discrete columns are rebuilt from the factors that they share with the rest of the
table (Jöreskog's image factor analysis). Values that mean the same then fall together, and a cell
that disagrees with the rest of its row moves the row only a little.
"""

from typing import NamedTuple

import numpy as np

from graphcluster.support.arrays import Floats, Ints, Mask

_RIDGE = 0.05  # the least share of a column's variance that is unique to it
_NOISE_MARGIN = 1.2
_MOST_FACTORS = 30
_BLUR = 0.6  # in standard deviations of a column's steps: just enough to close them


class Factors(NamedTuple):
    loadings: Floats  # from the centred terms to the coordinates
    blur: Floats  # maps unit noise to jitter as large as a change in one cell


def fit_factors(
    covariance: Floats, owners: Ints, is_discrete: Mask, weights: Floats, n_rows: float
) -> Factors:
    """Each *term* is a number or one level of a category; the arrays have a value for each.

    Terms with the same owner are of one variable, and do not bear each other out.
    """
    covariance = covariance + np.diag(_RIDGE * np.diag(covariance) + 1e-12)
    precision = np.linalg.inv(covariance)
    # Scaled by each column's unique variance, noise has variance 1 and factors have more.
    whiten, colour = np.zeros((2, *covariance.shape))
    for owner in np.unique(owners):
        block = np.ix_(owners == owner, owners == owner)
        values, vectors = np.linalg.eigh(precision[block])
        whiten[block] = vectors * np.sqrt(values) @ vectors.T
        colour[block] = vectors / np.sqrt(values) @ vectors.T
    variances, factors = principal_axes(whiten @ covariance @ whiten)
    noise = _NOISE_MARGIN * (1 + np.sqrt(len(owners) / n_rows)) ** 2  # Marchenko and Pastur
    count = np.clip(np.count_nonzero(variances > noise), 1, _MOST_FACTORS)
    factors, shared = factors[:, :count], 1 - 1 / np.maximum(variances[:count], 1.01)

    rebuilt = factors.T @ colour * (weights * is_discrete)
    # Any coordinates will do that keep the distances between the rebuilt rows.
    loadings = whiten @ (factors * shared) @ _root(rebuilt @ rebuilt.T)
    own = (owners[:, None] == owners) & is_discrete
    steps = loadings.T @ (covariance * own) @ loadings / len(np.unique(owners[is_discrete]))
    return Factors(loadings, _BLUR * _root(steps))


def principal_axes(covariance: Floats) -> tuple[Floats, Floats]:
    """Variances from the largest, and their directions as columns."""
    variances, axes = np.linalg.eigh(covariance)
    # LAPACK's signs vary. The slope settles ties, such as between the two levels of a flag.
    leading = (abs(axes) * np.linspace(1, 0.999, len(axes))[:, None]).argmax(axis=0)
    return variances[::-1], (axes * np.sign(axes[leading, np.arange(len(axes))]))[:, ::-1]


def _root(covariance: Floats) -> Floats:
    variances, axes = np.linalg.eigh(covariance)
    return axes * np.sqrt(np.maximum(variances, 0)) @ axes.T
