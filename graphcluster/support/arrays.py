"""Array types and small operations on label arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Arrays = tuple[np.ndarray, ...]  # that go into a kernel together
Matrix = Any  # a 2-D NumPy array or a SciPy CSR array


def is_sparse(data: Any) -> bool:
    """Whether `data` is a SciPy sparse matrix, without importing SciPy."""
    return hasattr(data, "tocsr")


def compact(labels: Ints) -> Ints:
    """Renumber non-negative labels as 0, 1, ... in the same order."""
    return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]


def crossed(labels: Ints, others: Ints) -> Ints:
    """Label the groups on which two labellings both agree, in the order of the first."""
    paired = np.empty(labels.max() + 1, others.dtype)
    paired[labels] = others
    if np.array_equal(paired[labels], others):  # as is usual, and then nothing need be sorted
        return compact(labels)
    return np.unique(labels * (others.max() + 1) + others, return_inverse=True)[1]


def sum_by(labels: Ints, values: Floats, minlength: int = 0) -> Floats:
    return np.asarray(np.bincount(labels, values, minlength), np.float64)


def sum_rows_by(labels: Ints, rows: Floats) -> Floats:
    sums = [np.bincount(labels, column) for column in rows.T]
    return np.ascontiguousarray(np.reshape(sums, (-1, labels.max() + 1)).T)


def keeping_every_label(before: Ints, after: Ints) -> Ints:
    """`after`, except that a label which it has lost gets its members from `before` back."""
    while (is_lost := np.bincount(after, minlength=before.max() + 1)[before] == 0).any():
        after = np.where(is_lost, before, after)
    return after


def group_by(labels: Ints) -> tuple[Ints, Ints]:
    """Positions sorted by label, and where each label's run starts and ends among them."""
    counts = np.bincount(labels)
    if len(counts) <= 2**16:  # short keys sort by radix
        return np.argsort(labels.astype(np.uint16), kind="stable"), run_starts(counts)
    keys = np.sort(labels.astype(np.int64) << 32 | np.arange(len(labels)))  # faster than argsort
    return keys & 2**32 - 1, run_starts(counts)


def run_starts(lengths: Ints) -> Ints:
    """Where each of consecutive runs starts, and where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    lengths.cumsum(out=starts[1:])
    return starts


def members(labels: Ints) -> list[Ints]:
    """The positions that hold each label."""
    order, starts = group_by(labels)
    return [order[start:end] for start, end in zip(starts[:-1], starts[1:], strict=True)]


def inverse(order: Ints) -> Ints:
    """The permutation that undoes `order`."""
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order))
    return rank


def without_rounding_noise(values: Floats) -> Floats:
    """Keep 22 significant bits, so that units and summation order cannot break a tie."""
    bits = np.ascontiguousarray(values, dtype=np.float64).view(np.int64)
    rounded = bits + (1 << 30)
    rounded &= -(1 << 31)
    return rounded.view(np.float64)


def block_rows(points: Matrix) -> int:
    """How many rows to embed at a time, so that the copy stays in the processor's cache."""
    return 4096 if is_sparse(points) else min(max(2**18 // points.shape[1], 256), 16384)


def heaviest(groups: Ints, weights: np.ndarray) -> Ints:
    """The position of each group's greatest weight; of equals, the first."""
    order = np.lexsort((-weights, groups))
    return order[np.diff(groups[order], prepend=-1) > 0]


def sum_by_pairs(first: Ints, second: Ints, weights: Floats) -> tuple[Ints, Ints, Floats]:
    """The pairs of non-negative labels that occur together, in order, and the weight of each."""
    base = int(second.max(initial=0)) + 1
    pairs, places = np.unique(first * base + second, return_inverse=True)
    return pairs // base, pairs % base, sum_by(places, weights)


def overlaps(first: Ints, second: Ints) -> tuple[Ints, Ints, Ints]:
    """The pairs of non-negative labels that occur together, and how often: the commonest first."""
    base = int(second.max(initial=0)) + 1
    pairs, counts = np.unique(first * base + second, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    return pairs[order] // base, pairs[order] % base, counts[order]


def majority(groups: Ints, labels: Ints) -> Ints:
    """The commonest label in each group."""
    groups, labels, _ = overlaps(groups, labels)
    return labels[np.unique(groups, return_index=True)[1]]


def sample_rows(labels: Ints, most: int, fewest: int = 50) -> Ints:
    """Every row, or a random sample of `most` in which each label has about `fewest` or more."""
    if len(labels) <= most:
        return np.arange(len(labels))
    expected = np.bincount(labels + 1) * most / len(labels)
    keys = np.random.default_rng(0).random(len(labels))
    keys *= np.minimum(expected / fewest, 1)[labels + 1]
    return np.sort(np.argpartition(keys, most)[:most])
