"""The record of every merge."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphcluster.graph.tree import leaf_runs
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
