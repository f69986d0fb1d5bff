"""Sites for points."""

from dataclasses import replace

import numpy as np

from graphcluster.chameleon.sites.artefacts import jitter, originals, rounding_steps
from graphcluster.chameleon.sites.condense import bucket_size, condense_points
from graphcluster.chameleon.sites.sites import (
    CondensedSites,
    MeasuredSites,
    PointSites,
    extended,
    site_masses,
)
from graphcluster.chameleon.sites.weights import (
    CLOSEST,
    THREAD,
    choose_neighbors,
    sites_from_neighbors,
)
from graphcluster.data.inputs.ordering import distinct_rows
from graphcluster.data.inputs.space import Space
from graphcluster.graph.csr import Graph
from graphcluster.graph.neighbors.search import Neighbors, nearest_others
from graphcluster.support import progress
from graphcluster.support.arrays import Floats, Ints, Mask, Matrix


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
    progress.stage("finding neighbours")
    if n_neighbors is not None or (points.shape[0] <= CLOSEST and space.blur is None):
        near = _nearest(points, space, n_neighbors, known)
        linked = sites_from_neighbors(near, masses, of_row, points.shape[1])
        return extended(linked, PointSites, points, space, n_neighbors, None)
    moved, shares, owners = points, masses, None
    if space.blur is not None and len(points) > 1:
        (moved, shares, owners), known = jitter(points, masses, space.blur), None
    near = _nearest(moved, space, known=known)
    if len(masses) > CLOSEST and (steps := rounding_steps(moved, shares, near)).any():
        moved, shares, owners = jitter(points, masses, space.blur, steps)
        near = _nearest(moved, space)
    linked = _link_originals(moved, space, near, shares, of_row)
    linked = extended(linked, PointSites, moved, space, None, None)
    if owners is None:
        return linked
    graph = Graph.from_edges(len(points), *linked.graph.contract(owners).edges())
    spacing = np.bincount(owners, linked.spacing) / np.bincount(owners)
    lengths = _distances(points, graph.tails, graph.indices, space) / linked.unit
    measures = spacing, linked.dimension, lengths, linked.unit
    return PointSites(graph, masses, of_row, *measures, points, space, None, (linked, owners))


def _link_originals(
    points: Matrix, space: Space, near: Neighbors, masses: np.ndarray, of_row: Ints
) -> MeasuredSites:
    """Near-copies are left out of the search for neighbours."""
    original = originals(points, near, space.manhattan)
    kept = np.flatnonzero(original == np.arange(len(original)))
    if not CLOSEST < len(kept) < len(original):
        return sites_from_neighbors(near, masses, of_row, points.shape[1])
    near = _nearest(points[kept], space)
    linked = sites_from_neighbors(near, masses[kept], of_row, points.shape[1])
    return replace(_with_copies(linked, kept, original, points, space), masses=masses)


def _nearest(
    points: Matrix, space: Space, count: int | None = None, known: Neighbors | None = None
) -> Neighbors:
    count = max(1, min(count or choose_neighbors(*points.shape), points.shape[0] - 1))
    if known is not None and known.indices.shape[1] == count:
        return known
    return nearest_others(points, count, space.manhattan)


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
        graph=with_copies(sites.graph.weights, np.full(len(copies), 2 * THREAD)),
        lengths=with_copies(sites.lengths, np.maximum(lengths, 1e-150)).weights,
        spacing=sites.spacing[np.searchsorted(kept, original)],
    )


def _distances(points: Matrix, tails: Ints, heads: Ints, space: Space) -> Floats:
    power = 1 if space.manhattan else 2
    return np.ravel((abs(points[tails] - points[heads]) ** power).sum(axis=1)) ** (1 / power)
