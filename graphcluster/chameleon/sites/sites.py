"""The weighted graph that is clustered, and how it stands for the caller's rows.

Each type adds what one more kind of input knows, so a stage asks for the type that it needs.
"""

import sys
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from graphcluster.data.inputs.space import Space
from graphcluster.graph.csr import Graph
from graphcluster.graph.neighbors.search import Index, Neighbors, nearest_others
from graphcluster.support.arrays import Floats, Ints, Matrix, is_sparse

S = TypeVar("S", bound="Sites")


@dataclass(frozen=True, eq=False)
class Sites:
    """A site is a node of a given graph, a distinct point, or a point standing for many nearby.

    Sites are in a canonical order, lexicographic for points, and ties always go to the first.
    """

    graph: Graph
    masses: np.ndarray  # the number of rows at each site, which sample weights may make fractional
    of_row: Ints  # each row's site

    @cached_property
    def coordinates(self) -> Floats:
        """Dense and centred, in units of the distance between neighbours; no columns if unknown."""
        return np.empty((self.graph.n_nodes, 0))

    def over_rows(self, edge_values: Floats, twin_value: float) -> Graph:
        """The first of identical rows takes their site's edges, and the others hang on it."""
        first_rows = np.empty(self.graph.n_nodes, np.int64)
        first_rows[self.of_row[::-1]] = np.arange(len(self.of_row))[::-1]
        graph = self.graph.with_weights(edge_values)
        return with_copies(graph, first_rows, first_rows[self.of_row], twin_value)


@dataclass(frozen=True, eq=False)
class NeighborSites(Sites):
    """The graph joins nearest neighbours, so it has a notion of density."""

    spacing: Floats  # log of the typical distance between rows around each site
    dimension: float  # intrinsic, not the number of columns

    @property
    def planarity(self) -> float:
        """1 in the plane or on a line, and towards 0 as the dimensions grow."""
        return min(1, 2 / self.dimension)

    @cached_property
    def counts(self) -> Floats:
        """How many typical sites each counts for. A near-copy has next to no edge, and is none."""
        presence = (self.graph.degrees + (self.masses > 1)).clip(0, 1)
        return self.masses / np.median(self.masses) * presence

    @cached_property
    def smooth_spacing(self) -> Floats:
        """`spacing` averaged over neighbours, so that a chance gap is not taken for a valley."""
        return self.graph.local_mean(self.spacing)

    @cached_property
    def edge_spacing(self) -> Floats:
        """The smooth spacing at the sparser end of each edge."""
        spacing = self.smooth_spacing
        return np.maximum(spacing.take(self.graph.tails), spacing.take(self.graph.indices))


@dataclass(frozen=True, eq=False)
class MeasuredSites(NeighborSites):
    """The distances along the edges are known."""

    lengths: Floats  # of each edge of `graph`, in multiples of `unit`
    unit: float


@dataclass(frozen=True, eq=False)
class MatrixSites(MeasuredSites):
    """All distances are known, from a dense matrix over the rows."""

    matrix: np.ndarray

    def nearest_outside(self, sites: Ints, groups: Ints) -> Neighbors:
        """For each of `sites`, the nearest of them that is in another of the `groups`."""
        rows = np.unique(self.of_row, return_index=True)[1][sites]
        lengths = np.where(groups[:, None] == groups, np.inf, self.matrix[np.ix_(rows, rows)])
        return Neighbors(lengths.argmin(axis=1)[:, None], lengths.min(axis=1)[:, None])


@dataclass(frozen=True, eq=False)
class PointSites(MeasuredSites):
    """The sites have coordinates."""

    points: Matrix  # embedded in `space`
    space: Space
    n_neighbors: int | None  # as the caller gave it
    # If the links were found between jittered rows: those as sites, and the site that each is of.
    jittered: tuple["PointSites", Ints] | None

    @cached_property
    def coordinates(self) -> Floats:
        if is_sparse(self.points):
            return np.empty((self.graph.n_nodes, 0))
        return (self.points - self.centre) / self.unit

    @cached_property
    def centre(self) -> Floats:
        return np.median(self.points[:: 1 + int(np.sqrt(len(self.points))) // 2], axis=0)

    def nearest_outside(self, sites: Ints, groups: Ints) -> Neighbors:
        """For each of `sites`, the nearest of them that is in another of the `groups`."""
        return nearest_others(self.points[sites], 1, self.space.manhattan, groups)

    @cached_property
    def search(self) -> Index:
        """Finds the sites that are nearest to embedded rows."""
        return Index(self.points, self.space.manhattan)


@dataclass(frozen=True, eq=False)
class CondensedSites(PointSites):
    """The sites are a sample, and each stands for the rows that are nearest to it."""

    budget: int  # the number of sites asked for
    row_distances: Floats  # from each row to its site
    bucket_size: int | None  # of the index that gave rows their sites; None is exact

    @cached_property
    def search(self) -> Index:
        return Index(self.points, self.space.manhattan, self.bucket_size)


@dataclass(frozen=True, eq=False)
class LearntSites(PointSites):
    """The same sites, moved into a metric that was learnt."""

    skew: float  # of the points in their own columns; see `default.levels.skewness`


def extended(sites: Sites, kind: type[S], *more: Any) -> S:
    """The same sites as a richer `kind`, given the fields that it adds."""
    return kind(*(getattr(sites, field.name) for field in fields(sites)), *more)


def with_copies(graph: Graph, kept: Ints, original: Ints, copy_weights: Floats | float) -> Graph:
    """The graph's nodes move to the places in `kept`, and each other hangs on its `original`."""
    copies = np.flatnonzero(original != np.arange(len(original)))
    tails, heads, weights = graph.edges()
    ends = np.append(kept[tails], copies), np.append(kept[heads], original[copies])
    weights = np.append(weights, np.full(len(copies), copy_weights))
    return Graph.from_edges(len(original), *ends, weights)


def site_masses(of_row: Ints, weights: Floats | None) -> np.ndarray:
    masses = np.bincount(of_row, weights)
    are_whole = not (masses % 1).any() and masses.max() < sys.maxsize / len(masses)
    return masses.astype(np.int64) if are_whole else masses


def budget_of(sites: Sites) -> int | None:
    """The number of sites asked for, or None if every distinct row is a site."""
    return sites.budget if isinstance(sites, CondensedSites) else None
