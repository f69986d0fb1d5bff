"""Nearest neighbours of sparse rows, through the columns that they share."""

import numpy as np

from graphcluster.neighbors.batch import Batch
from graphcluster.support.arrays import Floats, Ints, Matrix, without_rounding_noise
from graphcluster.support.runtime import kernel

_EXACT_WORK = 1e9  # products that an exact search of all rows may take
_SHORTLIST = 6  # candidates measured for each neighbour wanted, when lists are cut short


class InvertedIndex:
    """Lists the rows of each column, largest value first.

    A query visits the lists of its own columns. When that would be too slow, the longest lists,
    which belong to the least telling columns, are cut short and the search is approximate.
    """

    def __init__(self, points: Matrix, manhattan: bool) -> None:
        self._manhattan = manhattan
        self._rows = _parts(points)
        self._norms = self._norms_of(points)
        self._smallest_first = np.argsort(self._norms, kind="stable")
        _, columns, values = self._rows
        rows = np.repeat(np.arange(points.shape[0]), np.diff(points.indptr))
        order = np.lexsort((-np.abs(values), columns))
        lengths = np.bincount(columns, minlength=points.shape[1])
        starts = np.cumsum(lengths) - lengths
        longest = max(1, lengths.max())
        while longest > 128 and lengths @ np.minimum(lengths, float(longest)) > _EXACT_WORK:
            longest //= 2
        self._lists = starts, starts + np.minimum(lengths, longest), rows[order], values[order]

    def _norms_of(self, points: Matrix) -> Floats:
        return np.ravel((abs(points) if self._manhattan else points.power(2)).sum(axis=1))

    def search(self, batch: Batch, rows: Ints) -> None:
        """Fill the lists of the queries at `rows`."""
        k, parts = batch.found.shape[1], _parts(batch.queries[rows])
        groups, skip = np.zeros(len(self._norms), np.int64), np.ones(len(rows), np.int64)
        if len(batch.groups):
            groups, skip = batch.groups, batch.skip[rows]
        shortlist = np.full((len(rows), k * _SHORTLIST), -1)
        _shortlist(
            *self._lists, self._norms, self._smallest_first, *parts, self._manhattan,
            groups, skip, shortlist,
        )  # fmt: skip
        costs = _measure(*self._rows, *parts, self._manhattan, shortlist)
        best = np.lexsort((shortlist, without_rounding_noise(costs)))[:, :k]
        batch.found[rows] = np.take_along_axis(shortlist, best, axis=1)
        batch.costs[rows] = np.take_along_axis(costs, best, axis=1)


def _parts(matrix: Matrix) -> tuple[Ints, Ints, Floats]:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), matrix.data


@kernel
def _shortlist(
    starts: Ints,
    ends: Ints,
    list_rows: Ints,
    list_values: Floats,
    norms: Floats,
    smallest_first: Ints,
    indptr: Ints,
    columns: Ints,
    values: Floats,
    manhattan: bool,
    groups: Ints,
    skip: Ints,
    shortlist: Ints,
) -> None:
    """Rank rows by their own norm less what sharing columns with the query saves."""
    savings = np.empty(len(norms), np.float64)
    seen_by, seen = np.zeros(len(norms), np.int64), np.empty(len(norms), np.int64)
    length = shortlist.shape[1]
    keys = np.empty(length, np.float64)
    for query in range(len(shortlist)):
        n_seen = 0
        # Of the rows that share no column, the nearest are those of the smallest norm.
        for row in smallest_first:
            if n_seen == length:
                break
            if groups[row] != skip[query]:
                seen_by[row], savings[row], seen[n_seen] = query + 1, 0.0, row
                n_seen += 1
        for entry in range(indptr[query], indptr[query + 1]):
            ours = values[entry]
            for place in range(starts[columns[entry]], ends[columns[entry]]):
                row, theirs = list_rows[place], list_values[place]
                if seen_by[row] != query + 1:
                    seen_by[row], savings[row], seen[n_seen] = query + 1, 0.0, row
                    n_seen += 1
                if manhattan:
                    savings[row] += abs(ours) + abs(theirs) - abs(ours - theirs)
                else:
                    savings[row] += 2 * ours * theirs
        for slot in range(length):
            keys[slot] = np.inf
        for row in seen[:n_seen]:
            key, slot = norms[row] - savings[row], length - 1
            if key < keys[slot] and groups[row] != skip[query]:
                while slot > 0 and key < keys[slot - 1]:
                    keys[slot], shortlist[query, slot] = keys[slot - 1], shortlist[query, slot - 1]
                    slot -= 1
                keys[slot], shortlist[query, slot] = key, row


@kernel
def _measure(
    row_indptr: Ints,
    row_columns: Ints,
    row_values: Floats,
    indptr: Ints,
    columns: Ints,
    values: Floats,
    manhattan: bool,
    shortlist: Ints,
) -> Floats:
    costs = np.empty(shortlist.shape, np.float64)
    for query in range(len(shortlist)):
        for slot in range(shortlist.shape[1]):
            row = shortlist[query, slot]
            if row < 0:
                costs[query, slot] = np.inf
                continue
            ours, our_end = indptr[query], indptr[query + 1]
            theirs, their_end = row_indptr[row], row_indptr[row + 1]
            total = 0.0
            while ours < our_end or theirs < their_end:
                our_column = columns[ours] if ours < our_end else 2**62
                their_column = row_columns[theirs] if theirs < their_end else 2**62
                offset = 0.0
                if our_column <= their_column:
                    offset, ours = values[ours], ours + 1
                if their_column <= our_column:
                    offset, theirs = offset - row_values[theirs], theirs + 1
                total += abs(offset) if manhattan else offset * offset
            costs[query, slot] = total
    return costs
