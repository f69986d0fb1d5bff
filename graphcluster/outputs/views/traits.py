"""How the clusters differ in each column, in the user's terms, and how the fit used the column."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, groupby
from typing import Any, NamedTuple

import numpy as np

from graphcluster import pipeline
from graphcluster.analysis.clustering import Clustering
from graphcluster.data.inputs.source import TableSource
from graphcluster.data.inputs.space import Space
from graphcluster.data.tables.columns import CATEGORY, DATE, LATITUDE, LONGITUDE, NUMBER, Column
from graphcluster.data.tables.preparation import CodedTable
from graphcluster.data.tables.scales import east_of, emptiest_meridian
from graphcluster.support.arrays import Floats, Ints, block_rows, heaviest, members, sum_by_pairs
from graphcluster.support.text import counted, listing, number, one_line

_LEAST_SHIFT = 0.3  # standard deviations
_FEWEST_TO_DOUBT = 10  # rows; a smaller cluster is described as it is
_LEAST_VARIANCE = 0.05  # of a share, or one row with a rare value would outweigh everything
_MARKERS, _LEAST_MARKED = 5, 0.05  # a marker is in at least this share of its cluster's rows

UNSCALED = ("as it is", "on the globe")
_CELLS = 4_000_000  # that importance is measured on
_NAMED_IN_FULL = 60  # columns; in a wider table, those that were treated alike share a line
_NOTABLE = 0.25  # of the most important column's share


class Trait(NamedTuple):
    """A column's mean in a cluster and in all rows; `shift` is their gap in standard deviations."""

    column: Any
    mean: Any  # a number, or a date as text
    overall: Any
    shift: float

    def claim(self) -> str:
        sides = ("early", "late") if isinstance(self.mean, str) else ("low", "high")
        return f"{sides[self.shift > 0]} {one_line(column_title(self.column))}"

    def figures(self) -> tuple[str, str]:
        """The cluster's and the overall one, with enough digits to show the gap."""
        if isinstance(self.mean, str):
            return self.mean, self.overall
        gap = abs(self.mean / 2 - self.overall / 2) or np.inf
        digits = int(min(np.log10(max(abs(self.mean) / gap, 100)) + 2, 15))
        return number(self.mean, digits), number(self.overall, digits)

    def phrase(self) -> str:
        return "{} ({} vs {} overall)".format(self.claim(), *self.figures())


class Share(Trait):
    """For one value of a category, named as in "plan = basic": the share of rows that have it."""

    def claim(self) -> str:
        return one_line(self.column, 64)

    def figures(self) -> tuple[str, str]:
        return _percent(self.mean), _percent(self.overall)


class Groups:
    """A labelling of weighted rows. Noise belongs to no group, but counts among all the rows."""

    def __init__(self, labels: Ints, weights: Floats, count: int) -> None:
        self.labels, self.weights, self.count = labels, weights, count
        self.sizes, counts = self.sums(weights), self.sums(None).clip(1)
        # The standard error of a group's shift, if its rows were drawn at random.
        self.chance = np.sqrt(1 / counts - 1 / len(labels)) * (counts >= _FEWEST_TO_DOUBT)
        self.least_shift = np.maximum(_LEAST_SHIFT, 2 * self.chance)
        self.members = (members(labels + 1)[1:] + [labels[:0]] * count)[:count]

    def sums(self, values: Floats | None) -> Floats:
        return np.bincount(self.labels + 1, values, self.count + 1)[1:].astype(float)

    def ranked_traits(self, variables: Sequence[Numbers | Levels]) -> list[list[Trait]]:
        """For each group, the greatest shift first. Ties go to the first column."""
        found: list[list[Trait]] = [[] for _ in range(self.count)]
        for each in variables:
            for label, trait in each.traits(self):
                found[label].append(trait)
        return [sorted(traits, key=lambda trait: -round(abs(trait.shift), 9)) for traits in found]


class Numbers:
    """A column of numbers or dates. Empty cells are left out of its means."""

    def __init__(self, column: Column, cells: Floats, weights: Floats) -> None:
        if column.kind == LONGITUDE:
            cells = east_of(cells, emptiest_meridian(cells[~np.isnan(cells)]))
        is_empty = np.isnan(cells)
        self._column, self._weights = column, weights * ~is_empty if is_empty.any() else weights
        total = self._weights.sum() or 1
        # Huge or tiny values must survive being squared, and a power of two rounds nothing.
        self._unit = 2.0 ** (np.frexp(np.nanmax(abs(cells), initial=0))[1] - 1)
        values = np.nan_to_num(cells) / self._unit
        self._terms = self._weights * values
        self._mean, filled = self._terms.sum() / total, values[self._weights > 0]
        squares = self._weights @ (values - self._mean) ** 2 * (filled != filled[:1]).any()
        self._spread = np.sqrt(squares / max(total - 1, total / 2))
        self.deviation = self._spread * self._unit

    def measure(self, groups: Groups) -> tuple[Floats, Floats, Floats]:
        """Each group's shift, the weight of its rows that have a value, and their mean."""
        filled = groups.sums(self._weights)
        means = groups.sums(self._terms) / np.maximum(filled, 1e-300)
        return (means - self._mean) * (filled > 0) / (self._spread or np.inf), filled, means

    def traits(self, groups: Groups) -> Iterator[tuple[int, Trait]]:
        """For each group whose mean stands out, if at least half of its rows have a value."""
        shifts, filled, means = self.measure(groups)
        is_telling = (abs(shifts) >= groups.least_shift) & (2 * filled >= groups.sizes)
        for label in np.flatnonzero(is_telling).tolist():
            values = self._value(means[label]), self._value(self._mean)
            yield label, Trait(self._column.name, *values, float(shifts[label]))

    def _value(self, mean: float) -> Any:
        value = float(mean * self._unit)
        if self._column.kind == LONGITUDE and abs(value) > 180:
            return (value + 180) % 360 - 180
        return self._column.value(np.floor(value)) if self._column.kind == DATE else value


class Levels:
    """A category. Its shares are of all the rows, including those where it is empty."""

    def __init__(self, column: Column, cells: Floats, weights: Floats) -> None:
        self._column, self._codes = column, np.nan_to_num(cells, nan=-1).astype(np.int64)
        self.overall = np.bincount(self._codes + 1, weights)[1:] / weights.sum()

    def shares(self, groups: Groups) -> tuple[Ints, Ints, Floats]:
        """Each group and level that occur together, and the level's share of the group."""
        rows = (groups.labels >= 0) & (self._codes >= 0)
        pairs = groups.labels[rows], self._codes[rows]
        labels, levels, held = sum_by_pairs(*pairs, groups.weights[rows])
        return labels, levels, held / np.maximum(groups.sizes[labels], 1e-300)

    def traits(self, groups: Groups) -> Iterator[tuple[int, Trait]]:
        """For each group, the level that is most over-represented in it."""
        labels, levels, own = self.shares(groups)
        usual, title = self.overall[levels], column_title(self._column.name)
        shifts = (own - usual) / np.sqrt(np.maximum(usual * (1 - usual), _LEAST_VARIANCE))
        best = heaviest(labels, (own - usual).round(9))
        for at in best[shifts[best] >= groups.least_shift[labels[best]]]:
            name = f"{title} = {self._column.levels[levels[at]]}"
            yield labels[at], Share(name, float(own[at]), float(usual[at]), float(shifts[at]))


class ManyColumns:
    """A matrix that may be sparse and very wide: an embedding, genes, or the words of texts."""

    def __init__(self, matrix: Any, names: Sequence[Any], weights: Floats) -> None:
        space = Space.fit(matrix, "euclidean", standardize=True, weights=weights)
        assert space.center is not None and space.scale is not None
        self._matrix, self._names = matrix, names
        self._means, self._deviations = space.center, space.scale
        self._unscaled = Space("euclidean", space.prescale, constants=space.constants)

    def traits(self, groups: Groups, are_markers: bool = False) -> Iterator[list[Trait]]:
        """Markers are the columns that are higher in a group, and by more than chance."""
        for label, rows in enumerate(groups.members):
            means, held = np.zeros((2, len(self._means)))
            for part in np.array_split(rows, 1 + len(rows) // block_rows(self._matrix)):
                block = self._matrix[part]
                shares = groups.weights[part] / (groups.sizes[label] or 1)
                means += shares @ self._unscaled.embed(block)
                held += shares @ (block != 0) if are_markers else 0
            shifts = (means - self._means) / self._deviations * (groups.sizes[label] > 0)
            is_telling = abs(shifts) >= _LEAST_SHIFT
            if are_markers:  # of so many columns, some pass two standard errors by luck
                least = 3 * groups.chance[label] or _LEAST_SHIFT
                is_telling = (shifts > least) & (held >= _LEAST_MARKED)
            found = np.flatnonzero(is_telling)
            found = found[np.argsort(-abs(shifts[found]).round(9), kind="stable")[:_MARKERS]]
            figures = np.array([means[found], self._means[found]]) / self._unscaled.prescale
            names = [self._names[column] for column in found.tolist()]
            yield list(map(Trait, names, *figures.tolist(), shifts[found].tolist()))


def variable(column: Column, cells: Floats, weights: Floats) -> Numbers | Levels:
    """A flag of zeros and ones is described as a category."""
    if column.kind == NUMBER and ((cells == 0) | (cells == 1) | np.isnan(cells)).all():
        column = replace(column, levels=("0", "1"))
    return (Levels if column.levels else Numbers)(column, cells.astype(float), weights)


def _percent(share: float) -> str:
    """0% and 100% are kept for none and all."""
    return f"{share:.{int(1e-9 < min(share, 1 - share) <= 0.005)}%}"


def column_title(name: Any) -> str:
    return name if isinstance(name, str) else f"column {name}"


def cluster_sums(rows: Any, labels: Ints, n_clusters: int, weights: Floats | None) -> Floats:
    """For each cluster and column, the sum of the filled cells, and then their number."""
    from scipy.sparse import csr_array, issparse

    kept = np.flatnonzero(labels >= 0)
    counts = np.ones(len(kept)) if weights is None else weights[kept]
    holds = csr_array((counts, (labels[kept], kept)), (n_clusters, len(labels)))
    if not issparse(rows) and np.isnan(rows.min()):
        return np.array([holds @ np.nan_to_num(rows), holds @ ~np.isnan(rows)])
    sums = (holds @ rows).toarray() if issparse(rows) else holds @ rows
    return np.array(np.broadcast_arrays(sums, holds.sum(axis=1)[:, None]))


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
