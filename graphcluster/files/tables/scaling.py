"""Putting columns that are in different units on one scale, and leaving the others alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from graphcluster.files.names import words

LATITUDES = {"lat", "latitude"}
LONGITUDES = {"lon", "lng", "long", "longitude"}
_MAP_AXES = LATITUDES | LONGITUDES | {"easting", "northing"}
_AXES = {"x", "y", "z"}

# How many times wider than another a column must be to count as being in other units.
_RATIO_IF_NAMED = 5  # Names such as age and income already suggest it.
_RATIO_IF_ANONYMOUS = 20  # A drawn shape can be ten times as long as it is wide.
_RATIO_FOR_AXES = 100


def is_coordinate(name: str) -> bool:
    return bool((_MAP_AXES | _AXES).intersection(words(name)))


@dataclass(frozen=True)
class Scaling:
    """What to subtract from each column, and what to divide it by."""

    offsets: list[float]
    divisors: list[float]

    def apply(self, points: np.ndarray) -> np.ndarray:
        return (points - np.array(self.offsets)) / np.array(self.divisors)

    def is_standard(self, points: np.ndarray) -> bool:
        """Whether plain z-scores would weigh the columns about the same."""
        widths = (points.std(axis=0) / np.array(self.divisors))[np.ptp(points, axis=0) > 0]
        return not len(widths) or bool(widths.max() < 1.25 * widths.min())


def choose_scaling(points: np.ndarray, names: Sequence[str], how: str) -> Scaling | None:
    """The scaling that `how` asks for: "auto", "standard", "range" or "none"."""
    if how == "standard":
        offsets, spreads = points.mean(axis=0, dtype=float), points.std(axis=0, dtype=float)
    elif how == "range":
        offsets, spreads = points.min(axis=0), np.ptp(points, axis=0)
    elif how == "auto" and (found := _spreads_if_units_differ(points, names)) is not None:
        offsets, spreads = np.zeros(len(names)), found
    else:
        return None
    varies = points.min(axis=0) < points.max(axis=0)
    # The last digits of a sum depend on the order of the rows.
    divisors = [float(f"{spread:.9g}") for spread in np.where(varies, spreads, 1)]
    return Scaling([float(f"{offset:.9g}") for offset in offsets], divisors)


def _spreads_if_units_differ(points: np.ndarray, names: Sequence[str]) -> np.ndarray | None:
    if _share_a_range(points):
        return None
    spreads = _spreads(points)
    # The axes of one space keep their proportions.
    for axes, limit in [(_MAP_AXES, np.inf), (_AXES, _RATIO_FOR_AXES)]:
        group = np.array([bool(axes.intersection(words(name))) for name in names]) & (spreads > 0)
        if group.any() and spreads[group].max() / spreads[group].min() < limit:
            spreads[group] = spreads[group].max()
    varying = spreads[spreads > 0]
    stems = {word for name in names for word in words(name) if word.isalpha() and len(word) > 1}
    limit = _RATIO_IF_NAMED if len(stems) > 1 else _RATIO_IF_ANONYMOUS
    if not len(varying) or varying.max() <= limit * varying.min():
        return None
    return spreads


def _share_a_range(points: np.ndarray) -> bool:
    """Whether many columns run between the same two limits, as pixels or survey answers do."""
    low, high = points.min(axis=0), points.max(axis=0)
    slack = 0.05 * (high.max() - low.min())
    full = (low <= low.min() + slack) & (high >= high.max() - slack)
    return bool(full.sum() >= max(6, len(full) / 4))


def _spreads(points: np.ndarray) -> np.ndarray:
    """Standard deviations that a few wild values cannot inflate."""
    count = len(points)
    trim = -(-count // 100) if count >= 20 else 0
    spreads = []
    for column in points.T:
        ordered = np.sort(column).astype(np.float64)
        low, high = ordered[trim], ordered[count - 1 - trim]
        # A column that is almost constant is measured by its few exceptions.
        spreads.append(ordered.clip(low, high).std() if low < high else np.ptp(ordered))
    return np.array(spreads)
