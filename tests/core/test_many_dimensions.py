"""With no k, groups that overlap in many dimensions are found, and nothing else is split."""

import tracemalloc

import numpy as np
import pytest
from samples import assert_same_partition
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

import graphcluster as gc


def overlapping(n_groups, n_columns, n_rows=1600):
    """Far apart along the lines between them, but no farther than neighbours are."""
    rng = np.random.default_rng(0)
    truth = rng.integers(n_groups, size=n_rows)
    directions = np.linalg.qr(rng.normal(size=(n_columns, n_groups)))[0].T
    return 4.4 * directions[truth] + rng.normal(size=(n_rows, n_columns)), truth


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("n_groups", "n_columns"), [(2, 80), (4, 100), (8, 60)])
def test_overlapping_groups_are_found(n_groups, n_columns, store):
    points, truth = overlapping(n_groups, n_columns)
    result = gc.cluster(store(points))
    assert result.n_clusters == n_groups
    assert adjusted_rand_score(truth, result.labels) > 0.9


def test_a_far_group_does_not_hide_them():
    points, truth = overlapping(4, 100)
    result = gc.cluster(np.vstack([points, np.random.default_rng(1).normal(9, 1, (200, 100))]))
    assert result.n_clusters == 5
    assert adjusted_rand_score(np.append(truth, [4] * 200), result.labels) > 0.9


def test_they_keep_to_the_least_size():
    points, _ = overlapping(4, 100)
    assert gc.cluster(points, min_cluster_size=300).n_clusters == 4
    assert gc.cluster(points, min_cluster_size=500).sizes.min() >= 500


def test_they_do_not_depend_on_order_or_units():
    points, _ = overlapping(4, 100)
    labels = gc.cluster(points).labels
    assert_same_partition(gc.cluster(points[::-1] * 1e-150).labels[::-1], labels)
    assert_same_partition(gc.cluster(points * 2.54 + 1e5).labels, labels)


CLOUDS = {
    "more columns than rows": lambda rng: rng.normal(size=(150, 600)),
    "stretched": lambda rng: rng.normal(size=(2000, 30)) / np.arange(1, 31) ** 0.6,
    "heavy tails": lambda rng: rng.standard_t(3, (2000, 20)),
    "flags": lambda rng: rng.random((2000, 12)) < 0.3,
    "ratings": lambda rng: rng.integers(5, size=(2000, 6)),
    "one-hot": lambda rng: np.eye(3)[rng.integers(3, size=(1000, 6))].reshape(1000, -1),
}


@pytest.mark.parametrize("name", CLOUDS)
def test_one_wide_cloud_stays_one_cluster(name):
    assert gc.cluster(CLOUDS[name](np.random.default_rng(0))).n_clusters == 1


def test_unrelated_flags_do_not_split_groups():
    rng = np.random.default_rng(0)
    truth = rng.integers(4, size=6000)
    measures = 8 * np.eye(8)[truth] + rng.normal(size=(6000, 8))
    result = gc.cluster(np.hstack((measures, 2 * (rng.random((6000, 3)) < 0.5))))
    assert_same_partition(result.labels, truth)


def test_a_deep_tree_over_wide_rows_needs_few_copies_of_them():
    points = np.random.default_rng(0).normal(size=(400, 500))
    options = {"merge": "chameleon2", "partition": "singletons"}
    gc.cluster(points, 2, **options)  # so that compiling is not measured
    tracemalloc.start()
    try:
        gc.cluster(points, 2, **options)
        assert tracemalloc.get_traced_memory()[1] < 30 * points.nbytes
    finally:
        tracemalloc.stop()
