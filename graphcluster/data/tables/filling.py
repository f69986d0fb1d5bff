"""Filling an empty cell from a row that is like its own (hot-deck imputation).

A mean or a median would put all such rows on one line, often in the gap between two groups, where
they would pass for a third.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from graphcluster.support.arrays import Floats, Ints, Mask
from graphcluster.support.runtime import kernel

_DONORS = 256


@dataclass(frozen=True, eq=False)
class Donors:
    values: Floats  # columns by donors, with the median in their own empty cells
    is_empty: Mask
    weights: Floats
    rates: Floats  # what a difference of 1 in each column counts
    bandwidths: Floats  # a copied value is moved by up to this, so that copies form no clumps

    @classmethod
    def of(cls, values: Floats, weights: Floats, is_category: Mask, is_discrete: Mask) -> Self:
        """From scaled rows in a random order."""
        values = values[:_DONORS].T.copy()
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
        order = np.argsort(is_empty.sum(axis=0), kind="stable")  # the fullest donor wins a tie
        values, is_empty = values.take(order, axis=1), is_empty.take(order, axis=1)
        rates, bandwidths = weights / deviations / spans, gaps * spans * ~is_discrete
        return cls(values, is_empty, weights, rates, bandwidths)

    def fill(self, values: Floats, is_category: Mask) -> None:
        """In place. An empty category is a value like any other, and stays."""
        if np.isnan(values.min(initial=0)):  # so a full table never compiles the kernel
            rows = np.flatnonzero((np.isnan(values) & ~is_category).any(axis=1))
            source = self.values, self.is_empty, self.weights, self.rates, self.bandwidths
            _fill(values, rows, is_category, source)


@kernel
def _fill(values: Floats, rows: Ints, is_category: Mask, source: tuple) -> None:
    donors, is_empty, weights, rates, bandwidths = source
    n_columns, n_donors = donors.shape
    squares = np.empty(n_donors)
    for number in rows:
        row = values[number]
        squares[:] = 0
        for column in range(n_columns):
            value, rate = row[column], rates[column]
            if np.isnan(value) or rate == 0:
                continue
            if is_category[column]:  # a wrong one is a single step, and cannot outvote the numbers
                for donor in range(n_donors):
                    squares[donor] += rate**2 * (donors[column, donor] != value)
            else:  # a donor's own empty cell is about one deviation from the median
                unknown = weights[column] ** 2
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
