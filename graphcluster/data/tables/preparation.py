"""A table that is being clustered, and the map from its cells to points."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from graphcluster.data.tables.columns import CATEGORY, LATITUDE, Column, are_places, used
from graphcluster.data.tables.factors import fit_factors, principal_axes
from graphcluster.data.tables.filling import Donors
from graphcluster.data.tables.relations import column_weights
from graphcluster.data.tables.sample import Sample, Tally
from graphcluster.data.tables.scales import Scales, find_discrete, fit_scales
from graphcluster.support.arrays import Floats, Ints, Mask, block_rows
from graphcluster.support.hashing import row_hashes
from graphcluster.support.runtime import kernel, map_blocks, single_threaded_blas

MOST_CATEGORIES = 1000
_MOST_LEVELS, _MOST_TERMS = 100, 2000  # of one category, and of all
_MOST_NUMBERS = 300  # that the factors are found from
_FEW_DIMENSIONS = 32  # in more, nearest neighbours span the gaps between discrete values anyway
_FARTHEST = 6  # standard deviations; a wilder value would bend the factors


@dataclass(frozen=True, eq=False)
class Preparation:
    """A point is the weighted `measured` columns and then the factors, perhaps folded together."""

    scales: Scales
    donors: Donors
    weights: Floats  # of each column; at most 1, unless the caller gave more
    measured: Ints  # the columns that are coordinates themselves
    n_levels: Ints  # of each category, the commonest that count; 0 for other columns
    loadings: Floats  # for each of `_terms`, what it adds to the factors
    fold: Floats | None = None
    blur: Floats | None = None  # maps unit noise to jitter that closes gaps between discrete values

    def points(self, cells: np.ndarray, columns: Sequence[Column]) -> np.ndarray:
        """For the used `columns`. These are the cells themselves if nothing has to be done."""
        if self._changes_nothing and not np.isnan(cells.min(initial=0)):
            return cells
        points = np.empty((len(cells), self.n_dimensions))

        def prepare(span: slice) -> None:
            values = self.values(cells[span], columns)
            block = values.take(self.measured, axis=1) * self.weights[self.measured]
            if self.loadings.size:
                block = np.hstack((block, _combine(values, self.n_levels, self.loadings)))
            if self.fold is not None:
                block = _combine(block, np.zeros(len(self.fold), np.int64), self.fold)
            points[span] = block if block.size else 0

        map_blocks(prepare, len(cells), block_rows(cells))
        return points

    def values(self, cells: np.ndarray, columns: Sequence[Column]) -> Floats:
        """The cells, scaled and with empty numbers filled in."""
        values = self.scales.apply(cells, columns)
        self.donors.fill(values, self.n_levels > 0)
        return values

    @property
    def n_dimensions(self) -> int:
        if self.fold is not None:
            return self.fold.shape[1]
        return max(1, len(self.measured) + self.loadings.shape[1])

    @property
    def plain_weights(self) -> Floats:
        """Of each coordinate of a plain preparation."""
        return np.append(self.weights[self.measured], self.loadings.sum(axis=0))

    @property
    def _changes_nothing(self) -> bool:
        scales = self.scales
        return (
            np.array_equal(self.measured, np.arange(len(self.weights)))
            and (scales.spreads == self.weights).all()
            and not np.any((scales.origins, scales.knees, scales.centres))
        )


def plain_preparation(
    sample: Sample, columns: Sequence[Column], metric: str = "euclidean", in_degrees: bool = False
) -> Preparation:
    """Numbers as they are, and a coordinate for each level of a category."""
    n_levels = _count_levels(sample, columns, least_rows=0)
    is_category, weights = n_levels > 0, _given_weights(columns)
    if metric == "haversine" and (weights != 1).any():
        raise ValueError("a latitude and a longitude alone lie on the globe, and take no weights")
    measured, scales = np.flatnonzero(~is_category), Scales.none(len(columns))
    if metric == "haversine" and are_places(columns) and columns[0].kind != LATITUDE:
        measured = measured[::-1].copy()
    if in_degrees:
        scales.spreads[:] = 180 / np.pi
    is_level = is_category[_terms(n_levels)]
    loadings = np.zeros((len(is_level), is_level.sum()))
    loadings[np.flatnonzero(is_level), np.arange(is_level.sum())] = weights[_terms(n_levels)][
        is_level
    ]
    donors = Donors.of(scales.apply(sample.cells, columns), weights, is_category, is_category)
    return Preparation(scales, donors, weights, measured, n_levels, loadings)


def weighted_preparation(sample: Sample, columns: Sequence[Column]) -> Preparation:
    """Each column counts for as much as it says about groups."""
    n_levels = _count_levels(sample, columns, least_rows=2)
    is_discrete = find_discrete(sample, columns)
    scales, groups = fit_scales(sample, columns, is_discrete)
    varies = sample.varies | (n_levels > 0) & np.isnan(sample.cells).any(axis=0)
    in_one_unit = len(groups) == 1 and len(groups[0]) == sum(varies)
    if in_one_unit and not scales.origins.any() and not np.ptp(scales.spreads[groups[0]]):
        return plain_preparation(sample, columns)  # they are coordinates already

    weights, variables = column_weights(sample, columns, n_levels, is_discrete)
    filled = np.array([tally.counts.sum() for tally in sample.tallies]) / sample.counts.sum()
    weights *= np.where(n_levels > 0, 1, np.sqrt(filled))
    for group in groups:
        weights[group] = weights[group].max()
    weights = (weights / (weights.max() or 1)).round(6)
    # What the caller adds counts in full, however little the column says by itself.
    given = _given_weights(columns)
    added = np.maximum(given - 1, 0) * varies
    weights = np.maximum(weights * given, added)
    has_steps = (n_levels == 0) & [len(tally.values) > 2 for tally in sample.tallies]
    is_discrete = is_discrete & ~(has_steps & (added > 0))

    scaled = scales.apply(sample.cells, columns)
    donors = Donors.of(scaled, weights, n_levels > 0, is_discrete)
    measured = np.flatnonzero(~is_discrete & (weights > 0))
    no_factors = np.zeros((len(_terms(n_levels)), 0))
    numbers = Preparation(scales, donors, weights, measured, n_levels, no_factors)
    steps = np.zeros(len(measured))
    if len(measured) <= _FEW_DIMENSIONS:
        steps[:] = [_step(scaled[:, p], sample.counts) * weights[p] / 2 for p in measured]
    if (is_discrete & (weights > 0)).any():
        factored = _with_factors(numbers, sample, columns, is_discrete, variables, steps)
        return _with_own_axes(factored, added * is_discrete)
    steps *= scales.knees[measured] != 0  # even steps are found later, as in any array
    return replace(numbers, blur=np.diag(steps)) if steps.any() else numbers


def _with_factors(
    numbers: Preparation,
    sample: Sample,
    columns: Sequence[Column],
    is_discrete: Mask,
    variables: Ints,
    steps: Floats,
) -> Preparation:
    weights, measured, n_levels = numbers.weights, numbers.measured, numbers.n_levels
    values, owners = numbers.values(sample.cells, columns), _terms(n_levels)
    is_kept = is_discrete & (weights > 0)
    is_kept[measured[:: 1 + len(measured) // _MOST_NUMBERS]] = True
    kept = np.flatnonzero(is_kept[owners])
    levels = (np.arange(len(owners)) - np.searchsorted(owners, owners))[kept]
    cells, is_level = values[:, owners[kept]], n_levels[owners[kept]] > 0
    has_level = np.where(levels < n_levels[owners[kept]], cells == levels, np.isnan(cells))
    level_length = np.sqrt(2)  # two levels are then as far apart as the values of a flag
    terms = np.where(is_level, level_length * has_level, cells.clip(-_FARTHEST, _FARTHEST))

    covariance = _covariance(terms, sample.counts)
    factors = fit_factors(
        covariance,
        variables[owners[kept]],
        is_discrete[owners[kept]],
        weights[owners[kept]],
        sample.size,
    )
    loadings = np.zeros((len(owners), factors.loadings.shape[1]))
    loadings[kept] = factors.loadings
    shares = sample.counts @ has_level / sample.counts.sum()
    for category in np.flatnonzero(is_kept & (n_levels > 0)):
        # Centred, so that a value that is rare or new lies in the middle and says nothing.
        own = owners[kept] == category
        centred = factors.loadings[own] - shares[own] @ factors.loadings[own] / shares[own].sum()
        loadings[kept[own]] = level_length * centred * (shares[own] > 0)[:, None]
    unfolded = replace(numbers, loadings=loadings)
    if len(measured) > _FEW_DIMENSIONS:
        return unfolded

    # An axis for the discrete columns alone would part the rows into parallel sheets.
    points = unfolded.points(sample.cells, columns).clip(-_FARTHEST, _FARTHEST)
    axes = principal_axes(_covariance(points, sample.counts))[1]
    fold = np.ascontiguousarray(axes[:, : max(len(measured), len(factors.blur))])
    blur = np.vstack((steps[:, None] * fold[: len(steps)], factors.blur @ fold[len(steps) :]))
    return replace(unfolded, fold=fold, blur=blur)


def _with_own_axes(preparation: Preparation, lengths: Floats) -> Preparation:
    """Categories and flags with a length get coordinates that need no other column to agree."""
    if not lengths.any():
        return preparation
    from scipy.linalg import block_diag

    lengths = (lengths * np.where(preparation.n_levels, np.sqrt(2), 1))[
        _terms(preparation.n_levels)
    ]
    terms, fold, blur = np.flatnonzero(lengths), preparation.fold, preparation.blur
    axes = (np.arange(len(lengths))[:, None] == terms) * lengths[terms]
    return replace(
        preparation,
        loadings=np.hstack((preparation.loadings, axes)),
        fold=None if fold is None else block_diag(fold, np.eye(len(terms))),
        blur=None if blur is None else np.pad(blur, ((0, 0), (0, len(terms)))),
    )


def _given_weights(columns: Sequence[Column]) -> Floats:
    return np.array([column.given_weight for column in columns])


def _count_levels(sample: Sample, columns: Sequence[Column], least_rows: int) -> Ints:
    """For each category, how many of its commonest levels have enough rows to learn from."""
    n_levels = np.zeros(len(columns), np.int64)
    categories = [position for position, column in enumerate(columns) if column.kind == CATEGORY]
    if len(categories) > MOST_CATEGORIES:
        raise ValueError(
            f"the table has {len(categories):,} columns of categories, but {MOST_CATEGORIES:,} is "
            "the most: choose some, or code them as numbers"
        )
    for position in categories:
        codes, counts = sample.tallies[position]
        most = min(_MOST_LEVELS, _MOST_TERMS // len(categories))
        n_levels[position] = np.clip(codes[counts >= least_rows].max(initial=0) + 1, 1, most)
    return n_levels


def _terms(n_levels: Ints) -> Ints:
    """The column of each term: one for a number; for a category, each level and then "empty"."""
    return np.repeat(np.arange(len(n_levels)), n_levels + 1)


def _step(values: Floats, counts: Floats) -> float:
    """One of the wider gaps between a column's values, if most of them repeat; else 0."""
    tally = Tally.of(values, counts)
    if not 1 < len(tally.values) <= len(values) / 2:
        return 0.0
    rows_beside = np.minimum(tally.counts[1:], tally.counts[:-1])
    return float(Tally.of(np.diff(tally.values), rows_beside).quantiles(0.75)[0])


def _covariance(values: Floats, counts: Floats) -> Floats:
    shares = counts / counts.sum()
    centred = (values - shares @ values) * np.sqrt(shares)[:, None]
    return centred.T @ centred


@kernel
def _combine(values: Floats, n_levels: Ints, loadings: Floats) -> Floats:
    """The terms times `loadings`. Unlike a matrix product, it keeps identical rows identical."""
    sums = np.zeros((len(values), loadings.shape[1]))
    for row in range(len(values)):
        first = 0
        for column in range(len(n_levels)):
            value, term, levels = values[row, column], first, n_levels[column]
            first += levels + 1
            if levels:
                if value < 0 or value >= levels:
                    continue
                term, value = term + (levels if np.isnan(value) else int(value)), 1.0
            for factor in range(sums.shape[1]):
                sums[row, factor] += value * loadings[term, factor]
    return sums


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
        assert self.preparation is not None
        return self.preparation.points(cells, self.used)

    def plain(self, metric: str, in_degrees: bool = False) -> CodedTable:
        """Prepared with the numbers as they are. Places `in_degrees` are turned into radians."""
        with single_threaded_blas:
            preparation = plain_preparation(self._sample(), self.used, metric, in_degrees)
        return replace(self, preparation=preparation, is_weighted=False)

    def weighted(self) -> CodedTable:
        """Prepared so that each column counts for as much as it says."""
        sample = self._sample()
        with single_threaded_blas:  # or the result would depend on the number of threads
            preparation = weighted_preparation(sample, self.used)
        n_distinct = len(np.unique(row_hashes(preparation.points(sample.cells, self.used))))
        most = n_distinct if n_distinct < len(sample.cells) else None
        return replace(self, preparation=preparation, most_clusters=most, is_weighted=True)

    def needs_every_column(self, n_clusters: int | None) -> bool:
        """Whether so many clusters can only be had from columns that say nothing."""
        return self.most_clusters is not None and (n_clusters or 0) > self.most_clusters

    def _sample(self) -> Sample:
        return Sample.of(self.cells, self.counts)
