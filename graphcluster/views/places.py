"""Where on the globe each cluster lies."""

import numpy as np

from graphcluster.inputs.space import on_unit_sphere
from graphcluster.support.arrays import Floats, Ints, members

_EARTH_RADIUS = 6371.0  # km
_WITHIN = 0.9  # of a cluster's rows


def describe_places(degrees: Floats, labels: Ints, n_labels: int) -> list[tuple[str, str]]:
    """For each label, its middle, and how far its rows reach. Latitude comes first."""
    points = on_unit_sphere(np.radians(degrees))
    found = [("", "")] * n_labels
    for label, rows in enumerate(
        members(np.where(np.isnan(points).any(axis=1), 0, labels + 1))[1:]
    ):
        if len(rows):
            x, y, z = middle = points[rows].mean(axis=0)
            chords = np.linalg.norm(points[rows] - middle / (np.linalg.norm(middle) or 1), axis=1)
            reach = 2 * _EARTH_RADIUS * np.arcsin(min(np.quantile(chords, _WITHIN) / 2, 1))
            north, east = np.degrees((np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)))
            digits = int(np.clip(3 - np.log10(max(reach, 0.01)), 1, 4))
            sides = "SN"[int(north >= 0)], "WE"[int(east >= 0)]
            place = f"{abs(north):.{digits}f}°{sides[0]} {abs(east):.{digits}f}°{sides[1]}"
            distance = f"{reach:,.{int(reach < 10)}f} km" if reach >= 1 else f"{1000 * reach:.0f} m"
            found[label] = place, f"{_WITHIN:.0%} within {distance}"
    return found
