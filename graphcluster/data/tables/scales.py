"""Putting numbers on one scale: units are divided out, and long tails drawn in."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from graphcluster.data.tables.columns import LATITUDE, LONGITUDE, NUMBER, NUMERIC_KINDS, Column
from graphcluster.data.tables.relations import has_gap
from graphcluster.data.tables.sample import Sample, Tally
from graphcluster.support.arrays import Floats, Ints, Mask
from graphcluster.support.names import words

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
