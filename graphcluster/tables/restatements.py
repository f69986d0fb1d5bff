"""Columns that are related by definition: a one-hot category, or a city and its country.

Such columns are one *variable*. Variables are numbered by their first columns.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from graphcluster.graph.csr import Graph
from graphcluster.support.arrays import Ints
from graphcluster.support.names import words
from graphcluster.tables.columns import Column
from graphcluster.tables.sample import Sample

_MOST_WORDS = 4  # of the name of a one-hot variable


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
