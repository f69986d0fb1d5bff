"""Putting numbers on one scale: units are divided out, and long tails drawn in."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from graphcluster.data.tables.columns import CATEGORY, LATITUDE, LONGITUDE, NUMBER, Column
from graphcluster.data.tables.relations import has_gap
from graphcluster.data.tables.sample import Sample, Tally
from graphcluster.support.arrays import Floats, Ints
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
    def none(cls, n_columns: int) -> Scales:
        return cls(
            np.zeros(n_columns), np.zeros(n_columns), np.zeros(n_columns), np.ones(n_columns)
        )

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


def find_discrete(sample: Sample, columns: Sequence[Column]) -> np.ndarray:
    """Categories, and numbers whose steps would part the rows as those of a category do."""
    is_discrete = np.array(
        [_tie_chance(t) > _TIES and not _shows_groups(t, sample.size) for t in sample.tallies]
    )
    is_discrete &= 1 < len(columns) <= _WIDE_TABLE
    for series, is_space in _series(sample, columns):
        is_discrete[series] &= not (is_space or len(series) > _WIDE_SERIES)
    return is_discrete | [column.kind == CATEGORY for column in columns]


def fit_scales(
    sample: Sample, columns: Sequence[Column], is_discrete: np.ndarray
) -> tuple[Scales, list[Ints]]:
    """The scales, and the groups of columns that share a unit and so keep their proportions."""
    scales, tallies = Scales.none(len(columns)), list(sample.tallies)
    varies = sample.varies & [column.kind != CATEGORY for column in columns]
    groups = []
    for series, is_space in _series(sample, columns):
        series = series[varies[series] & ~is_discrete[series]]
        ratio = _RATIO_FOR_AXES if is_space else _RATIO
        if len(series) > 1 and (
            columns[series[0]].kind != NUMBER or _are_alike(sample, series, ratio)
        ):
            groups.append(series)
    if len(columns) == 1:
        groups = [np.flatnonzero(varies)] * int(varies[0])
    is_grouped = np.isin(np.arange(len(columns)), np.concatenate([[], *groups]))

    for position in np.flatnonzero(varies).tolist():
        values, counts = tallies[position]
        if columns[position].kind == LONGITUDE:
            scales.origins[position] = cut = emptiest_meridian(values)
            tallies[position] = Tally.of(east_of(values, cut), counts)
        elif not is_grouped[position] and (knee := _knee(tallies[position])):
            origin = _tame(tallies[position])[0 if knee > 0 else -1]
            scales.origins[position], scales.knees[position] = origin, knee
            tallies[position] = Tally(_logarithm(values, origin, knee), counts)
        scales.centres[position], scales.spreads[position] = _centre_and_spread(tallies[position])

    for group in groups:
        lengths = np.ones(len(group))
        latitudes = [scales.centres[p] for p in group if columns[p].kind == LATITUDE]
        is_longitude = [columns[position].kind == LONGITUDE for position in group]
        lengths[is_longitude] = max(np.cos(np.radians(sum(latitudes[:1]))), 0.01)
        scales.spreads[group] = (scales.spreads[group] * lengths).max() / lengths
    return scales, groups


def emptiest_meridian(longitudes: Floats) -> float:
    """Where a map of these longitudes is best cut: 0 if at 180, as usual."""
    around = np.unique(east_of(longitudes[~np.isnan(longitudes)], -180))
    gaps = np.diff(around, append=around[:1] + 360)
    if np.ptp(longitudes[~np.isnan(longitudes)]) <= 361 - gaps.max():
        return 0.0
    return float(around[gaps.argmax()] + gaps.max() / 2) or 1e-9


def east_of(longitudes: Floats, meridian: float) -> Floats:
    return (longitudes - meridian) % 360 + meridian if meridian else longitudes


def _series(sample: Sample, columns: Sequence[Column]) -> Iterator[tuple[Ints, bool]]:
    """Columns whose names differ only by a number or a letter, and whether they are axes.

    So are many columns of much the same range, such as markers or genes, whatever their names.
    """
    numbers = np.flatnonzero(sample.varies & [column.kind == NUMBER for column in columns])
    if len(numbers) > _MANY and _are_alike(sample, numbers, _RATIO_UNNAMED):
        yield numbers, False
        return
    by_stem: dict[tuple[object, ...], list[int]] = {}
    for position, column in enumerate(columns):
        if column.kind in (NUMBER, LATITUDE, LONGITUDE):
            parts = words(str(column.name))
            stem = [part for part in parts if part.isalpha() and part[1:] and part not in _AXES]
            is_axis = bool(_AXES.intersection(parts)) and not "".join(parts[-1:]).isdecimal()
            key = is_axis or column.kind != NUMBER, column.kind == NUMBER, *stem
            by_stem.setdefault(key, []).append(position)
    for key, positions in by_stem.items():
        if len(positions) > 1:
            yield np.array(positions), bool(key[0])


def _are_alike(sample: Sample, positions: Ints, ratio: float) -> bool:
    ranges = np.sort([np.ptp(sample.tallies[position].values / 2) for position in positions])
    return bool(ranges[-1] / ratio <= ranges[len(ranges) // 4])


def _tie_chance(tally: Tally) -> float:
    total = tally.counts.sum()
    return float(tally.counts @ np.maximum(tally.counts - 1, 0) / max(total * (total - 1), 1))


def _shows_groups(tally: Tally, size: float) -> bool:
    """Whether it is a scale, such as a rating, whose rows gather at both ends."""
    steps = np.diff(tally.values)
    return len(steps) > 2 and steps.max() <= 2 * steps.min() and has_gap(tally, size)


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


def _knee(tally: Tally) -> float:
    """The gentlest logarithm that makes a skewed column about symmetric; 0 for none.

    The bulk must lean as well, by crowding towards its short end. If it thins out there as a bell
    does, the tail is another group, and is better left far away.
    """
    if len(tally.values) <= 2:
        return 0.0
    values, shares = _tame(tally), tally.counts / tally.counts.sum()
    spread = _centre_and_spread(tally)[1]
    skew = _skewness(values / spread, shares)
    if abs(skew) < _SKEWED:
        return 0.0
    side, finest = np.sign(skew), np.diff(tally.values).min()
    origin = values[0 if side > 0 else -1]
    end, quartile, median = tally.quantiles(*(0.5 - side * np.array([0.45, 0.25, 0])))
    if abs(quartile - end) > _CROWDED * max(abs(median - quartile), finest):
        return 0.0
    for knee in side * spread * 2 ** np.arange(2, -8, -0.5):
        is_even = side * _skewness(_logarithm(values, origin, knee), shares) < _SYMMETRIC
        if is_even or abs(knee) < finest:
            break
    return float(knee)


def _logarithm(values: Floats, origin: float, knee: float) -> Floats:
    steps = (values - origin) / abs(knee)
    return np.copysign(np.log1p(np.abs(steps)), steps)


def _skewness(values: Floats, shares: Floats) -> float:
    offsets = values - values @ shares
    squares = offsets * offsets
    return float((squares * offsets) @ shares / (squares @ shares) ** 1.5)
