"""The rows that a preparation is learnt from, whatever their order, units or repeats."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from graphcluster.support.arrays import Floats, block_rows, sum_by, without_rounding_noise
from graphcluster.support.hashing import row_hashes
from graphcluster.support.runtime import map_blocks

_ROWS, _CELLS, _FEWEST_ROWS = 10_000, 5_000_000, 500
_FEW_VALUES = 12
_TRUSTED_ROWS, _TRUSTED_ROWS_IF_CODED = 100, 1000


class Tally(NamedTuple):
    """A column's distinct values in order, and the rows that hold each."""

    values: Floats
    counts: Floats

    @classmethod
    def of(cls, cells: Floats, counts: Floats) -> Tally:
        filled = ~np.isnan(cells)
        values, places = np.unique(cells[filled], return_inverse=True)
        return cls(values, sum_by(places, counts[filled]))

    def quantiles(self, *shares: float) -> Floats:
        ends = np.cumsum(self.counts)
        return self.values[np.searchsorted(ends, np.array(shares) * ends[-1] * (1 - 1e-12))]


@dataclass(frozen=True, eq=False)
class Sample:
    """Distinct rows in a random order, and the number of rows that each stands for."""

    cells: Floats
    counts: Floats

    @classmethod
    def of(cls, cells: np.ndarray, counts: Floats | None) -> Sample:
        """The rows with the lowest hashes, or all of them if they are few."""
        if counts is not None and not counts.all():
            cells, counts = cells[counts > 0], counts[counts > 0]
        hashes = _unit_free_hashes(cells)
        ordered = np.sort(hashes)
        distinct = ordered[np.append(True, ordered[1:] != ordered[:-1])]
        distinct = distinct[: np.clip(_CELLS // cells.shape[1], _FEWEST_ROWS, _ROWS)]
        rows = np.flatnonzero(hashes <= distinct[-1])
        places, examples = np.searchsorted(distinct, hashes[rows]), np.empty(len(distinct), int)
        examples[places] = rows
        totals = np.bincount(places, None if counts is None else counts[rows]).astype(float)
        return cls(np.ascontiguousarray(cells[examples], np.float64), totals)

    @cached_property
    def size(self) -> float:
        """The rows' worth as evidence (Kish). Repeating a table does not make it surer.

        A table of a few categories repeats its rows by nature, so some copies do count.
        """
        total, is_coded = self.counts.sum(), all(len(t.values) <= _FEW_VALUES for t in self.tallies)
        trusted = _TRUSTED_ROWS_IF_CODED if is_coded else _TRUSTED_ROWS
        return float(min(total, max(total**2 / (self.counts @ self.counts), trusted)))

    @property
    def varies(self) -> np.ndarray:
        return np.array([len(tally.values) > 1 for tally in self.tallies])

    @cached_property
    def tallies(self) -> list[Tally]:
        return [Tally.of(column, self.counts) for column in self.cells.T]


def _unit_free_hashes(cells: np.ndarray) -> np.ndarray:
    """Of each cell's distance from its column's middle value, as a rounded share of its range."""

    def measure(span: slice) -> Floats:
        columns = np.array(cells[:, span].T, np.float64, order="C") / 2
        columns.sort()  # NumPy's sort is faster than its selection, and puts NaN last
        n_filled = np.maximum(np.count_nonzero(columns == columns, axis=1), 1)
        rows = np.arange(len(columns))
        spans = columns[rows, n_filled - 1] - columns[:, 0]
        spans[~(spans > 0) & np.isnan(columns[:, -1])] = 1  # it varies by being empty
        # The middle of the distinct values, which repeating or weighting rows does not move.
        ranks = np.cumsum(columns[:, 1:] > columns[:, :-1], axis=1, dtype=np.int32)
        middles = (ranks < (ranks[:, -1:] + 1) // 2).sum(axis=1) + ranks.any(axis=1)
        return np.array([columns[rows, middles], spans])

    middles, spans = np.hstack(map_blocks(measure, cells.shape[1], 1 + 2**18 // len(cells)))
    if not len(varying := np.flatnonzero(spans)):
        return np.zeros(len(cells), np.uint64)
    middles, spans = middles[varying], spans[varying]

    def hash_block(span: slice) -> np.ndarray:
        # An irrational factor keeps values such as 1/2 from lying just where rounding flips.
        places = (cells[span, varying] / 2 - middles) / spans * (np.pi / 4)
        return row_hashes(without_rounding_noise(np.nan_to_num(places, copy=False, nan=2)))

    return np.concatenate(map_blocks(hash_block, len(cells), block_rows(cells)))
