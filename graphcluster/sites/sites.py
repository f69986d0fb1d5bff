"""The weighted graph that is clustered, and how it stands for the caller's rows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphcluster.graph.csr import Graph
from graphcluster.inputs.space import Space
from graphcluster.neighbors.search import Index, Neighbors
from graphcluster.support.arrays import Floats, Ints, Matrix

MANY_DIMENSIONS = 4  # above this, a neighbour graph behaves more like a network than a map

# Given some sites and a group for each, finds each one's nearest among those of other groups.
NearestOutside = Callable[[Ints, Ints], Neighbors]


@dataclass(frozen=True, eq=False)
class Sites:
    """A site is a node of a given graph, a distinct point, or a point standing for many nearby.

    Sites are in a canonical order, lexicographic for points, and ties always go to the first.
    """

    graph: Graph
    masses: Ints  # the number of rows at each site
    of_row: Ints  # each row's site

    # Set for points and distances, and None for a given graph:
    spacing: Floats | None = None  # log of the typical distance between rows around each site
    lengths: Floats | None = None  # the length of each edge of `graph`, in multiples of `unit`
    unit: float = 1.0
    dimension: float = 2.0  # intrinsic, not the number of columns
    nearest_outside: NearestOutside | None = None

    # Set for points only:
    points: Matrix | None = None  # embedded in `space`
    space: Space | None = None

    # Set for condensed points only:
    budget: int | None = None  # the number of sites asked for
    row_distances: Floats | None = None  # from each row to its site
    search_cell_size: int | None = None  # of the index that gave rows their sites; None is exact

    @property
    def is_spatial(self) -> bool:
        """Whether the graph joins nearest neighbours, so that it has a notion of density."""
        return self.spacing is not None

    @property
    def is_condensed(self) -> bool:
        return self.row_distances is not None

    @cached_property
    def smooth_spacing(self) -> Floats:
        """`spacing` averaged over neighbours, so that a chance gap is not taken for a valley."""
        assert self.spacing is not None
        return self.graph.local_mean(self.spacing)

    @cached_property
    def edge_spacing(self) -> Floats:
        """The smooth spacing at the sparser end of each edge."""
        spacing = self.smooth_spacing
        return np.maximum(spacing[self.graph.tails], spacing[self.graph.indices])

    @cached_property
    def search(self) -> Index:
        """Finds the sites that are nearest to embedded rows."""
        assert self.space is not None and self.points is not None
        return Index(self.points, self.space.manhattan, self.search_cell_size)
