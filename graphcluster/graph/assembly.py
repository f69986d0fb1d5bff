"""Assembling symmetric, sorted CSR arrays from a list of edges.

The cost is in scattered writes. So each edge is sorted once and mirrored at the end, an entry
keeps its two numbers side by side, and each thread reads all the edges but writes only its rows.
"""

import numpy as np

from graphcluster.support.arrays import Floats, Ints
from graphcluster.support.runtime import kernel, map_shares, unsigned


def assemble(
    n_nodes: int, tails: Ints, heads: Ints, weights: Floats, add: bool
) -> tuple[Ints, Ints, Floats]:
    """Self-loops are dropped. Repeats add up, or else the smallest counts."""
    tails, heads = (np.require(ends, np.int64, ["C", "W"]) for ends in (tails, heads))
    edges = _sorted_edges(n_nodes, tails, heads, np.require(weights, np.float64, ["C", "W"]), add)
    indptr = _row_starts(*edges)
    indices, values, ends = np.empty(indptr[-1], np.int64), np.empty(indptr[-1]), indptr[:-1].copy()
    map_shares(lambda *rows: _mirror(*edges, *rows, ends, indices, values), indptr)
    return indptr, indices, values


def _sorted_edges(
    n_nodes: int, tails: Ints, heads: Ints, weights: Floats, add: bool
) -> tuple[Ints, Ints, Floats]:
    """Each edge once, as (higher end, weight), and where each lower end's run starts and ends."""
    highs, lows = _bucket_starts(n_nodes, tails, heads)
    by_high, ends = np.empty((highs[-1], 2)), highs[:-1].copy()
    map_shares(lambda *rows: _scatter(tails, heads, weights, *rows, ends, by_high), highs)
    by_low, ends = np.empty_like(by_high), lows[:-1].copy()
    map_shares(lambda *rows: _transpose(highs, by_high, *rows, add, lows, ends, by_low), lows)
    return lows, ends, by_low


@kernel
def _bucket_starts(n_nodes: int, tails: Ints, heads: Ints) -> tuple[Ints, Ints]:
    """Where each node's edges start, if they are grouped by their higher or their lower end."""
    highs, lows = np.zeros(n_nodes + 1, np.int64), np.zeros(n_nodes + 1, np.int64)
    for edge in range(len(tails)):
        if tails[edge] != heads[edge]:
            highs[unsigned(max(tails[edge], heads[edge]) + 1)] += 1
            lows[unsigned(min(tails[edge], heads[edge]) + 1)] += 1
    for node in range(n_nodes):
        highs[node + 1] += highs[node]
        lows[node + 1] += lows[node]
    return highs, lows


@kernel
def _scatter(
    tails: Ints, heads: Ints, weights: Floats, first: int, last: int, ends: Ints, by_high: Floats
) -> None:
    """Append each edge whose higher end is in first..last to that end, as (lower end, weight)."""
    for edge in range(len(tails)):
        low, high = min(tails[edge], heads[edge]), max(tails[edge], heads[edge])
        if first <= high < last and low != high:
            end = unsigned(ends[unsigned(high)])
            by_high[end, 0], by_high[end, 1] = low, weights[edge]
            ends[unsigned(high)] += 1


@kernel
def _transpose(
    high_starts: Ints,
    by_high: Floats,
    first: int,
    last: int,
    add: bool,
    starts: Ints,
    ends: Ints,
    by_low: Floats,
) -> None:
    """Group the edges by their lower ends in first..last. That sorts them, and joins repeats."""
    for high in range(first, len(ends)):
        for entry in range(unsigned(high_starts[high]), unsigned(high_starts[high + 1])):
            low, weight = int(by_high[entry, 0]), by_high[entry, 1]
            if first <= low < last:
                end = ends[unsigned(low)]
                if end > starts[unsigned(low)] and by_low[unsigned(end - 1), 0] == high:
                    before = by_low[unsigned(end - 1), 1]
                    by_low[unsigned(end - 1), 1] = before + weight if add else min(before, weight)
                else:
                    by_low[unsigned(end), 0], by_low[unsigned(end), 1] = high, weight
                    ends[unsigned(low)] = end + 1


@kernel
def _row_starts(starts: Ints, ends: Ints, by_low: Floats) -> Ints:
    indptr = np.zeros(len(starts), np.int64)
    for low in range(len(ends)):  # all its edges from lower nodes have been counted by now
        indptr[low + 1] += indptr[low] + ends[low] - starts[low]
        for entry in range(unsigned(starts[low]), unsigned(ends[low])):
            indptr[unsigned(int(by_low[entry, 0]) + 1)] += 1
    return indptr


@kernel
def _mirror(
    starts: Ints,
    ends: Ints,
    by_low: Floats,
    first: int,
    last: int,
    filled: Ints,
    indices: Ints,
    weights: Floats,
) -> None:
    """Write each edge into the rows of both its ends, if they are in first..last."""
    for low in range(last):
        for entry in range(unsigned(starts[low]), unsigned(ends[low])):
            high = int(by_low[entry, 0])
            for node, other in (low, high), (high, low):
                if first <= node < last:
                    place = unsigned(filled[unsigned(node)])
                    indices[place], weights[place] = other, by_low[entry, 1]
                    filled[unsigned(node)] += 1
