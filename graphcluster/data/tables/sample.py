"""The rows that a preparation is learnt from, whatever their order, units or repeats."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from graphcluster.data.tables.columns import CATEGORY, Column
from graphcluster.support.arrays import (
    Floats,
    block_rows,
    sum_by,
    without_rounding_noise,
)
from graphcluster.support.hashing import row_hashes
from graphcluster.support.runtime import map_blocks

_ROWS, _CELLS, _FEWEST_ROWS = 4000, 5_000_000, 500
_FEW_VALUES = 12
_TRUSTED_ROWS, _TRUSTED_ROWS_IF_CODED = 100, 1000


class Tally(NamedTuple):
    """A column's distinct values in order, and the rows that hold each."""

    values: Floats
    counts: Floats

    @classmethod
    def of(cls, cells: Floats, counts: Floats) -> Self:
        filled = ~np.isnan(cells)
        values, places = np.unique(cells[filled], return_inverse=True)
        return cls(values, sum_by(places, counts[filled]))

    def quantiles(self, *shares: float) -> Floats:
        ends = np.cumsum(self.counts)
        return self.values[np.searchsorted(ends, np.array(shares) * ends[-1] * (1 - 1e-12))]


class Sample:
    """The distinct rows with the lowest hashes, and the number of rows that each stands for."""

    def __init__(self, cells: np.ndarray, counts: Floats | None, columns: Sequence[Column]) -> None:
        if counts is not None and not counts.all():
            cells, counts = cells[counts > 0], counts[counts > 0]
        most = np.clip(_CELLS // len(columns), _FEWEST_ROWS, _ROWS)
        hashes = _unit_free_hashes(cells)
        lowest = np.unique(hashes, return_counts=True)[0][:most]  # without counts it is slower
        rows = np.flatnonzero(hashes <= lowest[-1])
        places, examples = np.searchsorted(lowest, hashes[rows]), np.empty(len(lowest), int)
        examples[places] = rows
        self.cells, self.columns = cells[examples].astype(np.float64), columns
        self.counts = np.bincount(places, None if counts is None else counts[rows]).astype(float)
        self.tallies = [Tally.of(column, self.counts) for column in self.cells.T]
        self.n_values = np.array([len(tally.values) for tally in self.tallies])
        self.is_category = np.array([column.kind == CATEGORY for column in columns])
        # The rows' worth as evidence (Kish): repeating a table does not make it surer. But a
        # table of a few categories repeats its rows by nature, so some copies do count.
        trusted = _TRUSTED_ROWS_IF_CODED if self.n_values.max() <= _FEW_VALUES else _TRUSTED_ROWS
        total = self.counts.sum()
        self.size = float(min(total, max(total**2 / (self.counts @ self.counts), trusted)))


def _unit_free_hashes(cells: np.ndarray) -> np.ndarray:
    """Of each cell's distance from its column's middle value, as a rounded share of its range."""

    def measure(span: slice) -> Floats:
        return np.array([_middle_and_range(column) for column in cells[:, span].T])

    middles, spans = np.vstack(map_blocks(measure, cells.shape[1], 1 + 2**18 // len(cells))).T
    if not len(varying := np.flatnonzero(spans)):
        return np.zeros(len(cells), np.uint64)

    def hash_block(span: slice) -> np.ndarray:
        # An irrational factor keeps values such as 1/2 from lying just where rounding flips.
        places = (cells[span, varying] / 2 - middles[varying]) / spans[varying] * (np.pi / 4)
        places[np.isnan(places)] = 2
        return row_hashes(without_rounding_noise(places))

    return np.concatenate(map_blocks(hash_block, len(cells), block_rows(cells)))


def _middle_and_range(column: np.ndarray) -> tuple[float, float]:
    """Halved, lest they overflow. Of the distinct values, so that repeats do not move them."""
    values = np.unique(np.divide(column, 2, dtype=np.float64))  # any NaN comes once, and last
    filled = values[~np.isnan(values)]
    if len(values) < 2:
        return 0, 0
    return filled[len(filled) // 2], filled[-1] - filled[0] or 1  # or it varies by being empty
