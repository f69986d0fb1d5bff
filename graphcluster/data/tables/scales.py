"""Numbers on one scale, with units divided out, long tails drawn in and empty cells filled."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from graphcluster.data.tables.columns import LATITUDE, LONGITUDE, NUMBER, NUMERIC_KINDS, Column
from graphcluster.data.tables.relations import has_gap
from graphcluster.data.tables.sample import Sample, Tally
from graphcluster.support.arrays import Floats, Ints, Mask
from graphcluster.support.runtime import kernel
from graphcluster.support.text import words

_AXES = {"x", "y", "z", "easting", "northing", "lat", "latitude", "lon", "lng", "long", "longitude"}
# How many times wider than most of its series a column may be, and still be in their unit.
_RATIO, _RATIO_FOR_AXES, _RATIO_UNNAMED = 20, 100, 4
_MANY = 30
_WIDE_SERIES, _WIDE_TABLE = 50, 300  # so many columns blur each other's steps
_TIES = 0.15  # the chance that two rows share a value, above which a column is discrete
_SKEWED, _SYMMETRIC = 1.0, 0.5
# From the 5th percentile to the 25th, over the next quarter. An exponential has 0.6, a bell 1.44.
_CROWDED = 1.1
_WILD = 0.01  # the share of values at each end that decide no scale
_DONORS = 256


@dataclass(frozen=True, eq=False)
class Scales:
    """For each column, (log(x - origin) - centre) / spread, with the logarithm only if `knees`.

    Below its knee a logarithm is a straight line; a negative knee is for a tail to the left.
    """

    origins: Floats  # for a longitude, the meridian at which the map is cut
    knees: Floats
    centres: Floats
    spreads: Floats

    @classmethod
    def none(cls, count: int) -> Self:
        return cls(np.zeros(count), np.zeros(count), np.zeros(count), np.ones(count))

    def apply(self, cells: np.ndarray, columns: Sequence[Column]) -> Floats:
        values = np.array(cells, np.float64, order="C")
        for position, column in enumerate(columns):
            origin, knee = self.origins[position], self.knees[position]
            if column.filler is not None:
                values[np.isnan(values[:, position]), position] = column.filler
            if knee:
                values[:, position] = _logarithm(values[:, position], origin, knee)
            elif origin and column.kind == LONGITUDE:
                values[:, position] = east_of(values[:, position], origin)
        values -= self.centres
        values /= self.spreads
        return values


def discrete_and_grouped(sample: Sample) -> tuple[Mask, list[Ints]]:
    """Which columns are discrete, and the groups that share a unit and so keep their proportions.

    A number is discrete if its steps would part the rows as those of a category do.
    """
    columns, varies = sample.columns, (sample.n_values > 1) & ~sample.is_category
    if len(columns) == 1:
        return sample.is_category, [np.array([0])] if varies[0] else []
    is_narrow, groups = len(columns) <= _WIDE_TABLE, []
    is_discrete = np.array([is_narrow and _is_discrete(t, sample.size) for t in sample.tallies])
    for series, is_space in _series(sample):
        is_discrete[series] &= not (is_space or len(series) > _WIDE_SERIES)
        series = series[varies[series] & ~is_discrete[series]]
        ratio = _RATIO_FOR_AXES if is_space else _RATIO
        is_place = any(columns[position].kind != NUMBER for position in series)
        if len(series) > 1 and (is_place or _are_alike(sample, series, ratio)):
            groups.append(series)
    return is_discrete | sample.is_category, groups


def fit_scales(sample: Sample, groups: list[Ints]) -> Scales:
    columns, scales = sample.columns, Scales.none(len(sample.columns))
    grouped = {position for group in groups for position in group}
    for position in np.flatnonzero((sample.n_values > 1) & ~sample.is_category).tolist():
        values, counts = tally = sample.tallies[position]
        if columns[position].kind == LONGITUDE:
            scales.origins[position] = cut = emptiest_meridian(values)
            tally = Tally.of(east_of(values, cut), counts)
        elif position not in grouped and (bend := _origin_and_knee(tally)):
            scales.origins[position], scales.knees[position] = bend
            tally = Tally(_logarithm(values, *bend), counts)
        scales.centres[position], scales.spreads[position] = _centre_and_spread(tally)

    for group in groups:
        lengths = np.ones(len(group))
        latitudes = [scales.centres[p] for p in group if columns[p].kind == LATITUDE]
        is_longitude = [columns[position].kind == LONGITUDE for position in group]
        lengths[is_longitude] = max(np.cos(np.radians(sum(latitudes[:1]))), 0.01)
        scales.spreads[group] = (scales.spreads[group] * lengths).max() / lengths
    return scales


def emptiest_meridian(longitudes: Floats) -> float:
    """Where a map of these longitudes is best cut: 0 if at 180, as usual."""
    around = np.unique(east_of(known := longitudes[~np.isnan(longitudes)], -180))
    gaps = np.diff(around, append=around[:1] + 360)
    if np.ptp(known) <= 361 - gaps.max():
        return 0.0
    return float(around[gaps.argmax()] + gaps.max() / 2) or 1e-9


def east_of(longitudes: Floats, meridian: float) -> Floats:
    return (longitudes - meridian) % 360 + meridian if meridian else longitudes


def _series(sample: Sample) -> list[tuple[Ints, bool]]:
    """Columns whose names differ only by a number or a letter, and whether they are axes.

    So are many columns of much the same range, such as markers or genes, whatever their names.
    """
    numbers = np.flatnonzero((sample.n_values > 1) & [c.kind == NUMBER for c in sample.columns])
    if len(numbers) > _MANY and _are_alike(sample, numbers, _RATIO_UNNAMED):
        return [(numbers, False)]
    by_stem: dict[tuple[object, ...], list[int]] = {}
    for position, column in enumerate(sample.columns):
        if column.kind in NUMERIC_KINDS:
            parts = words(str(column.name))
            stem = [part for part in parts if part.isalpha() and part[1:] and part not in _AXES]
            is_axis = bool(_AXES.intersection(parts)) and not "".join(parts[-1:]).isdecimal()
            key = is_axis or column.kind != NUMBER, column.kind == NUMBER, *stem
            by_stem.setdefault(key, []).append(position)
    return [(np.array(series), bool(key[0])) for key, series in by_stem.items() if len(series) > 1]


def _are_alike(sample: Sample, positions: Ints, ratio: float) -> bool:
    ranges = np.sort([np.ptp(sample.tallies[position].values / 2) for position in positions])
    return bool(ranges[-1] / ratio <= ranges[len(ranges) // 4])


def _is_discrete(tally: Tally, size: float) -> bool:
    """Whether rows often tie, unless on a scale, such as a rating, with groups at both ends."""
    total, steps = tally.counts.sum(), np.diff(tally.values)
    if tally.counts @ np.maximum(tally.counts - 1, 0) / max(total * (total - 1), 1) <= _TIES:
        return False
    return not (len(steps) > 2 and steps.max() <= 2 * steps.min() and has_gap(tally, size))


def _tame(tally: Tally) -> Floats:
    """The values, with the wildest at each end drawn in to the rest."""
    low, high = tally.quantiles(_WILD, 1 - _WILD)
    margin = 2 * (high / 2 - low / 2)
    return tally.values.clip(low - margin, high + margin) if margin else tally.values


def _centre_and_spread(tally: Tally) -> tuple[float, float]:
    """A flag is measured by its step, so that a rare one does not loom large."""
    values, shares = _tame(tally), tally.counts / tally.counts.sum()
    half_range, centre = float(np.ptp(values / 2)), float(values @ shares)
    if len(values) <= 2:
        return centre, half_range or 1.0
    return centre, half_range * float(np.sqrt(((values - centre) / half_range) ** 2 @ shares))


def _origin_and_knee(tally: Tally) -> tuple[float, float] | None:
    """The gentlest logarithm that makes a skewed column about symmetric, if it needs one.

    The bulk must lean as well, by crowding towards its short end. If it thins out there as a bell
    does, the tail is another group, and is better left far away.
    """
    values, shares = _tame(tally), tally.counts / tally.counts.sum()
    spread = _centre_and_spread(tally)[1]
    if len(values) <= 2 or abs(skew := _skewness(values / spread, shares)) < _SKEWED:
        return None
    side, finest = np.sign(skew), np.diff(tally.values).min()
    origin = values[0 if side > 0 else -1]
    end, quartile, median = tally.quantiles(*(0.5 - side * np.array([0.45, 0.25, 0])))
    if abs(quartile - end) > _CROWDED * max(abs(median - quartile), finest):
        return None

    def is_enough(knee: float) -> bool:
        skew = side * _skewness(_logarithm(values, origin, knee), shares)
        return skew < _SYMMETRIC or abs(knee) < finest

    knees = side * spread * 2 ** np.arange(2, -8, -0.5)
    return origin, knees[bisect_left(knees[:-1], True, key=is_enough)]


def _logarithm(values: Floats, origin: float, knee: float) -> Floats:
    steps = (values - origin) / abs(knee)
    return np.copysign(np.log1p(np.abs(steps)), steps)


def _skewness(values: Floats, shares: Floats) -> float:
    offsets = values - values @ shares
    squares = offsets * offsets
    return float((squares * offsets) @ shares / (squares @ shares) ** 1.5)


@dataclass(frozen=True, eq=False)
class Donors:
    """Filling an empty cell from a row that is like its own (hot-deck imputation).

    A mean or a median would put all such rows on one line, often in the gap between two groups,
    where they would pass for a third.
    """

    values: Floats  # columns by donors, with the median in their own empty cells
    is_empty: Mask
    weights: Floats
    rates: Floats  # what a difference of 1 in each column counts
    bandwidths: Floats  # a copied value is moved by up to this, so that copies form no clumps

    @classmethod
    def of(cls, values: Floats, weights: Floats, is_category: Mask, is_discrete: Mask) -> Self:
        """From scaled rows in a random order."""
        values = values[:_DONORS].T.copy()
        is_empty = np.isnan(values) & ~is_category[:, None]
        for position in np.flatnonzero(is_empty.any(axis=1)):
            known = values[position, ~is_empty[position]]
            values[position, is_empty[position]] = np.sort(known)[len(known) // 2 :][:1].sum()
        spans = np.where(is_category, 1, np.ptp(values / 2, axis=1))
        spans[spans == 0] = 1
        shares = np.where(is_category[:, None], 0, values / spans[:, None])
        deviations = shares.std(axis=1)
        deviations[deviations == 0] = 1
        points = (shares - shares.mean(axis=1)[:, None]) * (weights / deviations)[:, None]
        products = points.T @ points
        np.fill_diagonal(squares := np.diag(products) - 2 * products, np.inf)
        gaps = np.median(abs(shares - shares[:, squares.round(9).argmin(axis=1)]), axis=1)
        order = np.argsort(is_empty.sum(axis=0), kind="stable")  # the fullest donor wins a tie
        values, is_empty = values.take(order, axis=1), is_empty.take(order, axis=1)
        rates, bandwidths = weights / deviations / spans, gaps * spans * ~is_discrete
        return cls(values, is_empty, weights, rates, bandwidths)

    def fill(self, values: Floats, is_category: Mask) -> None:
        """In place. An empty category is a value like any other, and stays."""
        if np.isnan(values.min(initial=0)):  # so a full table never compiles the kernel
            rows = np.flatnonzero((np.isnan(values) & ~is_category).any(axis=1))
            source = self.values, self.is_empty, self.weights, self.rates, self.bandwidths
            _fill(values, rows, is_category, source, np.empty(self.values.shape[1]))


@kernel(fastmath=False)  # the shift magnifies any change in rounding
def _fill(values: Floats, rows: Ints, is_category: Mask, source: tuple, squares: Floats) -> None:
    donors, is_empty, weights, rates, bandwidths = source
    n_columns, n_donors = donors.shape
    for row in rows:
        for donor in range(n_donors):
            squares[donor] = 0
        for column in range(n_columns):
            value, rate = values[row, column], rates[column]
            is_level, unknown = is_category[column], weights[column] * weights[column]
            for donor in range(n_donors * (value == value and rate != 0)):
                # A wrong level is a single step, and cannot outvote the numbers.
                gap = donors[column, donor] - value
                gap = 1.0 * (gap != 0) if is_level else gap
                # A donor's own empty cell is about one deviation from the median.
                squares[donor] += gap * rate * (gap * rate) + unknown * is_empty[column, donor]
        for column in range(n_columns):
            if np.isnan(values[row, column]) and not is_category[column]:
                nearest, least = 0, np.inf
                for donor in range(n_donors):
                    if squares[donor] < least and not is_empty[column, donor]:
                        nearest, least = donor, squares[donor] * (1 - 1e-9)
                # As good as random, but the same for the same row.
                shift = np.sin(997 * (column + 1) * np.sqrt(squares[nearest]))
                values[row, column] = donors[column, nearest] + bandwidths[column] * shift
