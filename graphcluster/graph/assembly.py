"""Assembling symmetric, sorted CSR arrays from a list of edges."""

import numpy as np

from graphcluster.support.arrays import Floats, Ints
from graphcluster.support.runtime import kernel, map_shares


def assemble(
    n_nodes: int, tails: Ints, heads: Ints, weights: Floats, add: bool
) -> tuple[Ints, Ints, Floats]:
    """Self-loops are dropped. Repeats add up, or else the smallest counts.

    The cost is in scattered writes, so an entry keeps its two numbers side by side, and each
    thread reads all the edges but writes only its own rows.
    """
    tails, heads = (np.require(ends, np.int64, ["C", "W"]) for ends in (tails, heads))
    weights = np.require(weights, np.float64, ["C", "W"])
    starts = np.zeros(n_nodes + 1, np.int64)
    _count_ends(tails, heads, starts)
    np.cumsum(starts, out=starts)
    entries, merged = np.empty((starts[-1], 2)), np.empty((starts[-1], 2))

    ends = starts[:-1].copy()
    map_shares(lambda *rows: _scatter(tails, heads, weights, *rows, ends, entries), starts)
    ends = starts[:-1].copy()
    map_shares(lambda *rows: _sort_rows(starts, entries, *rows, add, ends, merged), starts)

    indptr = np.append(0, np.cumsum(ends - starts[:-1]))
    indices, values = np.empty(indptr[-1], np.int64), np.empty(indptr[-1])
    _pack(starts, indptr, merged, indices, values)
    return indptr, indices, values


@kernel
def _count_ends(tails: Ints, heads: Ints, starts: Ints) -> None:
    for edge in range(len(tails)):
        if tails[edge] != heads[edge]:
            starts[tails[edge] + 1] += 1
            starts[heads[edge] + 1] += 1


@kernel
def _scatter(
    tails: Ints, heads: Ints, weights: Floats, first: int, last: int, ends: Ints, entries: Floats
) -> None:
    """Append each edge, as (other end, weight), to the rows of its ends in first..last."""
    for edge in range(len(tails)):
        for node, other in (tails[edge], heads[edge]), (heads[edge], tails[edge]):
            if first <= node < last and node != other:
                entries[ends[node], 0], entries[ends[node], 1] = other, weights[edge]
                ends[node] += 1


@kernel
def _sort_rows(
    starts: Ints, entries: Floats, first: int, last: int, add: bool, ends: Ints, merged: Floats
) -> None:
    """Transpose, which sorts the rows in first..last, and so brings repeats together."""
    for other in range(len(ends)):
        for entry in range(starts[other], starts[other + 1]):
            node, weight = int(entries[entry, 0]), entries[entry, 1]
            if first <= node < last:
                end = ends[node]
                if end > starts[node] and merged[end - 1, 0] == other:
                    before = merged[end - 1, 1]
                    merged[end - 1, 1] = before + weight if add else min(before, weight)
                else:
                    merged[end, 0], merged[end, 1] = other, weight
                    ends[node] += 1


@kernel
def _pack(starts: Ints, indptr: Ints, merged: Floats, indices: Ints, weights: Floats) -> None:
    for node in range(len(indptr) - 1):
        for edge in range(indptr[node], indptr[node + 1]):
            entry = starts[node] + edge - indptr[node]
            indices[edge], weights[edge] = merged[entry, 0], merged[entry, 1]
