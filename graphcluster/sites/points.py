"""Sites for points."""

from dataclasses import replace

import numpy as np

from graphcluster.inputs.ordering import distinct_rows
from graphcluster.inputs.space import Space
from graphcluster.neighbors.search import Neighbors, nearest_others
from graphcluster.sites.condense import condense_points, search_cell_size
from graphcluster.sites.sites import Sites
from graphcluster.sites.weights import choose_neighbors, sites_from_neighbors
from graphcluster.support import progress
from graphcluster.support.arrays import Floats, Ints, Matrix


def sites_from_points(
    rows: Matrix, space: Space, n_neighbors: int | None, budget: int | None
) -> Sites:
    """One site for each distinct row, or about `budget` sites if the rows are more."""
    if budget is None:
        points = space.embed(rows)
        firsts, of_row = distinct_rows(points)
        return link_points(points[firsts], space, n_neighbors, np.bincount(of_row), of_row)
    progress.stage("condensing")
    points, of_row, distances, known = condense_points(rows, space, budget)
    sites = link_points(points, space, n_neighbors, np.bincount(of_row), of_row, known)
    return as_condensed(sites, budget, distances)


def as_condensed(sites: Sites, budget: int, row_distances: Floats) -> Sites:
    assert sites.points is not None
    cell_size = search_cell_size(sites.points)
    return replace(sites, budget=budget, row_distances=row_distances, search_cell_size=cell_size)


def link_points(
    points: Matrix,
    space: Space,
    n_neighbors: int | None,
    masses: Ints,
    of_row: Ints,
    known: Neighbors | None = None,
) -> Sites:
    """Sites at `points`, which are embedded, distinct and in lexicographic order."""
    progress.stage("finding neighbours")
    k = max(1, min(n_neighbors or choose_neighbors(*points.shape), points.shape[0] - 1))
    if known is None or known.indices.shape[1] != k:
        known = nearest_others(points, k, space.manhattan)
    return with_points(sites_from_neighbors(known, masses, of_row), points, space)


def with_points(sites: Sites, points: Matrix, space: Space) -> Sites:
    return replace(sites, points=points, space=space, nearest_outside=_Outside(points, space))


def relink(sites: Sites, n_neighbors: int | None) -> Sites:
    """The same points under another neighbour count."""
    assert sites.space is not None
    linked = link_points(sites.points, sites.space, n_neighbors, sites.masses, sites.of_row)
    kept = "budget", "row_distances", "search_cell_size"
    return replace(linked, **{name: getattr(sites, name) for name in kept})


class _Outside:
    def __init__(self, points: Matrix, space: Space) -> None:
        self._points, self._manhattan = points, space.manhattan

    def __call__(self, sites: Ints, groups: Ints) -> Neighbors:
        return nearest_others(self._points[sites], 1, self._manhattan, groups)
