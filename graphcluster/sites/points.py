"""Sites for points."""

from dataclasses import replace

import numpy as np

from graphcluster.graph.csr import Graph
from graphcluster.inputs.ordering import distinct_rows
from graphcluster.inputs.space import Space
from graphcluster.neighbors.search import Neighbors, nearest_others
from graphcluster.sites.artefacts import originals, rounding_steps
from graphcluster.sites.blurring import spread_points
from graphcluster.sites.condense import bucket_size, condense_points
from graphcluster.sites.sites import (
    CondensedSites,
    MeasuredSites,
    PointSites,
    extended,
    site_masses,
)
from graphcluster.sites.weights import CLOSEST, choose_neighbors, sites_from_neighbors
from graphcluster.support import progress
from graphcluster.support.arrays import Floats, Ints, Mask, Matrix, is_sparse

_COPY_WEIGHT = 0.01  # enough for a copy to follow its original, and too little to count


def sites_from_points(
    rows: Matrix,
    space: Space,
    n_neighbors: int | None,
    budget: int | None,
    weights: Floats | None = None,
) -> PointSites:
    """One site for each distinct row, or about `budget` sites if the rows are more."""
    if weights is not None and not weights.all():
        kept = np.flatnonzero(weights)
        sites = sites_from_points(rows[kept], space, n_neighbors, budget, weights[kept])
        return _with_weightless_rows(sites, rows, weights == 0)
    if budget is None:
        points = space.embed(rows)
        firsts, of_row = distinct_rows(points)
        return link_points(points[firsts], space, n_neighbors, site_masses(of_row, weights), of_row)
    progress.stage("condensing")
    points, of_row, distances, known = condense_points(rows, space, budget)
    sites = link_points(points, space, n_neighbors, site_masses(of_row, weights), of_row, known)
    return as_condensed(sites, budget, distances)


def _with_weightless_rows(sites: PointSites, rows: Matrix, is_weightless: Mask) -> PointSites:
    """They shape nothing, and belong to their nearest sites."""
    found = sites.search.nearest(sites.space.embed(rows[np.flatnonzero(is_weightless)]), 1)

    def merged(others: np.ndarray, own: np.ndarray) -> np.ndarray:
        values = np.empty(len(is_weightless), others.dtype)
        values[~is_weightless], values[is_weightless] = others, own[:, 0]
        return values

    sites = replace(sites, of_row=merged(sites.of_row, found.indices))
    if isinstance(sites, CondensedSites):
        return replace(sites, row_distances=merged(sites.row_distances, found.distances))
    return sites


def as_condensed(sites: PointSites, budget: int, row_distances: Floats) -> CondensedSites:
    return extended(sites, CondensedSites, budget, row_distances, bucket_size(sites.points))


def relink(sites: PointSites, n_neighbors: int | None) -> PointSites:
    """The same points under another neighbour count."""
    linked = link_points(sites.points, sites.space, n_neighbors, sites.masses, sites.of_row)
    return replace(sites, **vars(linked))


def link_points(
    points: Matrix,
    space: Space,
    n_neighbors: int | None,
    masses: np.ndarray,
    of_row: Ints,
    known: Neighbors | None = None,
) -> PointSites:
    """Sites at `points`, which are embedded, distinct and in lexicographic order.

    Unless the caller gives `n_neighbors`, the links see through near-copies, rounding and the
    steps between a table's categories.
    """
    if space.blur is not None and n_neighbors is None and len(points) > 1:
        spread, owners = link_spread(points, space, masses)
        graph = Graph.from_edges(len(points), *spread.graph.contract(owners).edges())
        spacing = np.bincount(owners, spread.spacing) / np.bincount(owners)
        lengths = _distances(points, graph.tails, graph.indices, space) / spread.unit
        measures = spacing, spread.dimension, lengths, spread.unit
        return PointSites(graph, masses, of_row, *measures, points, space)
    progress.stage("finding neighbours")
    near = _nearest(points, space, n_neighbors, known)
    if n_neighbors is not None or points.shape[0] <= CLOSEST:
        return extended(
            sites_from_neighbors(near, masses, of_row, points.shape[1]), PointSites, points, space
        )
    original = originals(points, near, space.manhattan)
    kept = np.flatnonzero(original == np.arange(len(original)))
    if CLOSEST < len(kept) < len(original):
        near = _without_copies(near, points, kept, space)
        linked = _link_unrounded(points[kept], space, near, masses[kept], of_row)
        linked = replace(_with_copies(linked, kept, original, points, space), masses=masses)
    else:
        linked = _link_unrounded(points, space, near, masses, of_row)
    return extended(linked, PointSites, points, space)


def link_spread(points: Floats, space: Space, masses: np.ndarray) -> tuple[PointSites, Ints]:
    """Sites for a table's rows once they are spread over its steps, and the point of each."""
    assert space.blur is not None
    spread, no_rows = spread_points(points, masses, space.blur), np.empty(0, np.int64)
    sharp = replace(space, blur=None)
    return link_points(spread.points, sharp, None, spread.masses, no_rows), spread.owners


def _nearest(
    points: Matrix, space: Space, count: int | None = None, known: Neighbors | None = None
) -> Neighbors:
    count = max(1, min(count or choose_neighbors(*points.shape), points.shape[0] - 1))
    if known is not None and known.indices.shape[1] == count:
        return known
    return nearest_others(points, count, space.manhattan)


def _without_copies(near: Neighbors, points: Matrix, kept: Ints, space: Space) -> Neighbors:
    """The neighbours among the `kept` points. Only lists that held a copy are searched again."""
    count = choose_neighbors(len(kept), points.shape[1])
    places = np.full(points.shape[0], -1)
    places[kept] = np.arange(len(kept))
    indices, distances = places[near.indices[kept, :count]], near.distances[kept, :count]
    is_stale = indices.min(axis=1) < 0
    fresh = nearest_others(points[kept], count, space.manhattan, only=is_stale)
    indices[is_stale], distances[is_stale] = fresh.indices[is_stale], fresh.distances[is_stale]
    return Neighbors(indices, distances)


def _link_unrounded(
    points: Matrix, space: Space, near: Neighbors, masses: np.ndarray, of_row: Ints
) -> MeasuredSites:
    """Where a step is too wide for neighbours to cross, spread the values over it first."""
    if is_sparse(points):
        return sites_from_neighbors(near, masses, of_row, points.shape[1])
    if points.shape[1] == 1 and rounding_steps(points, 0).any():
        # A histogram: it has no chance gaps to bridge, and wider links would blur its valleys.
        count = max(CLOSEST, round(choose_neighbors(masses.sum()) / masses.mean()))
        return sites_from_neighbors(_nearest(points, space, count), masses, of_row, points.shape[1])
    steps = rounding_steps(points, float(np.median(near.distances.mean(axis=1))))
    if not steps.any():
        return sites_from_neighbors(near, masses, of_row, points.shape[1])
    spread = points + steps * np.random.default_rng(0).random(points.shape)
    sites = sites_from_neighbors(_nearest(spread, space), masses, of_row, points.shape[1])
    lengths = _distances(points, sites.graph.tails, sites.graph.indices, space)
    return replace(sites, lengths=lengths / sites.unit)


def _with_copies(
    sites: MeasuredSites, kept: Ints, original: Ints, points: Matrix, space: Space
) -> MeasuredSites:
    """Hang each near-copy on its original. `sites` are those of the originals, at `kept`."""
    copies = np.flatnonzero(original != np.arange(len(original)))

    def with_copies(values: Floats, copy_values: Floats) -> Graph:
        tails, heads, values = sites.graph.with_weights(values).edges()
        ends = np.append(kept[tails], copies), np.append(kept[heads], original[copies])
        return Graph.from_edges(len(original), *ends, np.append(values, copy_values))

    lengths = _distances(points, copies, original[copies], space) / sites.unit
    return replace(
        sites,
        graph=with_copies(sites.graph.weights, np.full(len(copies), _COPY_WEIGHT)),
        lengths=with_copies(sites.lengths, np.maximum(lengths, 1e-150)).weights,
        spacing=sites.spacing[np.searchsorted(kept, original)],
    )


def _distances(points: Matrix, tails: Ints, heads: Ints, space: Space) -> Floats:
    power = 1 if space.manhattan else 2
    return np.ravel((abs(points[tails] - points[heads]) ** power).sum(axis=1)) ** (1 / power)
