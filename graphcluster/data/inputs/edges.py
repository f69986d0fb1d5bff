"""Checked edge arrays from a graph's arcs or a square matrix."""

import math
from array import array
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from graphcluster.data.inputs.arrays import find_cell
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


def matrix_edges(matrix: Matrix, ids: Sequence[Any]) -> Edges:
    """The arcs of an adjacency matrix, less self-loops and those of weight 0."""
    tails, heads, weights = arcs = matrix_entries(matrix, "weight", ids)
    if _is_symmetric(tails, heads, np.require(weights, requirements="W").view(np.uint64)):
        return arcs.where(tails < heads)
    return Edges(tails, heads, weights / 2).where(tails != heads)  # the mean of the two directions


def matrix_entries(matrix: Matrix, kind: str, ids: Sequence[Any]) -> Edges:
    """The stored entries of a sparse matrix, or the non-zero ones of a dense one."""
    check_matrix(matrix, kind, ids)
    if is_sparse(matrix):
        tails = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
        return Edges(tails, matrix.indices.astype(np.int64), matrix.data)
    tails, heads = np.nonzero(matrix)
    return Edges(tails, heads, matrix[tails, heads].astype(np.float64))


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
def _is_symmetric(tails: Ints, heads: Ints, bits: np.ndarray) -> bool:
    """Whether 64-bit checksums of the two triangles agree; a transpose costs far more."""
    balance = np.uint64(0)
    for entry in range(len(tails)):
        low, high = min(tails[entry], heads[entry]), max(tails[entry], heads[entry])
        mixed = bits[entry]
        for part in low, high, low:
            mixed = (mixed ^ (mixed >> np.uint64(31)) ^ np.uint64(part)) * np.uint64(
                0x9E3779B97F4A7C15
            )
        if low != high:
            balance = balance + mixed if tails[entry] == low else balance - mixed
    return bool(balance == 0)
