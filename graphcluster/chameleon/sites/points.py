"""Sites for points.

Steps between rounded values, and rows that are near-copies, would fill a list of neighbours with
rows that say nothing about its surroundings. The last functions here undo both.
"""

from dataclasses import replace

import numpy as np

from graphcluster.chameleon.sites.condense import bucket_size, condense_points, nearest_sites
from graphcluster.chameleon.sites.sites import (
    CondensedSites,
    MeasuredSites,
    PointSites,
    extended,
    site_masses,
    with_copies,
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
from graphcluster.support.arrays import Floats, Ints, Matrix, is_sparse, without_rounding_noise

_FEWEST_POINTS = 2000  # with fewer distinct rows, identical ones are jittered as several points
_COPY_RATIO = 16  # near-copies are this many times closer together than neighbours usually are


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
        return _with_weightless_rows(sites, rows, np.flatnonzero(weights == 0))
    if budget is None:
        points = space.embed(rows)
        firsts, of_row = distinct_rows(points)
        return link_points(points[firsts], space, n_neighbors, site_masses(of_row, weights), of_row)
    progress.stage("condensing")
    points, of_row, distances, index, known = condense_points(rows, space, budget)
    sites = link_points(points, space, n_neighbors, site_masses(of_row, weights), of_row, known)
    sites = as_condensed(sites, budget, distances)
    vars(sites)["search"] = index  # so that it is not built again
    return sites


def _with_weightless_rows(sites: PointSites, rows: Matrix, weightless: Ints) -> PointSites:
    """They shape nothing, and belong to their nearest sites."""
    nearest, distances = nearest_sites(rows[weightless], sites.space, sites.search)
    places = weightless - np.arange(len(weightless))  # among the other rows
    sites = replace(sites, of_row=np.insert(sites.of_row, places, nearest))
    if isinstance(sites, CondensedSites):
        return replace(sites, row_distances=np.insert(sites.row_distances, places, distances))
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
    """Near-copies are left out of the search for neighbours, and hang on their originals."""
    original = originals(points, near, space.manhattan)
    is_original = original == np.arange(len(original))
    kept, copies = np.flatnonzero(is_original), np.flatnonzero(~is_original)
    if not CLOSEST < len(kept) < len(original):
        return sites_from_neighbors(near, masses, of_row, points.shape[1])
    near = _nearest(points[kept], space)
    linked = sites_from_neighbors(near, masses[kept], of_row, points.shape[1])
    graph = with_copies(linked.graph, kept, original, 2 * THREAD)
    gaps = np.maximum(_distances(points, copies, original[copies], space) / linked.unit, 1e-150)
    lengths = with_copies(linked.graph.with_weights(linked.lengths), kept, original, gaps).weights
    spacing = linked.spacing[np.searchsorted(kept, original)]
    return replace(linked, graph=graph, masses=masses, spacing=spacing, lengths=lengths)


def _nearest(
    points: Matrix, space: Space, count: int | None = None, known: Neighbors | None = None
) -> Neighbors:
    count = max(1, min(count or choose_neighbors(*points.shape), points.shape[0] - 1))
    if known is not None and known.indices.shape[1] == count:
        return known
    return nearest_others(points, count, space.manhattan)


def _distances(points: Matrix, tails: Ints, heads: np.ndarray, space: Space) -> Floats:
    power = 1 if space.manhattan else 2
    return np.ravel((abs(points[tails] - points[heads]) ** power).sum(axis=1)) ** (1 / power)


def rounding_steps(points: Matrix, masses: np.ndarray, neighbors: Neighbors) -> Floats:
    """The step between each column's values, if it is wide enough to part neighbours; else 0.

    A column of few values is a flag or a code, whose gaps are meant if they are very wide.
    """
    steps, reach = np.zeros(points.shape[1]), np.median(neighbors.distances[:, :CLOSEST])
    reach *= 1 + 1e-6  # on a lattice, rounding must not decide a tie
    if is_sparse(points):
        return steps
    # A small sample rules out most columns.
    close = np.diff(np.sort(points[:: 1 + int(np.sqrt(len(points))) // 2].T))
    for column in np.flatnonzero(~((close > 0) & (close <= reach / 2)).any(axis=1)):
        gaps = np.diff(np.unique(points[:, column]))
        step, repeats = gaps.min() if len(gaps) else 0, 2 * len(gaps) < masses.sum()
        is_meant = len(gaps) < CLOSEST and step > 2 * reach
        steps[column] = step * (step > reach / 2 and repeats and not is_meant)
    return steps


def jitter(
    points: Floats, masses: np.ndarray, blur: Floats | None, steps: Floats | float = 0
) -> tuple[Floats, Floats, Ints]:
    """Move rows at random, by a table's `blur` and within the rounding `steps`.

    A gap that a single cell accounts for then closes; one on which several columns agree stays.
    Returns the moved points, their masses, and the site that each came from.
    """
    spare = max(0, _FEWEST_POINTS - len(masses)) / masses.sum()
    copies = np.minimum(1 + masses * spare, np.maximum(masses, 1)).astype(np.int64)
    owners, rng = np.repeat(np.arange(len(points)), copies), np.random.default_rng(0)
    moved = points[owners]
    if blur is not None:
        moved += np.einsum("ij,jk->ik", rng.normal(size=(len(owners), len(blur))), blur)
    moved += steps * rng.uniform(-1, 1, moved.shape) / 2
    return moved, (masses / copies)[owners], owners


def originals(points: Matrix, neighbors: Neighbors, manhattan: bool) -> Ints:
    """For each point, the first of its near-copies, which may be itself.

    Near-copies are a clump that is tiny beside the usual distance between neighbours, and lies
    among other points. A tight group with space around it is a cluster, and is left alone.
    """
    (n_points, k), everyone = neighbors.indices.shape, np.arange(points.shape[0])
    if k < CLOSEST:
        return everyone
    usual = float(np.quantile(neighbors.distances[:, CLOSEST - 1], 0.8))
    # If all rows have many copies, only a thin sample shows the distances between originals.
    sample = points[:: max(1, min(int(np.sqrt(n_points)), n_points // (2 * _COPY_RATIO)))]
    coarse = float(np.median(nearest_others(sample, 1, manhattan).distances))
    all_are_copied = usual * _COPY_RATIO**2 < coarse
    radius = (np.sqrt(usual * coarse) * CLOSEST if all_are_copied else usual) / _COPY_RATIO
    is_close = neighbors.distances < radius
    if 2 * is_close[:, 0].sum() < n_points and not is_close[:, CLOSEST - 2].any():
        return everyone  # a few close pairs come by chance, and do no harm

    tails, heads = np.repeat(everyone, k), neighbors.indices.ravel()
    lengths = without_rounding_noise(neighbors.distances.ravel() / radius)
    inside = lengths < 1
    clumps = Graph.from_edges(n_points, tails[inside], heads[inside], lengths[inside]).components()
    firsts, sizes = np.unique(clumps, return_index=True)[1], np.bincount(clumps)
    if len(firsts) <= CLOSEST:
        return everyone
    # The lists of a large clump hold only its own members, so look around it afresh.
    around = nearest_others(points[firsts], 1, manhattan, only=sizes > 1)
    gaps, nearest = around.distances[:, 0] / radius, around.indices[:, 0]
    spans = np.zeros(len(firsts))
    np.maximum.at(spans, clumps[tails[inside]], lengths[inside])
    reaches = np.where(sizes > CLOSEST, 0, neighbors.distances[firsts, CLOSEST - 1])
    reaches = np.maximum(reaches[nearest], usual) / radius
    is_no_group = all_are_copied | (gaps < CLOSEST * reaches) | (sizes <= CLOSEST)
    are_copies = (gaps > CLOSEST * spans) & is_no_group
    return np.where(are_copies[clumps], firsts[clumps], everyone)
