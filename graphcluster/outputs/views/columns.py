"""How each column of a table was used, and which columns decided the clusters."""

from collections.abc import Sequence
from itertools import count, groupby
from typing import Any, NamedTuple

import numpy as np

from graphcluster import pipeline
from graphcluster.analysis.clustering import Clustering
from graphcluster.data.inputs.source import TableSource
from graphcluster.data.tables.columns import CATEGORY, LATITUDE, LONGITUDE, NUMBER, Column
from graphcluster.data.tables.preparation import CodedTable
from graphcluster.outputs.views.traits import Groups, Levels, Numbers
from graphcluster.support.arrays import Floats, Ints
from graphcluster.support.text import counted, listing, one_line

UNSCALED = ("as it is", "on the globe")
_CELLS = 4_000_000  # that importance is measured on
_NAMED_IN_FULL = 60  # columns; in a wider table, those that were treated alike share a line
_NOTABLE = 0.25  # of the most important column's share


class ColumnUse(NamedTuple):
    column: Any
    kind: str
    use: str
    empty: int  # cells
    weight: float  # what the column counted for; at most 1, unless the caller gave more
    importance: float  # its share of the differences between the clusters


def column_uses(table: CodedTable, labels: Ints, metric: str, scaling: Any) -> list[ColumnUse]:
    """For every column. `labels` are those of the rows of `table.cells`."""
    assert table.preparation is not None
    weights, empties = table.preparation.weights, np.isnan(table.cells).sum(axis=0)
    shares, positions, uses = _importance(table, labels, bool(scaling)), count(), []
    for column in table.columns:
        if not column.is_used:
            uses.append(ColumnUse(column.name, column.kind, "left out", 0, 0.0, 0.0))
            continue
        position = next(positions)
        use = _treatment(table, column, position, metric, scaling)
        if column.given_weight != 1:
            use += f"; given the weight {column.given_weight:g}"
        if column.empty_codes:
            use += f"; {listing(f'{code:.15g}' for code in column.empty_codes)} taken as empty"
        if empties[position] and weights[position]:
            origin = "similar rows" if column.filler is None else "the median"
            how = "count as a value" if column.kind == CATEGORY else f"filled from {origin}"
            use += f"; empty cells {how}"
        numbers = int(empties[position]), float(weights[position]), float(shares[position])
        uses.append(ColumnUse(column.name, column.kind, use, *numbers))
    return uses


def uses_in(clustering: Clustering) -> list[ColumnUse]:
    """Empty if the data was no table."""
    source, options = clustering.source, clustering.model.options
    if not isinstance(source, TableSource):
        return []
    scaling = pipeline.scaling(source, options)
    return column_uses(source.table, clustering.table_labels, options.metric, scaling)


def describe(uses: Sequence[ColumnUse]) -> list[str]:
    """A line for each column."""
    if len(uses) > _NAMED_IN_FULL:
        alike = groupby(sorted(uses, key=lambda use: use[1:3]), lambda use: use[1:3])
        return [
            f"  {listing((one_line(use.column) for use in group), 6)}: {kind}, {how}"
            for (kind, how), group in alike
        ]
    return [
        f"  {one_line(use.column)}: {use.kind}, {use.use}"
        + f" ({counted(use.empty, 'cell')})" * bool(use.empty and use.weight)
        + f"; weight {use.weight:.2f}" * (use.weight > 0)
        for use in uses
    ]


def deciders(uses: Sequence[ColumnUse]) -> list[str]:
    """A line that names the columns in which the clusters differ most, if they differ."""
    ranked = sorted(uses, key=lambda use: -round(use.importance, 9))
    if not ranked or not ranked[0].importance:
        return []
    notable = [use for use in ranked if use.importance >= _NOTABLE * ranked[0].importance]
    return [f"decided by: {listing(f'{one_line(u.column)} ({u.importance:.0%})' for u in notable)}"]


def _treatment(table: CodedTable, column: Column, position: int, metric: str, scaling: Any) -> str:
    assert (preparation := table.preparation) is not None
    scales, n_levels = preparation.scales, int(preparation.n_levels[position])
    if not preparation.weights[position]:
        cells = table.cells[:, position]
        is_constant = np.fmin.reduce(cells) == np.fmax.reduce(cells)
        return "no effect: " + ("constant" if is_constant else "unrelated to the other columns")
    if column.kind == CATEGORY:
        n_values = len(column.levels)
        cut = f", the commonest {n_levels} used" * (n_levels < n_values)
        related = ", compared by how they relate to the other columns" * table.is_weighted
        return counted(n_values, "value") + cut + related * (column.given_weight <= 1)
    if column.kind in (LATITUDE, LONGITUDE) and not scaling:
        return "on the globe" if metric == "haversine" else "on a flat map"
    if scaling:
        return {True: "z-scores", "range": "divided by its range"}.get(scaling, "divided as given")
    if scales.spreads[position] == 1 and not scales.centres[position]:
        return "as it is"
    how = "logarithm, scaled" if scales.knees[position] else "scaled"
    is_measured = position in preparation.measured or column.given_weight > 1
    return how if is_measured else f"{how}, only the part related to other columns is used"


def _importance(table: CodedTable, labels: Ints, is_scaled_later: bool) -> Floats:
    """Each column's share of the weighted variance between the clusters' means."""
    assert (preparation := table.preparation) is not None
    rows = np.flatnonzero(labels >= 0)[:: 1 + table.cells.size // _CELLS]
    between = np.zeros(len(preparation.weights))
    if not len(rows) or not np.ptp(labels[rows]):
        return between
    values, labels = preparation.scales.apply(table.cells[rows], table.used), labels[rows]
    counts = np.ones(len(rows)) if table.counts is None else table.counts[rows]
    groups = Groups(labels, counts, int(labels.max()) + 1)
    magnitude = np.nanmax(abs(values), initial=1e-300)
    for position in np.flatnonzero(preparation.weights):
        column, cells = table.used[position], values[:, position].astype(float)
        if n_levels := preparation.n_levels[position]:
            # A category's variance is the chance that two rows differ. Empty is a value too.
            levels = Levels(column, np.nan_to_num(cells.clip(-1, n_levels), nan=-2) + 2, counts)
            label, _, shares = levels.shares(groups)
            alike = levels.overall @ levels.overall
            gain = max(groups.sizes[label] @ shares**2 / counts.sum() - alike, 0)
            between[position] = gain * (1 / max(1 - alike, 1e-6) if is_scaled_later else 2)
            between[position] /= 1 if is_scaled_later else magnitude * magnitude
        else:
            numbers = Numbers(Column(column.name, NUMBER), cells / magnitude, counts)
            shifts, filled, _ = numbers.measure(groups)
            unit = 1 if is_scaled_later else numbers.deviation
            between[position] = filled @ (shifts * unit) ** 2 / (filled.sum() or 1)
    between *= preparation.weights**2
    return between / (between.sum() or 1)
