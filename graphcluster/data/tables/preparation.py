"""A table that is being clustered, and the map from its cells to points."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from graphcluster.data.tables.columns import LATITUDE, Column, are_places, used
from graphcluster.data.tables.factors import LEVEL_LENGTH, combine, fit_factors, main_axes
from graphcluster.data.tables.relations import column_weights
from graphcluster.data.tables.sample import Sample, Tally
from graphcluster.data.tables.scales import Donors, Scales, discrete_and_grouped, fit_scales
from graphcluster.support.arrays import Floats, Ints, block_rows
from graphcluster.support.hashing import row_hashes
from graphcluster.support.runtime import map_blocks, single_threaded_blas

_MOST_CATEGORIES = 1000
_MOST_LEVELS, _MOST_TERMS = 100, 2000  # of one category, and of all
_FEW_DIMENSIONS = 32  # in more, nearest neighbours span the gaps between discrete values anyway


@dataclass(frozen=True, eq=False)
class Preparation:
    """A point is the weighted `measured` columns and then the factors, perhaps folded together."""

    scales: Scales
    donors: Donors
    weights: Floats  # of each column; at most 1, unless the caller gave more
    measured: Ints  # the columns that are coordinates themselves
    n_levels: Ints  # of each category, the commonest that count; 0 for other columns
    loadings: Floats  # what each term adds to the factors
    fold: Floats | None = None
    blur: Floats | None = None  # maps unit noise to jitter that closes gaps between discrete values

    def project(self, values: Floats) -> Floats:
        """The points of cells that have been scaled and filled."""
        points = values.take(self.measured, axis=1) * self.weights[self.measured]
        if self.loadings.size:
            points = np.hstack((points, combine(values, self.n_levels, self.loadings)))
        if self.fold is not None:
            points = combine(points, np.zeros(len(self.fold), np.int64), self.fold)
        return points if points.size else np.zeros((len(values), 1))

    @property
    def n_dimensions(self) -> int:
        return max(1, len(self.plain_weights)) if self.fold is None else self.fold.shape[1]

    @property
    def plain_weights(self) -> Floats:
        """Of each coordinate of a plain preparation."""
        return np.append(self.weights[self.measured], self.loadings.sum(axis=0))


@dataclass(frozen=True, eq=False)
class CodedTable:
    columns: list[Column]  # all of them, in the table's order
    cells: np.ndarray  # of the used columns; for Dask data, of a sample of the rows
    counts: Floats | None = None  # the rows that each row of `cells` stands for
    preparation: Preparation | None = None
    most_clusters: int | None = None  # if the weights make some different rows the same
    is_weighted: bool = False

    @property
    def used(self) -> list[Column]:
        return used(self.columns)

    def points(self, cells: np.ndarray) -> np.ndarray:
        """These are the cells themselves if nothing has to be done."""
        assert (preparation := self.preparation) is not None
        scales, weights = preparation.scales, preparation.weights
        shifts = scales.origins, scales.knees, scales.centres, scales.spreads - weights
        keeps_columns = np.array_equal(preparation.measured, np.arange(len(weights)))
        if keeps_columns and not np.any(shifts) and not np.isnan(cells.min(initial=0)):
            return cells
        points, columns = np.empty((len(cells), preparation.n_dimensions)), self.used

        def prepare(span: slice) -> None:
            values = scales.apply(cells[span], columns)
            preparation.donors.fill(values, preparation.n_levels > 0)
            points[span] = preparation.project(values)

        map_blocks(prepare, len(cells), block_rows(cells))
        return points

    def plain(self, metric: str, in_degrees: bool = False) -> Self:
        """Prepared with the numbers as they are. Places `in_degrees` are turned into radians."""
        with single_threaded_blas:
            preparation = _plain(Sample(self.cells, self.counts, self.used), metric, in_degrees)
        return replace(self, preparation=preparation, is_weighted=False)

    def weighted(self) -> Self:
        """Prepared so that each column counts for as much as it says about groups."""
        with single_threaded_blas:  # or the result would depend on the number of threads
            sample = Sample(self.cells, self.counts, self.used)
            table = replace(self, preparation=_weighted(sample), is_weighted=True)
        n_distinct = len(np.unique(row_hashes(table.points(sample.cells))))
        return replace(table, most_clusters=n_distinct if n_distinct < len(sample.cells) else None)

    def needs_every_column(self, n_clusters: int | None) -> bool:
        """Whether so many clusters can only be had from columns that say nothing."""
        return self.most_clusters is not None and (n_clusters or 0) > self.most_clusters


def _plain(sample: Sample, metric: str = "euclidean", in_degrees: bool = False) -> Preparation:
    """Numbers as they are, and a coordinate for each level of a category."""
    columns, is_category = sample.columns, sample.is_category
    n_levels, weights = _count_levels(sample, 0), np.array([c.given_weight for c in columns])
    if metric == "haversine" and (weights != 1).any():
        raise ValueError("latitude and longitude alone are places on the globe: drop their weights")
    measured, scales = np.flatnonzero(~is_category), Scales.none(len(columns))
    if metric == "haversine" and are_places(columns) and columns[0].kind != LATITUDE:
        measured = measured[::-1].copy()
    if in_degrees:
        scales.spreads[:] = 180 / np.pi
    loadings = _own_axes(weights * is_category, n_levels)
    donors = Donors.of(scales.apply(sample.cells, columns), weights, is_category, is_category)
    return Preparation(scales, donors, weights, measured, n_levels, loadings)


def _weighted(sample: Sample) -> Preparation:
    n_levels, is_category = _count_levels(sample, least_rows=2), sample.is_category
    is_discrete, groups = discrete_and_grouped(sample)
    filled = sample.counts @ ~np.isnan(sample.cells) / sample.counts.sum()
    varies = (sample.n_values > 1) | is_category & np.isnan(sample.cells).any(axis=0)
    in_one_unit = len(groups) == 1 and len(groups[0]) == varies.sum()
    if in_one_unit and not are_places([sample.columns[position] for position in groups[0]]):
        return _plain(sample)  # they are coordinates already

    weights, variables = column_weights(sample, n_levels, is_discrete)
    weights *= np.where(is_category, 1, np.sqrt(filled))
    for group in groups:
        weights[group] = weights[group].max()
    # What the caller adds counts in full, however little the column says by itself.
    given = np.array([column.given_weight for column in sample.columns])
    added = np.maximum(given - 1, 0) * varies
    weights = np.maximum((weights / (weights.max() or 1)).round(6) * given, added)
    is_discrete = is_discrete & (is_category | (sample.n_values <= 2) | (added == 0))

    scales, measured = fit_scales(sample, groups), np.flatnonzero(~is_discrete & (weights > 0))
    values = scales.apply(sample.cells, sample.columns)
    donors, steps = Donors.of(values, weights, is_category, is_discrete), np.zeros(len(weights))
    if is_narrow := len(measured) <= _FEW_DIMENSIONS:
        for position in measured[2 * sample.n_values[measured] <= len(values)]:  # values repeat
            steps[position] = _step(values[:, position], sample.counts) * weights[position] / 2
    axes = _own_axes(added * is_discrete * np.where(is_category, LEVEL_LENGTH, 1), n_levels)
    found = Preparation(scales, donors, weights, measured, n_levels, axes)
    if not (is_discrete & (weights > 0)).any():
        steps *= scales.knees != 0  # even steps are found later, as in any array
        return replace(found, blur=np.diag(steps[measured])) if steps.any() else found

    donors.fill(values, is_category)
    loadings, blur = fit_factors(sample, values, n_levels, is_discrete, weights, variables)
    points = replace(found, loadings=loadings).project(values)
    found = replace(found, loadings=np.hstack((loadings, axes)))
    if not is_narrow:
        return found
    # An axis for the discrete columns alone would part the rows into parallel sheets.
    fold = main_axes(points, sample.counts, max(len(measured), len(blur)))
    blur = np.vstack((steps[measured, None] * fold[: len(measured)], blur @ fold[len(measured) :]))
    # The axes that the caller asked for are neither folded nor blurred.
    (height, width), n_own = fold.shape, axes.shape[1]
    fold = np.pad(fold, (0, n_own))
    fold[height:, width:] = np.eye(n_own)
    return replace(found, fold=fold, blur=np.pad(blur, ((0, 0), (0, n_own))))


def _own_axes(lengths: Floats, n_levels: Ints) -> Floats:
    """Loadings that give a coordinate to each term of the columns that have a length."""
    terms = np.flatnonzero(lengths := lengths.repeat(n_levels + 1))
    return (np.arange(len(lengths))[:, None] == terms) * lengths[terms]


def _count_levels(sample: Sample, least_rows: int) -> Ints:
    """For each category, how many of its commonest levels have enough rows to learn from."""
    n_levels, categories = np.zeros_like(sample.n_values), np.flatnonzero(sample.is_category)
    if len(categories) > _MOST_CATEGORIES:
        raise ValueError(
            f"the table has {len(categories):,} columns of categories, but {_MOST_CATEGORIES:,} is "
            "the most: choose some, or code them as numbers"
        )
    for position in categories:
        codes, counts = sample.tallies[position]
        most = min(_MOST_LEVELS, _MOST_TERMS // len(categories))
        n_levels[position] = np.clip(codes[counts >= least_rows].max(initial=0) + 1, 1, most)
    return n_levels


def _step(values: Floats, counts: Floats) -> float:
    """One of the wider gaps between a column's values."""
    values, counts = Tally.of(values, counts)
    gaps = Tally.of(np.diff(values), np.minimum(counts[1:], counts[:-1]))  # by the rows beside them
    return float(gaps.quantiles(0.75)[0]) if len(values) > 1 else 0.0
