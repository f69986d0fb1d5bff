"""Putting columns that are in different units on one scale, and leaving the others alone."""

from collections.abc import Iterator, Sequence

import numpy as np

from graphcluster.support.names import words

LATITUDES = {"lat", "latitude"}
LONGITUDES = {"lon", "lng", "long", "longitude"}
_MAP_AXES = LATITUDES | LONGITUDES | {"easting", "northing"}
_AXES = {"x", "y", "z"}

# How many times wider than another a column must be to count as being in other units.
_RATIO_IF_NAMED = 5  # Names such as age and income already suggest it.
_RATIO_IF_ANONYMOUS = 20  # A drawn shape can be ten times as long as it is wide.
_RATIO_FOR_AXES = 100
_WILD = 3  # A value this many widths of the bulk outside it is no part of a column's range.


def is_coordinate(name: str) -> bool:
    return bool((_MAP_AXES | _AXES).intersection(words(name)))


def choose_divisors(points: np.ndarray, names: Sequence[str], how: str) -> tuple[float, ...] | None:
    """What to divide each column by: its "range", or for "auto" its range if the units differ.

    Unlike a standard deviation, a range does not shrink a column for having distinct groups.
    """
    if how == "range":
        ranges = points.max(axis=0).astype(float) - points.min(axis=0)
    elif _share_a_range(points):
        return None
    else:
        spreads, ranges = np.transpose([_spread_and_range(column) for column in points.T])
        for group in _axes_of_one_space(names, spreads):
            spreads[group], ranges[group] = spreads[group].max(), ranges[group].max()
        if not _units_differ(names, spreads[spreads > 0]):
            return None
    return tuple(np.where(ranges > 0, ranges, 1.0).tolist())


def _axes_of_one_space(names: Sequence[str], spreads: np.ndarray) -> Iterator[np.ndarray]:
    """Groups of columns that must keep their proportions."""
    for axes, limit in [(_MAP_AXES, np.inf), (_AXES, _RATIO_FOR_AXES)]:
        group = np.array([bool(axes.intersection(words(name))) for name in names]) & (spreads > 0)
        if group.any() and spreads[group].max() / spreads[group].min() < limit:
            yield group


def _units_differ(names: Sequence[str], spreads: np.ndarray) -> bool:
    stems = {word for name in names for word in words(name) if word.isalpha() and len(word) > 1}
    limit = _RATIO_IF_NAMED if len(stems) > 1 else _RATIO_IF_ANONYMOUS
    return bool(len(spreads) and spreads.max() > limit * spreads.min())


def _share_a_range(points: np.ndarray) -> bool:
    """Whether many columns run between the same two limits, as pixels or survey answers do."""
    low, high = points.min(axis=0), points.max(axis=0)
    slack = 0.05 * (high.max() - low.min())
    full = (low <= low.min() + slack) & (high >= high.max() - slack)
    return bool(full.sum() >= max(6, len(full) / 4))


def _spread_and_range(column: np.ndarray) -> tuple[float, float]:
    """A standard deviation and a range that a few wild values cannot inflate."""
    ordered = np.sort(column).astype(np.float64)
    trim = -(-len(ordered) // 100) if len(ordered) >= 20 else 0
    low, high = ordered[trim], ordered[-1 - trim]
    if low == high:  # A column that is almost constant is measured by its few exceptions.
        return np.ptp(ordered), np.ptp(ordered)
    margin = _WILD * (high - low)
    tame = ordered[(ordered >= low - margin) & (ordered <= high + margin)]
    return ordered.clip(low, high).std(), np.ptp(tame)
