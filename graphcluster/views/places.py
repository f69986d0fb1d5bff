"""Where on the globe a cluster lies."""

from __future__ import annotations

import numpy as np

from graphcluster.inputs.space import on_unit_sphere
from graphcluster.pipeline import Model
from graphcluster.support.arrays import Floats, Ints
from graphcluster.tables.columns import LATITUDE, LONGITUDE, Column
from graphcluster.views.traits import Trait

_EARTH_RADIUS = 6371.0  # km
_WITHIN = 0.9  # of a cluster's rows


class Places:
    """The first latitude and longitude among the clustered columns, if there are any."""

    def __init__(self, columns: list[tuple[Column, Floats]], model: Model) -> None:
        kinds, space = [column.kind for column, _ in columns], model.space
        is_named = LATITUDE in kinds and LONGITUDE in kinds
        pair = columns[:2] if model.options.metric == "haversine" and len(columns) > 1 else []
        pair = [columns[kinds.index(kind)] for kind in (LATITUDE, LONGITUDE)] if is_named else pair
        self.names, self._are_all = [column.name for column, _ in pair], len(columns) == 2
        if pair:
            # A table in degrees has had its points turned into radians, but not its cells.
            table = model.source.table and model.source.table.preparation
            in_radians = space and space.metric == "haversine" and space.prescale == 1
            unit = 1 if in_radians and (not table or table.scales.spreads[0] == 1) else np.pi / 180
            self._points = on_unit_sphere(np.array([cells for _, cells in pair], float).T * unit)
            self._whole_reach = _middle_and_reach(self._points)[1]

    def describe(self, rows: Ints, traits: list[Trait]) -> tuple[str, str]:
        """Where the rows lie, if that says something; and as a name, if it says the most."""
        if not self.names or np.isnan(self._points[rows]).any(axis=1).all():
            return "", ""
        (x, y, z), reach = _middle_and_reach(self._points[rows])
        if not self._are_all and 2 * reach >= self._whole_reach:
            return "", ""
        north, east = np.degrees((np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)))
        digits = int(np.clip(3 - np.log10(max(reach, 0.01)), 1, 4))
        sides = "SN"[int(north >= 0)], "WE"[int(east >= 0)]
        place = f"{abs(north):.{digits}f}°{sides[0]} {abs(east):.{digits}f}°{sides[1]}"
        distance = f"{reach:,.{int(reach < 10)}f} km" if reach >= 1 else f"{1000 * reach:.0f} m"
        says_most = not traits or traits[0].column in self.names
        return f"{place}, {_WITHIN:.0%} within {distance}", place * says_most


def _middle_and_reach(points: Floats) -> tuple[Floats, float]:
    points = points[~np.isnan(points).any(axis=1)]
    middle = points.sum(axis=0)
    chords = np.linalg.norm(points - middle / (np.linalg.norm(middle) or 1), axis=1)
    chord = np.quantile(chords, _WITHIN) if len(chords) else 0
    return middle, 2 * _EARTH_RADIUS * np.arcsin(min(chord / 2, 1))
