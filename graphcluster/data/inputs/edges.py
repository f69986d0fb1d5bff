"""Checked edge arrays from a graph's arcs or a square matrix."""

import math
from array import array
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from graphcluster.data.inputs.arrays import find_cell
from graphcluster.graph.csr import Graph, Nodes
from graphcluster.support.arrays import Floats, Ints, Mask, Matrix, is_sparse
from graphcluster.support.runtime import kernel


class Edges(NamedTuple):
    """Arcs between row numbers. The weights of all arcs between two rows add up."""

    tails: Ints
    heads: Ints
    weights: Floats

    def where(self, keep: Mask) -> "Edges":
        """Those to `keep`, less any of weight 0."""
        kept = np.flatnonzero(keep & (self.weights > 0))
        return Edges(self.tails.take(kept), self.heads.take(kept), self.weights.take(kept))


def matrix_graph(matrix: Matrix, ids: Sequence[Any]) -> Graph:
    """An adjacency matrix, less self-loops and weights of 0. It may share the matrix's memory."""
    from scipy.sparse import csr_array, diags_array

    def as_graph(rows: Matrix) -> Graph:
        indices = rows.indices.astype(np.int32, copy=False).view(np.uint32)
        return Graph(rows.indptr.astype(np.int64), indices, rows.data)

    check_matrix(matrix, "weight", ids)
    matrix = csr_array(matrix if is_sparse(matrix) else matrix.astype(float, copy=False))
    graph = as_graph(matrix)
    if _is_plain(graph.indptr, graph.indices, graph.weights.view(np.uint64)):
        return graph
    matrix = (matrix - diags_array(matrix.diagonal())) / 2
    return as_graph(csr_array(matrix + matrix.T))  # the mean of the two directions


def check_matrix(matrix: Matrix, kind: str, ids: Sequence[Any]) -> None:
    values = matrix.data if is_sparse(matrix) else matrix
    largest = float(values.max(initial=0))
    # A distance computed as 1 - cosine can come out a rounding error below 0.
    error = min(1e-6 * max(largest, 1), 1e-3 * largest)
    floor = -error if kind == "distance" and np.isfinite(largest) else 0
    if not (values.min(initial=0) >= floor and np.isfinite(largest)):
        row, column, value = find_cell(matrix, lambda x: ~np.isfinite(x) | (x < floor))
        raise _bad_edge(ids[row], ids[column], kind, value)


def checked_arcs(tails: Ints, heads: Ints, values: list[Any], ids: Sequence[Any]) -> Edges:
    try:
        weights = np.frombuffer(array("d", values))  # unlike NumPy, refuses text and None
    except (TypeError, OverflowError):
        weights = np.array([_as_weight(value) for value in values])
    wrong = np.flatnonzero(~np.isfinite(weights) | (weights < 0))
    if len(wrong):
        raise _bad_edge(ids[tails[wrong[0]]], ids[heads[wrong[0]]], "weight", values[wrong[0]])
    return Edges(tails, heads, weights)


def _as_weight(value: Any) -> float:
    """The value as a float, NaN if it is no number, and 1 if it is missing."""
    try:
        return (
            1.0 if value is None else math.nan if isinstance(value, str | bytes) else float(value)
        )
    except (TypeError, ValueError, OverflowError):
        return math.nan


def _bad_edge(tail: Any, head: Any, kind: str, value: Any) -> ValueError:
    return ValueError(
        f"edge ({tail!r}, {head!r}) has {kind} {value!r}: "
        f"{kind}s must be finite numbers, and not negative"
    )


@kernel
def _is_plain(indptr: Ints, indices: Nodes, bits: np.ndarray) -> bool:
    """Whether there is no self-loop and no 0, and checksums of the two triangles agree."""
    balance, odd = np.uint64(0), np.uint64(0x9E3779B97F4A7C15)
    for node in range(len(indptr) - 1):
        for edge in range(indptr[node], indptr[node + 1]):
            tail, head, mixed = np.uint64(node), np.uint64(indices[edge]), bits[edge]
            if tail == head or not mixed << np.uint64(1):
                return False
            for part in tail + head, tail * head, tail + head:
                mixed = (mixed ^ (mixed >> np.uint64(31)) ^ part) * odd
            balance = balance + mixed if tail < head else balance - mixed
    return bool(balance == 0)
