"""The steps of `sites.condense`, in two passes over chunks that keep nothing for each row."""

from functools import partial
from typing import NamedTuple

import dask.array as da
import numpy as np

from graphcluster.chameleon.sites.condense import (
    EXTRA_SITES,
    cell_limits,
    distinct_points,
    extra_sites,
    nearest_sites,
    sampled_cells,
    site_index,
)
from graphcluster.chameleon.sites.points import as_condensed, link_points
from graphcluster.chameleon.sites.sites import PointSites
from graphcluster.data.inputs.ordering import distinct_rows
from graphcluster.data.inputs.source import PointSource, Source
from graphcluster.data.inputs.space import Space
from graphcluster.graph.neighbors.search import Index
from graphcluster.pipeline.distributed.chunks import fold
from graphcluster.pipeline.options import Options
from graphcluster.support import progress
from graphcluster.support.arrays import Floats, Ints
from graphcluster.support.hashing import row_hashes

_CANDIDATES_PER_SITE = 8
_HASHES = 2**64


class Survey(NamedTuple):
    """What a pass finds out about the cell of rows around each site."""

    masses: Ints
    n_unresolved: Ints  # the rows that are beyond the limit of their cell
    examples: tuple[np.ndarray, ...]  # a few of those from each cell, their cells and copies


def sites_from_chunks(
    source: Source, options: Options, space: Space, budget: int | None
) -> PointSites:
    """As `sites_from_points`, except that nothing says which site each row belongs to."""
    progress.stage("sampling")
    assert isinstance(source, PointSource)
    rows, no_rows = source.points, np.empty(0, np.int64)
    if budget is None:
        points = distinct_points(space.embed(sample_rows(rows, rows.shape[0])))
        masses = _survey(rows, space, Index(points, space.manhattan)).masses
        return link_points(points, space, options.n_neighbors, masses, no_rows)

    cells = sampled_cells(sample_rows(rows, _CANDIDATES_PER_SITE * budget), space, budget)
    progress.stage("condensing")
    points, known = cells.sites, cells.neighbors
    survey = _survey(rows, space, site_index(points, space), cell_limits(cells))
    masses = survey.masses
    if survey.n_unresolved.any():
        (points, masses), known = _with_extra_sites(points, survey, space, budget), None
        if options.min_size > 1:  # a floor on sizes needs them exact
            masses = _survey(rows, space, site_index(points, space)).masses
    sites = link_points(points, space, options.n_neighbors, masses, no_rows, known)
    return as_condensed(sites, budget, np.empty(0))


def _with_extra_sites(
    points: Floats, survey: Survey, space: Space, budget: int
) -> tuple[Floats, Ints]:
    """All sites and their masses. A cell's unresolved rows go where its examples go."""
    rows, cells, copies = survey.examples
    points = np.concatenate((points, extra_sites(rows, cells, space, budget)))
    firsts, new_number = distinct_rows(points)
    points, masses = points[firsts], np.zeros(len(firsts), np.int64)
    masses[new_number[: len(survey.masses)]] = survey.masses - survey.n_unresolved

    weights = copies * (survey.n_unresolved[cells] / np.bincount(cells, copies)[cells])
    shares = np.diff((np.cumsum(weights) + 0.5).astype(np.int64), prepend=0)  # loses no row
    np.add.at(masses, nearest_sites(rows, space, site_index(points, space))[0], shares)
    return points, masses


def _survey(rows: da.Array, space: Space, index: Index, limits: Floats | None = None) -> Survey:
    limits = np.full(len(index.points), np.inf) if limits is None else limits
    survey = fold(rows, partial(_survey_chunk, space, index, limits), _join)
    if survey.masses.sum() != rows.shape[0] or not survey.masses.all():
        raise ValueError(
            "the rows changed between two passes over them: seed any random step, or persist them"
        )
    return survey


def _survey_chunk(space: Space, index: Index, limits: Floats, rows: np.ndarray) -> Survey:
    cells, distances = nearest_sites(rows, space, index)
    beyond = np.flatnonzero(distances > limits[cells])
    count = partial(np.bincount, minlength=len(limits))
    examples = _few_of_each_cell(rows[beyond], cells[beyond], np.ones(len(beyond), np.int64))
    return Survey(count(cells), count(cells[beyond]), examples)


def _join(surveys: list[Survey]) -> Survey:
    masses, n_unresolved, examples = zip(*surveys, strict=True)
    joined = map(np.concatenate, zip(*examples, strict=True))
    return Survey(np.sum(masses, axis=0), np.sum(n_unresolved, axis=0), _few_of_each_cell(*joined))


def _few_of_each_cell(rows: np.ndarray, cells: Ints, copies: Ints) -> tuple[np.ndarray, ...]:
    """The distinct rows with the lowest hashes, so that chunks agree on which to keep."""
    _, firsts, same = np.unique(row_hashes(rows), return_index=True, return_inverse=True)
    order = np.argsort(cells[firsts], kind="stable")
    sorted_cells = cells[firsts[order]]
    kept = order[np.arange(len(order)) - np.searchsorted(sorted_cells, sorted_cells) < EXTRA_SITES]
    totals = np.bincount(same, copies).astype(np.int64)
    return rows[firsts[kept]], cells[firsts[kept]], totals[kept]


def sample_rows(rows: da.Array, count: int) -> np.ndarray:
    """About `count` distinct rows, or all of them if they are fewer.

    They are those with the lowest hashes, so neither the order nor the chunks matter.
    """
    share = count / rows.shape[0]
    while True:
        highest = np.uint64(min(int(share * _HASHES), _HASHES - 1))
        sample = fold(rows, partial(_hashed_up_to, highest), _distinct)
        if share >= 1 or len(sample) >= count / 2:
            return sample
        share *= count / (len(sample) + 1)  # most rows are copies of others


def _hashed_up_to(highest: np.uint64, rows: np.ndarray) -> np.ndarray:
    return _distinct([rows[row_hashes(rows) <= highest]])


def _distinct(samples: list[np.ndarray]) -> np.ndarray:
    rows = np.concatenate(samples)
    return rows[np.unique(row_hashes(rows), return_index=True)[1]]
