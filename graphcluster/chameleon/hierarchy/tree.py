"""The record of every merge, and the shape of its tree."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphcluster.support.arrays import Floats, Ints


class Merge(NamedTuple):
    """One merge. `details` has modularity "Q" after it, and "RI" and "RC" if they were used."""

    left: int
    right: int
    score: float
    size: int
    details: Mapping[str, float]


@dataclass(frozen=True, eq=False, repr=False)
class Hierarchy:
    """A sequence of `Merge`s over the sub-clusters, in the order in which they were made.

    As in SciPy, sub-clusters are numbered from 0, and merge i makes cluster `n_leaves + i`.
    """

    children: Ints  # by merge: the two clusters
    scores: Floats  # by merge; -inf where the strategy did not choose it
    sizes: Ints  # by cluster: rows
    volumes: Floats  # by cluster: the sum of degrees in a given graph, and rows for points
    contacts: Ints  # by merge: two sub-clusters, one on each side, where the sides touch
    separations: Floats  # by merge: above 0 where the sides are clearly apart
    split_ranks: Floats  # by merge: a cut at k undoes the highest first
    ratings: Floats  # by level, after 0, 1, ... merges: the best is the answer with no k
    details: Mapping[str, Floats]  # by merge

    @property
    def n_leaves(self) -> int:
        return len(self.children) + 1

    def __len__(self) -> int:
        return len(self.children)

    def __getitem__(self, step: int) -> Merge:
        step = range(len(self))[step]
        left, right = self.children[step].tolist()
        details = {name: float(values[step]) for name, values in self.details.items()}
        size = int(self.sizes[self.n_leaves + step])
        return Merge(left, right, float(self.scores[step]), size, details)

    def __iter__(self) -> Iterator[Merge]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        return f"<Hierarchy: {len(self)} merges of {self.n_leaves} sub-clusters>"

    def linkage(self) -> Floats:
        """A SciPy linkage matrix over the sub-clusters.

        Scores need not fall from merge to merge, so a merge's height is its number, from 1.
        """
        heights, counts = np.arange(1.0, self.n_leaves), leaf_runs(self.children)[1]
        return np.column_stack((np.sort(self.children), heights, counts[self.n_leaves :]))


def leaf_runs(children: Ints) -> tuple[Ints, Ints]:
    """Lay the leaves in a line, so that each node is one run. Returns their starts and lengths."""
    pairs, n_leaves = children.tolist(), len(children) + 1
    widths = [1] * n_leaves
    for left, right in pairs:
        widths.append(widths[left] + widths[right])
    starts = [0] * len(widths)
    for step in reversed(range(len(pairs))):
        left, right = pairs[step]
        starts[left] = starts[n_leaves + step]
        starts[right] = starts[left] + widths[left]
    return np.array(starts), np.array(widths)


def joining_merges(children: Ints, firsts: Ints, seconds: Ints) -> Ints:
    """For each pair of different leaves, the merge that brings them together.

    With the leaves in a line, each merge closes one gap. It is the latest between the two.
    """
    places, n_merges = leaf_runs(children)[0], len(children)
    latest = np.zeros((n_merges.bit_length() + 1, n_merges + 1), np.int64)  # of 1, 2, 4... gaps
    latest[0, places[children[:, 1]] - 1] = np.arange(n_merges)
    for level in range(len(latest) - 1):
        latest[level + 1] = np.maximum(latest[level], np.roll(latest[level], -(2**level)))
    lefts, rights = np.sort((places[firsts], places[seconds]), axis=0)
    levels = np.frexp(np.maximum(rights - lefts, 1))[1] - 1
    return np.maximum(latest[levels, lefts], latest[levels, rights - 2**levels])


def leaf_places(children: Ints) -> Ints:
    return leaf_runs(children)[0][: len(children) + 1]
