"""The steps of `condense.points`, as passes over chunks that keep nothing for each row."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import dask.array as da
import numpy as np

from graphcluster import progress
from graphcluster.arrays import Floats, Ints
from graphcluster.condense import points
from graphcluster.distributed.chunks import fold
from graphcluster.distributed.sampling import row_hashes, sample_rows
from graphcluster.inputs.source import Source
from graphcluster.inputs.space import Space
from graphcluster.neighbors.search import Index
from graphcluster.options import Options
from graphcluster.sites.points import link_points
from graphcluster.sites.sites import Sites

_CANDIDATES_PER_SITE = 8


class Survey(NamedTuple):
    """What a pass finds out about the cell of rows around each site."""

    masses: Ints
    distance_sums: Floats
    unresolved: np.ndarray  # a few of each cell's rows that are beyond its limit
    cells: Ints  # of those rows


def sites_from_chunks(space: Space, source: Source, options: Options, budget: int | None) -> Sites:
    """As `sites_from_points`, except that nothing says which site each row belongs to."""
    positions, masses = _condense(source.data, space, budget)
    sites = link_points(positions, space, options.n_neighbors, masses, np.empty(0, np.int64))
    return replace(sites, budget=budget, row_distances=None if budget is None else np.empty(0))


def _condense(rows: da.Array, space: Space, budget: int | None) -> tuple[Floats, Ints]:
    """Sites in lexicographic order, and their masses. With no `budget`, every distinct row."""
    progress.stage("sampling")
    if budget is None:
        sites = points.distinct_points(space.embed(sample_rows(rows, rows.shape[0])))
        return sites, _survey(rows, space, sites).masses
    sites = points.sample_sites(sample_rows(rows, _CANDIDATES_PER_SITE * budget), space, budget)

    progress.stage("condensing")
    farthest, island = points.cell_bounds(points.site_neighbors(sites, space))
    survey = _survey(rows, space, sites, farthest)
    limits = points.cell_limits(farthest, island, survey.masses, survey.distance_sums)
    if survey.distance_sums[limits < farthest].any():  # islands have turned up
        survey = _survey(rows, space, sites, limits)
    if len(survey.cells):
        extra = points.extra_sites(survey.unresolved, survey.cells, space, budget)
        sites = points.distinct_points(np.concatenate((sites, extra)))
        survey = _survey(rows, space, sites)
    return sites, survey.masses


def _survey(rows: da.Array, space: Space, sites: Floats, limits: Floats | None = None) -> Survey:
    limits = np.full(len(sites), np.inf) if limits is None else limits
    survey = fold(rows, partial(_survey_chunk, space, Index(sites, space.manhattan), limits), _join)
    if survey.masses.sum() != rows.shape[0] or not survey.masses.all():
        raise ValueError(
            "the rows changed between two passes over them: seed any random step, or persist them"
        )
    return survey


def _survey_chunk(space: Space, index: Index, limits: Floats, rows: np.ndarray) -> Survey:
    cells, distances = points.nearest_sites(rows, space, index)
    beyond = distances > limits[cells]
    masses, sums = points.cell_totals(cells, distances, len(limits))
    return Survey(masses, sums, *_few_of_each_cell(rows[beyond], cells[beyond]))


def _join(surveys: list[Survey]) -> Survey:
    masses, sums, rows, cells = zip(*surveys, strict=True)
    unresolved = _few_of_each_cell(np.concatenate(rows), np.concatenate(cells))
    return Survey(np.sum(masses, axis=0), np.sum(sums, axis=0), *unresolved)


def _few_of_each_cell(rows: np.ndarray, cells: Ints) -> tuple[np.ndarray, Ints]:
    """The distinct rows with the lowest hashes, so that chunks agree on which to keep."""
    order = np.unique(row_hashes(rows), return_index=True)[1]
    order = order[np.argsort(cells[order], kind="stable")]
    places = np.arange(len(order)) - np.searchsorted(cells[order], cells[order])
    kept = order[places < points.EXTRA_SITES]
    return rows[kept], cells[kept]
