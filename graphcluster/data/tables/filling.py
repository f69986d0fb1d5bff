"""Filling an empty cell from a row that is like its own (hot-deck imputation).

A mean or a median would put all such rows on one line, often in the gap between two groups, where
they would pass for a third.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from graphcluster.support.arrays import Floats, Mask
from graphcluster.support.runtime import kernel

_DONORS, _CROWD = 256, 10
_UNKNOWN_STEP = 1.0  # squared: a donor's own empty cell is about one deviation from the median
_CATEGORY_STEP = 1.0  # squared: no more, as a category that is wrong must not outvote the numbers


@dataclass(frozen=True, eq=False)
class Donors:
    values: Floats  # columns by donors, with the median in their own empty cells
    is_empty: Mask
    weights: Floats
    rates: Floats  # what a difference of 1 in each column counts
    bandwidths: Floats  # a copied value is moved by up to this, so that copies form no clumps

    @classmethod
    def of(cls, values: Floats, weights: Floats, is_category: Mask, is_discrete: Mask) -> Donors:
        """From scaled rows in a random order."""
        values = np.ascontiguousarray(values[:_DONORS].T)
        is_empty = np.isnan(values) & ~is_category[:, None]
        for position in np.flatnonzero(is_empty.any(axis=1)):
            known = values[position, ~is_empty[position]]
            values[position, is_empty[position]] = np.sort(known)[len(known) // 2 :][:1].sum()
        spans = np.where(is_category, 1, np.ptp(values / 2, axis=1))
        spans[spans == 0] = 1
        shares = np.where(is_category[:, None], 0, values / spans[:, None])
        deviations = shares.std(axis=1)
        deviations[deviations == 0] = 1
        points = (shares - shares.mean(axis=1)[:, None]) * (weights / deviations)[:, None]
        products = points.T @ points
        np.fill_diagonal(squares := np.diag(products) - 2 * products, np.inf)
        gaps = np.median(abs(shares - shares[:, squares.round(9).argmin(axis=1)]), axis=1)
        # The first donor wins ties, as for a row with no values, so it should be a typical one.
        squares += np.diag(products)[:, None]
        crowding = np.sort(squares, axis=1)[:, min(_CROWD, len(squares) - 1)].round(9)
        order = np.lexsort((crowding, is_empty.sum(axis=0)))
        values, is_empty = values.take(order, axis=1), is_empty.take(order, axis=1)
        return cls(
            values, is_empty, weights, weights / deviations / spans, gaps * spans * ~is_discrete
        )

    def fill(self, values: Floats, is_category: Mask) -> None:
        """In place. An empty category is a value like any other, and stays."""
        _fill(
            values,
            self.values,
            self.is_empty,
            self.weights,
            self.rates,
            self.bandwidths,
            is_category,
        )


@kernel
def _fill(
    values: Floats,
    donors: Floats,
    is_empty: Mask,
    weights: Floats,
    rates: Floats,
    bandwidths: Floats,
    is_category: Mask,
) -> None:
    n_columns, n_donors = donors.shape
    squares = np.empty(n_donors)
    for row in values:
        has_gap = False
        for column in range(n_columns):
            has_gap |= np.isnan(row[column]) and not is_category[column]
        if not has_gap:
            continue
        squares[:] = 0
        for column in range(n_columns):
            value, rate = row[column], rates[column]
            if np.isnan(value) or rate == 0:
                continue
            if is_category[column]:
                for donor in range(n_donors):
                    squares[donor] += _CATEGORY_STEP * rate**2 * (donors[column, donor] != value)
            else:
                unknown = _UNKNOWN_STEP * weights[column] ** 2
                for donor in range(n_donors):
                    square = ((donors[column, donor] - value) * rate) ** 2
                    squares[donor] += square + unknown * is_empty[column, donor]
        for column in range(n_columns):
            if np.isnan(row[column]) and not is_category[column]:
                nearest, least = 0, np.inf
                for donor in range(n_donors):
                    if squares[donor] < least and not is_empty[column, donor]:
                        nearest, least = donor, squares[donor] * (1 - 1e-9)
                # As good as random, but the same for the same row.
                shift = np.sin(997 * (column + 1) * np.sqrt(squares[nearest]))
                row[column] = donors[column, nearest] + bandwidths[column] * shift
