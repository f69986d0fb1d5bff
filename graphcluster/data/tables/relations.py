"""How much each column says about groups: by how it goes with the others, or by gaps of its own.

Columns that are related by definition, such as a one-hot category or a city and its country, are
one *variable*. Variables are numbered by their first columns.
"""

from collections import defaultdict
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from graphcluster.data.tables.columns import Column
from graphcluster.data.tables.sample import Sample, Tally
from graphcluster.graph.csr import Graph
from graphcluster.support.arrays import Floats, Ints, Mask
from graphcluster.support.names import words
from graphcluster.support.runtime import kernel

_MOST_PARTNERS = 100  # in a wider table, each column is compared with only this many
_FALSE_ALARM, _FALSE_ALARM_FOR_A_COLUMN = 0.002, 0.01
_CLOSE = 0.5  # a V² above which one column may be a function of the other, but for empty cells
_POWER = 0.25  # on V², so a weight is the square root of Cramér's V
_LEAST_FOR_MEASURED = 0.4  # a small table, or a small group, can hide a relation from the test
_MOST_WORDS = 4  # of the name of a one-hot variable


def column_weights(
    sample: Sample, columns: Sequence[Column], n_levels: Ints, is_discrete: Mask
) -> tuple[Floats, Ints]:
    """From 0 to 1 for each column, and the variable that it is a part of.

    `n_levels` is the number of levels that count in each category, and 0 for other columns.
    Columns that restate each other are one variable, and their relation is no evidence.
    """
    codes, variables = _codes(sample, n_levels), one_hot_variables(sample, columns)
    relations = _Relations(sample, codes)
    joined = with_restatements(variables, codes, n_levels, relations.close_pairs(is_discrete))
    if relations.strongest(joined).any():  # or else the columns that agree are all there is
        variables = joined
    strengths = relations.strongest(variables)
    best, varies = strengths.max() or 1.0, sample.varies
    for position in np.flatnonzero(~is_discrete & (strengths == 0) & varies):
        strengths[position] = best * has_gap(sample.tallies[position], sample.size)
    weights, is_telling = (strengths / best) ** _POWER, strengths > 0
    # Beside discrete columns alone, noise would draw each of their combinations out into a line.
    if (is_telling & ~is_discrete).any() or not is_telling.any():
        weights = np.maximum(weights, _LEAST_FOR_MEASURED * (~is_discrete & varies))
    return weights, variables


class _Relations:
    """Cramér's V², less chance, between each column and some partners."""

    def __init__(self, sample: Sample, codes: np.ndarray) -> None:
        count = min(len(codes), _MOST_PARTNERS)
        self._partners = np.unique(np.linspace(0, len(codes) - 1, count).astype(int))
        shares = sample.counts / sample.counts.sum()
        pearson, information, freedom, rank, filled = _cross_tabulate(codes, self._partners, shares)
        n_rows = np.maximum(sample.size * filled, 2)
        # Pearson's statistic is fooled by rare values, and the G-test by many small cells.
        self._scores = _normal_scores(n_rows * np.minimum(pearson, 2 * information), freedom)
        self._strengths = np.maximum(pearson - freedom / (n_rows - 1), 0) / rank
        self._strengths *= self._scores > _bar(_FALSE_ALARM_FOR_A_COLUMN / count)

    def strongest(self, variables: Ints) -> Floats:
        """For each column, with one of another variable; 0 if none is significant."""
        are_apart = variables[:, None] != variables[self._partners]
        n_tests = max(1, len(variables) * (len(self._partners) - 1) / 2)
        if self._scores.max(where=are_apart, initial=0) < _bar(_FALSE_ALARM / n_tests):
            return np.zeros(len(variables))
        return (self._strengths * are_apart).max(axis=1)

    def close_pairs(self, among: Mask) -> Ints:
        columns, places = np.nonzero((self._strengths > _CLOSE) & among[:, None])
        return np.column_stack((columns, self._partners[places]))[among[self._partners[places]]]


def _bar(false_alarm: float) -> float:
    return -NormalDist().inv_cdf(false_alarm)


def _codes(sample: Sample, n_levels: Ints) -> np.ndarray:
    """By column: a category's level, or its count of levels if empty; a number's bin; or -1."""
    n_bins = int(np.clip(np.sqrt(sample.size / 10), 2, 8))
    codes = [
        np.nan_to_num(np.where(cells >= levels, -1, cells), nan=levels)
        if levels
        else _bins(cells, tally, n_bins)
        for cells, tally, levels in zip(sample.cells.T, sample.tallies, n_levels, strict=True)
    ]
    return np.array(codes, np.int16)


def _bins(cells: Floats, tally: Tally, n_bins: int) -> Ints:
    """Bins with equal numbers of rows, and -1 for an empty cell."""
    bins = np.arange(len(tally.values))
    if len(bins) > n_bins:
        middles = np.cumsum(tally.counts) - tally.counts / 2
        bins = (middles / tally.counts.sum() * n_bins + 1e-9).astype(int)
    lasts = np.flatnonzero(np.diff(bins, append=n_bins))  # each bin's last value
    return np.append(bins[lasts], -1)[np.searchsorted(tally.values[lasts], cells)]


def _normal_scores(chi_squares: Floats, freedom: Floats) -> Floats:
    """Wilson and Hilferty's approximation."""
    variance = 2 / (9 * freedom)
    return (np.cbrt(chi_squares / freedom) - 1 + variance) / np.sqrt(variance)


@kernel
def _cross_tabulate(codes: np.ndarray, partners: Ints, shares: Floats) -> Floats:
    """By column and partner: φ², mutual information, degrees of freedom, rank, filled share."""
    found = np.zeros((5, len(codes), len(partners)))
    found[2:4] = 1
    sizes = np.full(len(codes), 2)
    for column in range(len(codes)):
        for code in codes[column]:
            sizes[column] = max(sizes[column], code + 2)
    for column in range(len(codes)):
        for place, other in enumerate(partners):
            if other == column:
                continue
            table = np.zeros((sizes[column], sizes[other]))  # the first row and column are empties
            for row in range(len(shares)):
                table[codes[column, row] + 1, codes[other, row] + 1] += shares[row]
            down, across, total = np.zeros(sizes[column]), np.zeros(sizes[other]), 0.0
            for a in range(1, len(down)):
                for b in range(1, len(across)):
                    down[a] += table[a, b]
                    across[b] += table[a, b]
                    total += table[a, b]
            height = width = -1
            for share in down:
                height += share > 0
            for share in across:
                width += share > 0
            if min(height, width) < 1:
                continue
            for a in range(1, len(down)):
                for b in range(1, len(across)):
                    if table[a, b] > 0:
                        ratio = table[a, b] * total / (down[a] * across[b])
                        found[0, column, place] += table[a, b] / total * (ratio - 1)
                        found[1, column, place] += table[a, b] / total * np.log(ratio)
            found[2, column, place], found[3, column, place] = height * width, min(height, width)
            found[4, column, place] = total
    return found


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


def one_hot_variables(sample: Sample, columns: Sequence[Column]) -> Ints:
    """Each column's. Flags share one if their names start alike, and no two are both set."""
    variables, is_set = np.arange(len(columns)), {}
    for position, (column, tally) in enumerate(zip(columns, sample.tallies, strict=True)):
        values = list(map(column.value, tally.values[:3].tolist()))
        if set(values) in ({0, 1}, {"False", "True"}):
            is_set[position] = sample.cells[:, position] == tally.values[values.index(max(values))]
    for n_words in range(1, _MOST_WORDS + 1):
        by_stem = defaultdict(list)
        for position in is_set:
            by_stem[tuple(words(str(columns[position].name))[:n_words])].append(position)
        for flags in by_stem.values():
            if len(flags) > 1 and np.sum([is_set[flag] for flag in flags], axis=0).max() == 1:
                variables[flags] = flags[0]
                is_set = {flag: rows for flag, rows in is_set.items() if flag not in flags}
    return variables


def with_restatements(variables: Ints, codes: np.ndarray, n_levels: Ints, pairs: Ints) -> Ints:
    """Join two variables if a column of one is a function of one of the other, among `pairs`.

    Three or more that agree so well are left apart, as that is what real groups look like.
    """
    is_filled = (codes >= 0) & (codes != np.where(n_levels, n_levels, -1)[:, None])
    exact = [
        (first, second)
        for first, second in pairs.tolist()
        if _determines(*codes[[first, second]][:, is_filled[first] & is_filled[second]])
    ]
    if not exact:
        return variables
    tails, heads = variables[np.array(exact)].T
    families = Graph.from_edges(len(codes), tails, heads, np.ones(len(exact))).components()
    firsts = np.unique(families, return_index=True)[1]
    return np.where(np.bincount(families)[families] == 2, firsts[families], variables)[variables]


def _determines(codes: np.ndarray, others: np.ndarray) -> bool:
    meanings = np.zeros(codes.max(initial=0) + 1, others.dtype)
    meanings[codes] = others
    return bool((meanings[codes] == others).all())
