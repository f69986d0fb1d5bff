"""Canonical orders of rows and nodes, so that results do not depend on the caller's order."""

from collections.abc import Sequence
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from graphcluster.graph.csr import Graph
from graphcluster.support.arrays import Arrays, Ints, Matrix, group_by, inverse, is_sparse
from graphcluster.support.runtime import kernel, map_shares, unsigned

_COLOR_ROUNDS = 3


def distinct_rows(points: Matrix) -> tuple[Ints, Ints]:
    """One position for each distinct row, in lexicographic order, and each row's rank in it."""
    order, is_first = _sort_sparse(points) if is_sparse(points) else _sort_dense(points)
    return order[is_first], (np.cumsum(is_first) - 1)[inverse(order)]


def _sort_dense(points: np.ndarray) -> tuple[Ints, np.ndarray]:
    """Sort by the first column, then by the next few only the rows that are still tied."""
    order = np.argsort(points[:, 0])
    is_first, start = np.concatenate(([True], np.diff(points[order, 0]) != 0)), 1
    while start < points.shape[1]:
        tied = np.flatnonzero(~is_first | ~np.append(is_first[1:], True))
        if not len(tied):
            break
        end = start + max(1, len(points) // len(tied))  # about one column's worth of cells
        cells, start = points[order[tied], start:end], end
        ranks = np.lexsort((*cells.T[::-1], np.cumsum(is_first[tied])))
        order[tied] = order[tied][ranks]
        is_first[tied[1:]] |= np.diff(cells[ranks], axis=0).any(axis=1)
    return order, is_first


def _sort_sparse(points: Matrix) -> tuple[Ints, np.ndarray]:
    """Sort byte strings that compare as the dense rows would."""
    positive = points.data > 0
    columns, bits = points.indices.astype(np.int64), points.data.view(np.uint64)
    entries = np.empty((len(bits), 2), ">u8")
    entries[:, 0] = 2**62 + np.where(positive, 2**61 - columns, columns - 2**61)
    entries[:, 1] = np.where(positive, bits, ~bits)
    text, bounds, zeros = entries.tobytes(), (16 * points.indptr.astype(np.int64)).tolist(), b"\x40"
    keys = [text[start:end] + zeros for start, end in zip(bounds, bounds[1:], strict=False)]
    order = sorted(range(len(keys)), key=keys.__getitem__)
    changes = [keys[a] != keys[b] for a, b in zip(order, order[1:], strict=False)]
    return np.array(order), np.array([True, *changes])


def node_ranks(graph: Graph, ids: Sequence[Any]) -> Ints:
    """Rank nodes from the most edges down, then by a hash of their surroundings, and last by id.

    Loops over nodes with equally many edges are faster, as the processor can predict them.
    """
    colors = np.zeros(len(ids), np.uint64)
    arrays = graph.indptr, graph.indices, graph.normalized().weights.view(np.uint64)
    for _ in range(_COLOR_ROUNDS):
        colors, before = np.empty_like(colors), colors
        map_shares(partial(_recolor, arrays, before, colors), graph.indptr)
    n_edges = np.diff(graph.indptr).astype(np.uint64)
    width = int(n_edges.max()).bit_length() or 1
    kinds = np.unique(~n_edges << 64 - width | colors >> width, return_inverse=True)[1]
    nodes = np.arange(len(ids))
    if not isinstance(ids, range):
        alike = np.flatnonzero(np.bincount(kinds)[kinds] > 1)
        nodes[alike] = sorted(alike.tolist(), key=lambda node: _sort_key(ids[node]))
    return inverse(nodes[group_by(kinds[nodes])[0]])


def _sort_key(node: Any) -> tuple[Any, ...]:
    """Orders ids of any mix of types, whatever the hash seed."""
    if isinstance(node, str):
        return 1, node
    if isinstance(node, int | Real):
        return 0, node
    if isinstance(node, tuple):
        return 2, [_sort_key(item) for item in node]
    if isinstance(node, frozenset):
        return 3, sorted(_sort_key(item) for item in node)
    return 4, type(node).__name__, repr(node)


@kernel
def _recolor(graph: Arrays, before: np.ndarray, colors: np.ndarray, first: int, last: int) -> None:
    """One round of colour refinement: each node sums hashes of its edges and their far ends."""
    indptr, indices, weight_bits = graph
    for node in range(first, last):
        total = np.uint64(0)
        for edge in range(unsigned(indptr[node]), unsigned(indptr[node + 1])):
            mixed = before[indices[edge]] + weight_bits[edge]
            for _ in range(2):
                mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(0x9E3779B97F4A7C15)
            total += mixed
        colors[node] = total
