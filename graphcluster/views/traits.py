"""How each cluster differs from all the rows, in the user's units and category names."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from graphcluster.inputs.space import Space
from graphcluster.support.arrays import (
    Floats,
    Ints,
    Matrix,
    block_rows,
    heaviest,
    is_sparse,
    members,
    sum_by_pairs,
)
from graphcluster.tables.columns import DATE, LONGITUDE, Column
from graphcluster.tables.scales import east_of, emptiest_meridian

SHOWN = 3
_LEAST_SHIFT = 0.3  # standard deviations
_BY_CHANCE = 2  # standard errors: a shift that any such number of rows often has
_FEWEST_TO_DOUBT = 10  # rows; a smaller cluster is described as it is


class Trait(NamedTuple):
    """A column's mean in a cluster and in all rows; `shift` is their gap in standard deviations."""

    column: Any
    mean: Any  # a number, or a date as text
    overall: Any
    shift: float


class Share(Trait):
    """For one value of a category, named as in "plan = basic": the share of rows that have it."""


def table_traits(
    columns: Sequence[Column], cells: Sequence[Floats], labels: Ints, weights: Floats, n_labels: int
) -> list[list[Trait]]:
    """For each label. Only the rows' own values count, never those that were filled in."""
    found: list[list[Trait]] = [[] for _ in range(n_labels)]
    for column, values in zip(columns, cells, strict=True):
        filled = ~np.isnan(values)
        slots, counts = labels[filled] + 1, weights[filled]  # noise counts towards all the rows
        if counts.any():
            describe = _shares if column.levels else _means
            sizes = np.bincount(slots, counts, n_labels + 1)[1:].astype(float)
            rows = np.bincount(slots, minlength=n_labels + 1)[1:].clip(1)
            doubt = (
                _BY_CHANCE * np.sqrt(1 / rows - 1 / max(len(slots), 1)) * (rows >= _FEWEST_TO_DOUBT)
            )
            least = np.where(sizes > 0, np.maximum(_LEAST_SHIFT, doubt), np.inf)
            for label, trait in describe(column, values[filled], slots, counts, sizes, least):
                found[label].append(trait)
    return [most_telling(traits) for traits in found]


def array_traits(
    points: Matrix, names: Sequence[Any] | None, labels: Ints, weights: Floats, n_labels: int
) -> list[list[Trait]]:
    """The same for coordinates, which may be sparse, and very many."""
    space = Space.fit(points, "euclidean", standardize=True, weights=weights)
    assert space.center is not None and space.scale is not None
    raw, step = Space("euclidean", space.prescale, constants=space.constants), block_rows(points)
    found: list[list[Trait]] = [[] for _ in range(n_labels)]
    for label, rows in enumerate(members(labels + 1)[1:]):
        if not (total := weights[rows].sum()):
            continue
        blocks = (rows[start : start + step] for start in range(0, len(rows), step))
        means = np.asarray(sum(weights[b] / total @ raw.embed(points[b]) for b in blocks))
        shifts = (means - space.center) / space.scale
        telling = np.flatnonzero(abs(shifts) >= _LEAST_SHIFT)
        for column in telling[np.argsort(-abs(shifts[telling]).round(9), kind="stable")[:SHOWN]]:
            values = means[column] / space.prescale, space.center[column] / space.prescale
            name = int(column) if names is None else names[column]
            found[label].append(Trait(name, *map(float, (*values, shifts[column]))))
    return found


def most_telling(traits: Sequence[Trait]) -> list[Trait]:
    """Ties go to the first column."""
    return sorted(traits, key=lambda trait: -round(abs(trait.shift), 9))[:SHOWN]


def cluster_sums(rows: Matrix, labels: Ints, n_clusters: int, weights: Floats | None) -> Floats:
    """For each cluster and column, the sum of the filled cells, and then their number."""
    from scipy.sparse import csr_array

    kept = np.flatnonzero(labels >= 0)
    counts = np.ones(len(kept)) if weights is None else weights[kept]
    holds = csr_array((counts, (labels[kept], kept)), (n_clusters, len(labels)))
    if not is_sparse(rows) and np.isnan(rows.min()):
        return np.array([holds @ np.nan_to_num(rows), holds @ ~np.isnan(rows)])
    sums = (holds @ rows).toarray() if is_sparse(rows) else holds @ rows
    return np.array(np.broadcast_arrays(sums, holds.sum(axis=1)[:, None]))


def _shares(
    column: Column, cells: Floats, slots: Ints, counts: Floats, sizes: Floats, least: Floats
) -> Iterator[tuple[int, Trait]]:
    """For each cluster, the value that is most over-represented in it."""
    codes, clustered = cells.astype(np.int64), slots > 0
    overall = np.bincount(codes, counts) / counts.sum()
    labels, levels, held = sum_by_pairs(slots[clustered] - 1, codes[clustered], counts[clustered])
    own = held / np.maximum(sizes[labels], 1e-300)
    best = heaviest(labels, (own - overall[levels]).round(9))
    for label, level, share in zip(labels[best], levels[best], own[best].tolist(), strict=True):
        usual = float(overall[level])
        # A floor, or one row with a rare value would outweigh everything.
        if (shift := (share - usual) / max(usual * (1 - usual), 0.05) ** 0.5) >= least[label]:
            yield label, Share(f"{column.name} = {column.levels[level]}", share, usual, shift)


def _means(
    column: Column, cells: Floats, slots: Ints, counts: Floats, sizes: Floats, least: Floats
) -> Iterator[tuple[int, Trait]]:
    cells, total = cells.astype(float), counts.sum()
    if column.kind == LONGITUDE:
        cells = east_of(cells, emptiest_meridian(cells))
    if not (unit := np.ptp(cells / 2)):
        return
    values = (cells / 2 - cells[0] / 2) / unit  # huge or tiny values must survive being squared
    overall = counts @ values / total
    deviation = np.sqrt(counts @ (values - overall) ** 2 / max(total - 1, total / 2)) or np.inf
    means = np.bincount(slots, counts * values, len(sizes) + 1)[1:] / np.maximum(sizes, 1e-300)

    def shown(mean: float) -> Any:
        value = float(cells[0] + mean * unit * 2)
        if column.kind == LONGITUDE and abs(value) > 180:
            return (value + 180) % 360 - 180
        return column.value(np.floor(value)) if column.kind == DATE else value

    shifts = (means - overall) / deviation
    for label in np.flatnonzero(abs(shifts) >= least).tolist():
        yield label, Trait(column.name, shown(means[label]), shown(overall), float(shifts[label]))
