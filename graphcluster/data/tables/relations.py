"""How much each column says about groups: by how it goes with the others, or by gaps of its own.

Columns that are related by definition, such as a one-hot category or a city and its country, are
one *variable*. Variables are numbered by their first columns.
"""

from collections import defaultdict
from statistics import NormalDist

import numpy as np

from graphcluster.data.tables.sample import Sample, Tally
from graphcluster.support.arrays import (
    Floats,
    Ints,
    Mask,
    run_starts,
)
from graphcluster.support.text import words

_MOST_PARTNERS = 100  # in a wider table, each column is compared with only this many
_COMPARED_CELLS = 160_000  # for each column: the more partners, the fewer rows
_FALSE_ALARM, _FALSE_ALARM_FOR_A_COLUMN = 0.002, 0.01
_CLOSE = 0.5  # a V² above which one column may be a function of the other, but for empty cells
_POWER = 0.25  # on V², so a weight is the square root of Cramér's V
_LEAST_FOR_MEASURED = 0.4  # a small table, or a small group, can hide a relation from the test
_UNKNOWN, _EMPTY_LEVEL, _FIRST = range(3)  # the codes of cells; levels and bins follow
_MOST_WORDS = 4  # of the name of a one-hot variable


def column_weights(sample: Sample, n_levels: Ints, is_discrete: Mask) -> tuple[Floats, Ints]:
    """From 0 to 1 for each column, and the variable that it is a part of.

    `n_levels` is the number of levels that count in each category, and 0 for other columns.
    Columns that restate each other are one variable, and their relation is no evidence.
    """
    n_bins = int(np.clip(np.sqrt(sample.size / 10), 2, 8))
    columns = zip(sample.cells.T, sample.tallies, n_levels, strict=True)
    codes = np.array([_codes(cells, tally, n, n_bins) for cells, tally, n in columns], np.int16)
    count = min(len(codes), _MOST_PARTNERS)
    partners = np.arange(count) * len(codes) // count
    shares = sample.counts[: _COMPARED_CELLS // count] / sample.counts.sum()
    scores, relations, determines = _relations(codes, partners, shares * sample.size)
    relations *= scores > -NormalDist().inv_cdf(_FALSE_ALARM_FOR_A_COLUMN / count)
    significant = -NormalDist().inv_cdf(_FALSE_ALARM / max(1, len(codes) * (count - 1) / 2))

    def strongest(variables: Ints) -> Floats:
        """For each column, with one of another variable; all 0 if no relation is significant."""
        are_apart = variables[:, None] != variables[partners]
        return (relations * are_apart).max(axis=1) * (scores[are_apart] >= significant).any()

    restates = determines & (relations > _CLOSE) & is_discrete[:, None] & is_discrete[partners]
    firsts, places = np.nonzero(restates)
    variables = _one_hot_variables(sample)
    joined = _joined(variables, variables[np.c_[firsts, partners[places]]])
    if strongest(joined).any():  # or else the columns that agree are all there is
        variables = joined
    strengths, is_measured = strongest(variables), ~is_discrete & (sample.n_values > 1)
    best = strengths.max() or 1.0
    for position in np.flatnonzero(is_measured & (strengths == 0)):
        strengths[position] = best * has_gap(sample.tallies[position], sample.size)
    weights, is_telling = (strengths / best) ** _POWER, strengths > 0
    # Beside discrete columns alone, noise would draw each of their combinations out into a line.
    if (is_telling & ~is_discrete).any() or not is_telling.any():
        weights = np.maximum(weights, _LEAST_FOR_MEASURED * is_measured)
    return weights, variables


def _relations(codes: np.ndarray, partners: Ints, counts: Floats) -> tuple[Floats, Floats, Mask]:
    """For each column and partner, from as many rows as there are `counts`.

    How many standard errors their relation is from chance; Cramér's V², less chance; and whether
    the column's value always tells the partner's.
    """
    sizes = codes.max(axis=1, initial=_EMPTY_LEVEL) + 1
    starts, n_codes = run_starts(sizes)[:-1], sizes.sum()
    places, counts = codes[:, : len(counts)] + starts[:, None], np.tile(counts, len(codes))

    def test(partner: int) -> Floats:
        """The partner's cross-tabulations with all the columns, side by side."""
        cells = places + (places[partner] - starts[partner]) * n_codes
        tables = np.bincount(cells.ravel(), counts, sizes[partner] * n_codes).reshape(-1, n_codes)
        tables[_UNKNOWN] = tables[:, starts + _UNKNOWN] = 0
        down, across = np.add.reduceat(tables, starts, axis=1), tables.sum(axis=0)
        totals = np.maximum(down.sum(axis=0), 1e-300)
        expected = (down / totals).repeat(sizes, axis=1) * across
        ratios = np.divide(tables, expected, out=np.ones_like(tables), where=tables > 0)
        terms = (tables * (ratios - 1)).sum(axis=0), 2 * (tables * np.log(ratios)).sum(axis=0)
        pearson, g_test, width = np.add.reduceat([*terms, across > 0], starts, axis=1)
        meanings = np.count_nonzero(tables[_FIRST:], axis=0)  # the partner's values beside each
        meanings[starts + _EMPTY_LEVEL] = 0
        height, most = np.count_nonzero(down, axis=0), np.maximum.reduceat(meanings, starts)
        return np.array([pearson / totals, g_test / totals, width, height, totals, most])

    pearson, g_test, width, height, n_rows, meanings = np.dstack(list(map(test, partners)))
    width, height, n_rows = np.maximum([width - 1, height - 1, n_rows - 1], 1)
    freedom = width * height
    # Pearson's statistic is fooled by rare values, and the G-test by many small cells.
    chi_squares, variance = (n_rows + 1) * np.minimum(pearson, g_test), 2 / (9 * freedom)
    scores = (np.cbrt(chi_squares / freedom) - 1 + variance) / np.sqrt(variance)  # Wilson-Hilferty
    strengths = np.maximum(pearson - freedom / n_rows, 0) / np.minimum(width, height)
    return scores, strengths, meanings <= 1


def _codes(cells: Floats, tally: Tally, n_levels: int, n_bins: int) -> np.ndarray:
    """A category's level, if it counts, or a number's bin. Bins hold equal numbers of rows."""
    if n_levels:
        codes = np.where(cells >= n_levels, _UNKNOWN, cells + _FIRST)
        return np.nan_to_num(codes, nan=_EMPTY_LEVEL)
    bins = np.arange(len(tally.values))
    if len(bins) > n_bins:
        middles = np.cumsum(tally.counts) - tally.counts / 2
        bins = (middles / tally.counts.sum() * n_bins + 1e-9).astype(int)
    lasts = np.flatnonzero(np.diff(bins, append=n_bins))  # each bin's last value; NaN comes after
    return np.append(bins[lasts] + _FIRST, _UNKNOWN)[np.searchsorted(tally.values[lasts], cells)]


def has_gap(tally: Tally, size: float) -> bool:
    """Whether a stretch of values is far thinner than one on each side of it."""
    values, counts = tally.values / np.ptp(tally.values / 2) / 2, tally.counts
    n_bins, steps = int(np.clip(np.sqrt(size) / 1.5, 3, 40)), np.diff(values)
    # A rounded value stands for the whole of its step.
    halves = np.minimum(np.append(steps[0], steps), np.append(steps, steps[-1])) / 2
    ends = np.cumsum(counts)
    edges = np.interp(
        np.linspace(0, ends[-1], n_bins + 1),
        np.column_stack((ends - counts, ends)).ravel(),
        np.column_stack((values - halves, values + halves)).ravel(),
    )
    widths = np.log(np.maximum(np.diff(edges), 1e-300))
    before, after = np.minimum.accumulate(widths), np.minimum.accumulate(widths[::-1])[::-1]
    depth = (widths - np.maximum(before, after)).max()
    return bool(depth > max(np.log(2), 4 * np.sqrt(2 * n_bins / size)))  # four standard errors


def _one_hot_variables(sample: Sample) -> Ints:
    """Each column's. Flags share one if their names start alike, and no two are both set."""
    variables, is_set = np.arange(len(sample.columns)), {}
    for position, (column, tally) in enumerate(zip(sample.columns, sample.tallies, strict=True)):
        values = list(map(column.value, tally.values[:3].tolist()))
        if set(values) in ({0, 1}, {"False", "True"}):
            is_set[position] = sample.cells[:, position] == tally.values[values.index(max(values))]
    for n_words in range(1, _MOST_WORDS + 1):
        by_stem = defaultdict(list)
        for position in is_set:
            by_stem[tuple(words(str(sample.columns[position].name))[:n_words])].append(position)
        for flags in by_stem.values():
            if len(flags) > 1 and np.sum([is_set[flag] for flag in flags], axis=0).max() == 1:
                variables[flags] = flags[0]
                is_set = {flag: rows for flag, rows in is_set.items() if flag not in flags}
    return variables


def _joined(variables: Ints, pairs: Ints) -> Ints:
    """Make one variable of each pair. Three or more that agree stay apart: they show groups."""
    pairs = np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]]), axis=0)
    firsts, seconds = pairs[(np.bincount(pairs.ravel())[pairs] == 1).all(axis=1)].T
    new_numbers = np.arange(len(variables))
    new_numbers[seconds] = firsts
    return new_numbers[variables]
