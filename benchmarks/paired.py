"""Comparing two methods set by set, over subsets and seeds, with a standard error."""

import argparse
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import issparse

from benchmarks.generated import seeded
from benchmarks.scoring import cluster_count
from benchmarks.suites import LabelledSet


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--subsets", type=int, default=0, metavar="N", help="add N subsets of each set")
    add("--seeds", type=int, default=1, metavar="N", help="average over N seeds and row orders")


def difference(scores: Sequence[float], others: Sequence[float]) -> str:
    """The mean of the differences, set by set, and its standard error."""
    gaps = np.subtract(scores, others)
    error = f" ± {gaps.std(ddof=1) / np.sqrt(len(gaps)):.3f}" if len(gaps) > 1 else ""
    return f"{gaps.mean():+.3f}{error}"


def variants(labelled: LabelledSet, n_subsets: int, n_seeds: int) -> list[LabelledSet]:
    """The set and its subsets, each once for every seed.

    They are not independent, so their scores are averaged into one before sets are compared.
    """
    subsets = (_subset(labelled, number) for number in range(n_subsets))
    problems = [labelled, *(each for each in subsets if cluster_count(each.references[0]) > 1)]
    return [_reordered(problem, seed) for problem in problems for seed in range(n_seeds)]


def _subset(labelled: LabelledSet, number: int) -> LabelledSet:
    """Half or more of the classes, and half or more of their rows, less nodes left with no edge."""
    rng, reference = seeded(labelled.name, number), labelled.references[0]
    classes = rng.permutation(np.unique(reference[reference != 0]))
    kept = classes[: max(2, round(len(classes) * rng.uniform(0.5, 1)))]
    is_drawn = rng.random(len(reference)) < rng.uniform(0.5, 1)
    rows = np.flatnonzero(is_drawn & np.isin(reference, [0, *kept]))
    if issparse(labelled.data):
        rows = rows[np.diff(labelled.data[rows][:, rows].indptr) > 0]
    return _take(labelled, rows)


def _reordered(labelled: LabelledSet, seed: int) -> LabelledSet:
    """Most peers depend on the order of the rows, so each seed but 0 has an order of its own."""
    if not seed:
        return labelled
    order = np.random.default_rng(seed).permutation(len(labelled.references[0]))
    return replace(_take(labelled, order), seed=seed)


def _take(labelled: LabelledSet, rows: np.ndarray) -> LabelledSet:
    data = labelled.data
    if issparse(data):
        data = data[rows][:, rows].sorted_indices()
    else:
        data = data[rows] if isinstance(data, np.ndarray) else data.iloc[rows]
    return replace(labelled, data=data, references=[each[rows] for each in labelled.references])
