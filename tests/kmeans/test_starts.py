import warnings

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.metrics import adjusted_rand_score

from graphcluster.api.estimators.kmeans import KMeans
from graphcluster.api.kmeans import STARTS, ward_labels


def start_of(points, k, init, **options):
    return KMeans(k, init=init, keep_history=True, max_iter=1, **options).fit(points).history_[0]


@pytest.mark.parametrize("init", STARTS)
def test_finds_separated_groups(init):
    truth = np.repeat([0, 1, 2], 40)
    points = np.random.default_rng(0).normal(np.array([[0, 0], [10, 0], [0, 10]])[truth], 0.3)
    assert adjusted_rand_score(truth, KMeans(3, init=init, n_init=10).fit_predict(points)) == 1


@pytest.mark.parametrize("init", STARTS)
def test_gives_k_clusters_or_one_for_each_distinct_row(init):
    for seed in range(60):
        rng = np.random.default_rng(seed)
        points = rng.integers(0, 3, (rng.integers(1, 30), 2)) * 0.1
        k = rng.integers(1, min(len(points), 12) + 1)
        distinct = len(np.unique(points, axis=0))
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            model = KMeans(k, init=init, tol=0, random_state=seed).fit(points)
        assert len(caught) == (distinct < k)
        assert len(model.cluster_centers_) == len(set(model.labels_)) == min(k, distinct)
        assert model.n_iter_ < 20
        np.testing.assert_array_equal(model.predict(points), model.labels_)


@pytest.mark.parametrize("init", ["random", "k-means++", "farthest", "hierarchical-points"])
def test_starts_on_distinct_points(init):
    points = np.random.default_rng(0).normal(size=(50, 2))
    assert len(set(map(tuple, start_of(points, 6, init))) & set(map(tuple, points))) == 6


@pytest.mark.parametrize("init", ["random", "k-means++"])
def test_the_seed_decides_the_start(init):
    points = np.random.default_rng(0).normal(size=(50, 2))
    first, again, other = (start_of(points, 4, init, random_state=seed) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_farthest_spreads_out():
    assert start_of([[0], [1], [2], [9], [20]], 3, "farthest").ravel().tolist() == [20, 0, 9]


def test_hierarchical_takes_means_or_the_points_nearest_to_them():
    points = [[0], [1], [5], [20], [24], [25]]
    assert start_of(points, 2, "hierarchical").ravel().tolist() == [2, 23]
    assert start_of(points, 2, "hierarchical-points").ravel().tolist() == [1, 24]


@pytest.mark.parametrize("k", [1, 2, 7, 40])
def test_weighted_ward_matches_scipy_on_repeated_points(k):
    rng = np.random.default_rng(k)
    points, copies = rng.normal(size=(80, 3)), rng.integers(1, 5, 80)
    expected = fcluster(linkage(points.repeat(copies, axis=0), "ward"), k, "maxclust")
    labels = ward_labels(points, copies.astype(float), k)
    assert adjusted_rand_score(expected, labels.repeat(copies)) == 1


def test_hierarchical_keeps_a_tiny_far_group_in_a_large_input():
    points = np.random.default_rng(0).normal(size=(100_000, 2))
    points[:3] += 1000
    centres = np.sort(start_of(points, 2, "hierarchical"), axis=0)
    np.testing.assert_allclose(centres, [points[3:].mean(axis=0), points[:3].mean(axis=0)])


def test_hierarchical_on_a_large_input_of_two_distinct_rows():
    with pytest.warns(UserWarning, match="distinct rows; returning 2"):
        labels = KMeans(3, init="hierarchical").fit_predict([[0.1], [0.7]] * 2000)
    assert adjusted_rand_score([0, 1] * 2000, labels) == 1
