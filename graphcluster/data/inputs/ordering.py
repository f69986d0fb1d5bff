"""Canonical orders of rows and nodes, so that results do not depend on the caller's order."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from graphcluster.data.inputs.source import Edges
from graphcluster.support.arrays import Ints, Matrix, inverse, is_sparse, without_rounding_noise
from graphcluster.support.runtime import kernel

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


def node_ranks(edges: Edges, ids: Sequence[Any]) -> Ints:
    """Rank nodes by a hash of their surroundings, and by id only where those are alike."""
    shares = without_rounding_noise(edges.weights / edges.weights.max(initial=0))
    colors = np.zeros(len(ids), np.uint64)
    for _ in range(_COLOR_ROUNDS):
        colors = _recolor(edges.tails, edges.heads, shares.view(np.uint64), colors)
    tie_break = np.arange(len(ids))
    if not isinstance(ids, range):
        _, color, counts = np.unique(colors, return_inverse=True, return_counts=True)
        alike = np.flatnonzero(counts[color] > 1).tolist()
        tie_break[sorted(alike, key=lambda node: _sort_key(ids[node]))] = np.arange(len(alike))
    return inverse(np.lexsort((tie_break, colors)))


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
def _recolor(tails: Ints, heads: Ints, weights: np.ndarray, colors: np.ndarray) -> np.ndarray:
    """One round of colour refinement: each node sums hashes of its edges and their far ends."""
    new_colors = np.zeros(len(colors), np.uint64)
    for edge in range(len(tails)):
        for node, other in (tails[edge], heads[edge]), (heads[edge], tails[edge]):
            mixed = colors[other] + weights[edge]
            for _ in range(2):
                mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(0x9E3779B97F4A7C15)
            new_colors[node] += mixed
    return new_colors
