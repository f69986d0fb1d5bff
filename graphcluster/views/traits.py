"""How some rows of a table differ from all of them, in the user's units and category names."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from graphcluster.support.arrays import Floats, Ints
from graphcluster.tables.columns import DATE, LONGITUDE, Column
from graphcluster.tables.scales import east_of, emptiest_meridian
from graphcluster.tables.table import CodedTable


class Trait(NamedTuple):
    """A column's mean in a cluster and in all rows; `shift` is their gap in standard deviations."""

    column: Any
    mean: Any  # a number, or a date as text
    overall: Any
    shift: float


class Share(Trait):
    """For one value of a category, named as in "plan = basic": the share of rows that have it."""


class TableProfile:
    """Only the rows' own values count, never those that were filled in."""

    def __init__(self, table: CodedTable) -> None:
        self._table = table
        self._overall: dict[int, Any] = {}

    def traits(self, rows: Ints) -> Iterator[Trait]:
        preparation = self._table.preparation
        for position, column in enumerate(self._table.used):
            cells, counts = self._filled(position, rows)
            if counts.any() and (preparation is None or preparation.weights[position]):
                describe = self._category if column.levels else self._number
                yield describe(column, position, cells, counts / counts.sum())

    def _category(self, column: Column, position: int, cells: Floats, shares: Floats) -> Trait:
        """The value that is most over-represented."""
        if position not in self._overall:
            codes, counts = self._filled(position, slice(None))
            self._overall[position] = np.bincount(codes.astype(int), counts / counts.sum())
        overall = self._overall[position]
        own = np.bincount(cells.astype(int), shares, len(overall))
        level = int((own - overall).round(9).argmax())
        deviation = np.sqrt(max(overall[level] * (1 - overall[level]), 1e-12))
        shift = float((own[level] - overall[level]) / deviation)
        name = f"{column.name} = {column.levels[level]}"
        return Share(name, float(own[level]), float(overall[level]), shift)

    def _number(self, column: Column, position: int, cells: Floats, shares: Floats) -> Trait:
        if position not in self._overall:
            values, counts = self._filled(position, slice(None))
            everyone = counts / counts.sum()
            mean = _mean(column, values, everyone)
            offsets = _offsets(column, values, mean)
            largest = abs(offsets).max() or 1.0
            variance = (offsets / largest) ** 2 @ everyone / (1 - 1 / max(counts.sum(), 2))
            self._overall[position] = mean, largest * np.sqrt(variance)
        overall, deviation = self._overall[position]
        mean = _mean(column, cells, shares)
        shift = float(_offsets(column, np.array(mean), overall) / deviation) if deviation else 0.0
        if column.kind == DATE:
            mean, overall = (column.value(np.floor(day)) for day in (mean, overall))
        return Trait(column.name, mean, overall, shift)

    def _filled(self, position: int, rows: Ints | slice) -> tuple[Floats, Floats]:
        cells, counts = self._table.cells[rows, position].astype(float), self._table.counts
        is_filled = ~np.isnan(cells)
        return cells[is_filled], np.ones(is_filled.sum()) if counts is None else counts[rows][
            is_filled
        ]


def _mean(column: Column, values: Floats, shares: Floats) -> float:
    if column.kind == LONGITUDE and (meridian := emptiest_meridian(values)):
        return float(east_of(east_of(values, meridian) @ shares, -180))
    return float(values[0] + (values / 2 - values[0] / 2) @ shares * 2)


def _offsets(column: Column, values: Floats, mean: float) -> Floats:
    return east_of(values - mean, -180) if column.kind == LONGITUDE else values - mean
