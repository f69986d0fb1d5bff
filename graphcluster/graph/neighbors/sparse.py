"""Nearest neighbours of sparse rows, through the columns that they share."""

import numpy as np

from graphcluster.graph.neighbors.approximate import dense_method, usual_bucket_size
from graphcluster.graph.neighbors.exact import Batch
from graphcluster.support.arrays import (
    Arrays,
    Floats,
    Ints,
    Matrix,
    group_by,
    inverse,
    run_starts,
    without_rounding_noise,
)
from graphcluster.support.runtime import kernel, unsigned

_EXACT_WORK = 1e9  # products that an exact search of all rows may take
_SHORTLIST = 6  # candidates measured for each neighbour wanted, when lists are cut short
_SKETCHED = 3  # further candidates for each, from a sketch
_DOUBT = 0.25  # a query asks the sketch if its costs may be wrong by this share
_SKETCH_WIDTH = 128


class InvertedIndex:
    """Lists the rows of each column, largest value first.

    A query visits the lists of its own columns. When that would be too slow, the longest lists
    are cut short and the search is approximate. In text they belong to the least telling words.
    Where they could matter, as in a one-hot table, a `sketch` proposes candidates too.
    """

    def __init__(self, points: Matrix, manhattan: bool) -> None:
        self._manhattan, self.order = manhattan, np.arange(points.shape[0])
        _, columns, values = self._rows = _parts(points)
        norms = np.ravel((abs(points) if manhattan else points.power(2)).sum(axis=1))
        rows = np.repeat(np.arange(points.shape[0], dtype=np.uint32), np.diff(points.indptr))
        order = np.argsort(-np.abs(values), kind="stable")
        order = order[group_by(columns[order])[0]]
        lengths = np.bincount(columns, minlength=points.shape[1])
        starts = run_starts(lengths)[:-1]
        longest = max(1, lengths.max())
        while longest > 128 and lengths @ np.minimum(lengths, float(longest)) > _EXACT_WORK:
            longest //= 2
        lists = starts, starts + np.minimum(lengths, longest), rows[order], values[order]
        self._index = *lists, norms, np.argsort(norms, kind="stable")
        is_cut = lengths > longest
        self._largest_cut = np.zeros(len(lengths))  # by column
        self._largest_cut[is_cut] = np.abs(values[order[starts[is_cut] + longest]])
        self._sketch = Sketch(points, manhattan) if is_cut.any() else None

    def search(self, batch: Batch, rows: Ints) -> None:
        """Fill the lists of the queries at `rows`."""
        k, queries = batch.found.shape[1], batch.queries[rows]
        groups, skip = np.zeros_like(self.order), np.ones(len(rows), np.int64)
        if len(batch.groups):
            groups, skip = batch.groups, batch.skip[rows]
        shortlist = np.full((len(rows), k * _SHORTLIST), -1)
        _shortlist(self._index, _parts(queries), self._manhattan, groups, skip, shortlist)
        self._keep_nearest(batch, rows, queries, shortlist)
        if self._sketch is None:
            return
        # The most by which the values that were cut could change a cost.
        missed, combine = abs(queries), np.minimum if self._manhattan else np.multiply
        missed.data = 2 * combine(missed.data, self._largest_cut[missed.indices])
        unsure = np.flatnonzero(np.ravel(missed.sum(axis=1)) > _DOUBT * batch.costs[rows, -1])
        if len(unsure):
            rows, queries = rows[unsure], queries[unsure]
            more = self._sketch.nearest(queries, k * _SKETCHED, (groups, skip[unsure]))
            shortlist = np.sort(np.hstack((batch.found[rows], more)))
            shortlist[:, 1:][shortlist[:, 1:] == shortlist[:, :-1]] = -1  # listed twice
            self._keep_nearest(batch, rows, queries, shortlist)

    def _keep_nearest(self, batch: Batch, rows: Ints, queries: Matrix, shortlist: Ints) -> None:
        costs = _measure(self._rows, _parts(queries), self._manhattan, shortlist)
        best = np.lexsort((shortlist, without_rounding_noise(costs)))[:, : batch.found.shape[1]]
        batch.found[rows] = np.take_along_axis(shortlist, best, axis=1)
        batch.costs[rows] = np.take_along_axis(costs, best, axis=1)


def _parts(matrix: Matrix) -> tuple[Ints, Ints, Floats]:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), matrix.data


@kernel
def _shortlist(
    index: Arrays, queries: Arrays, manhattan: bool, groups: Ints, skip: Ints, shortlist: Ints
) -> None:
    """Rank rows by their own norm less what sharing columns with the query saves."""
    starts, ends, list_rows, list_values, norms, smallest_first = index
    indptr, columns, values = queries
    savings, is_seen = np.zeros(len(norms), np.float64), np.zeros(len(norms), np.bool_)
    seen, length = np.empty(len(norms) + 1, np.uint32), shortlist.shape[1]
    keys = np.empty(length, np.float64)
    for query in range(len(shortlist)):
        n_seen = unsigned(0)
        # Of the rows that share no column, the nearest are those of the smallest norm.
        for row in smallest_first:
            if n_seen == length:
                break
            if groups[row] != skip[query]:
                is_seen[row], seen[n_seen] = True, row
                n_seen += unsigned(1)
        for entry in range(indptr[query], indptr[query + 1]):
            ours, column = values[entry], columns[entry]
            for place in range(unsigned(starts[column]), unsigned(ends[column])):
                other, theirs = list_rows[place], list_values[place]
                seen[n_seen] = other  # with no branch, which could not be predicted
                n_seen += unsigned(not is_seen[other])
                is_seen[other] = True
                if manhattan:
                    savings[other] += abs(ours) + abs(theirs) - abs(ours - theirs)
                else:
                    savings[other] += 2 * ours * theirs
        for slot in range(length):
            keys[slot] = np.inf
        for other in seen[:n_seen]:
            key, slot = norms[other] - savings[other], length - 1
            savings[other], is_seen[other] = 0, False
            if key < keys[slot] and groups[other] != skip[query]:
                while slot > 0 and key < keys[slot - 1]:
                    keys[slot], shortlist[query, slot] = keys[slot - 1], shortlist[query, slot - 1]
                    slot -= 1
                keys[slot], shortlist[query, slot] = key, other


@kernel
def _measure(rows: Arrays, queries: Arrays, manhattan: bool, shortlist: Ints) -> Floats:
    (row_indptr, row_columns, row_values), (indptr, columns, values) = rows, queries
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
            while ours < our_end and theirs < their_end:
                gap = columns[unsigned(ours)] - row_columns[unsigned(theirs)]
                our_value, their_value = values[unsigned(ours)], row_values[unsigned(theirs)]
                offset = our_value * (gap <= 0) - their_value * (gap >= 0)
                total += abs(offset) if manhattan else offset * offset
                ours, theirs = ours + (gap <= 0), theirs + (gap >= 0)
            for rest in values[ours:our_end], row_values[theirs:their_end]:
                for offset in rest:
                    total += abs(offset) if manhattan else offset * offset
            costs[query, slot] = total
    return costs


class Sketch:
    """A count sketch: a dense copy in which the columns are added into a few, with random signs.

    That keeps distances on average. The heaviest columns are dealt first, so they share no place.
    """

    def __init__(self, points: Matrix, manhattan: bool) -> None:
        weights = np.bincount(points.indices, points.data**2, points.shape[1])
        self._width = int(np.clip(np.count_nonzero(weights), 1, _SKETCH_WIDTH))
        heaviest_first = np.argsort(-without_rounding_noise(weights / weights.max()), kind="stable")
        self._places = inverse(heaviest_first) % self._width
        self._signs = np.random.default_rng(0).choice([-1, 1], len(weights)) * (weights > 0)
        self._method = dense_method(self._of(points), manhattan, usual_bucket_size(points.shape[0]))

    def _of(self, rows: Matrix) -> Floats:
        parts = rows.data * self._signs[rows.indices], self._places[rows.indices], rows.indptr
        return type(rows)(parts, shape=(rows.shape[0], self._width)).toarray()

    def nearest(self, queries: Matrix, k: int, groups: tuple[Ints, Ints]) -> Ints:
        batch = Batch.of(self._of(queries), k, groups)
        self._method.search(batch, batch.rows)
        return batch.found
