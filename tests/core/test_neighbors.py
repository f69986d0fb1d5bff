"""Neighbour search against brute force."""

import numpy as np
import pytest
from samples import mixture
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score, pairwise_distances

import graphcluster as gc
from graphcluster.chameleon.refine.rows import RowLabeller, _vote
from graphcluster.chameleon.sites.condense import condense_points
from graphcluster.data.inputs.ordering import distinct_rows
from graphcluster.data.inputs.space import Space
from graphcluster.graph.neighbors import exact, search
from graphcluster.graph.neighbors import sparse as inverted

STORES = [np.asarray, sparse.csr_array]


def make_points(kind, n_columns):
    rng = np.random.default_rng(n_columns)
    if kind == "tied":
        points = rng.integers(-1, 2, (300, n_columns)) * (rng.random((300, n_columns)) < 0.5)
        points = points if n_columns > 3 else rng.integers(-9, 9, (300, n_columns))
    elif kind == "one-hot":
        points = np.eye(40 * n_columns)[rng.integers(40 * n_columns, size=(200, 2))].sum(axis=1)
    elif kind == "far apart":
        points = rng.normal(size=(300, n_columns)) + 1e6 * rng.integers(3, size=(300, 1))
    else:
        points = rng.normal(size=(300, n_columns)) * (rng.random((300, n_columns)) < 0.7)
    return np.unique(points[points.any(axis=1)], axis=0).astype(float)


def brute_force(distances, k):
    """Rows are in lexicographic order, so a stable sort sends ties to the smaller point."""
    others = distances + np.diag(np.full(len(distances), np.inf))
    return np.argsort(others, axis=1, kind="stable")[:, :k]


@pytest.mark.parametrize("store", STORES)
@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
@pytest.mark.parametrize("n_columns", [1, 3, 12, 40])
@pytest.mark.parametrize("kind", ["real", "tied", "one-hot", "far apart"])
def test_the_nearest_are_exact(kind, n_columns, metric, store):
    points = make_points(kind, n_columns)
    distances = cdist(points, points, metric)
    found = search.nearest_others(store(points), 7, metric == "cityblock")
    expected = brute_force(distances, 7)
    assert np.array_equal(found.indices, expected)
    assert np.allclose(found.distances, np.take_along_axis(distances, expected, axis=1))


@pytest.mark.parametrize("block", [7, 40, 1000])
@pytest.mark.parametrize("kind", ["real", "tied", "far apart"])
def test_wide_points_are_compared_once_and_exactly(kind, block, monkeypatch):
    monkeypatch.setattr(exact, "_SQUARE_ROWS", block)
    points = make_points(kind, 230)
    expected = brute_force(cdist(points, points), 7)
    assert np.array_equal(search.nearest_others(points, 7).indices, expected)
    assert search.nearest_others(points[:2], 1).indices.tolist() == [[1], [0]]


@pytest.mark.parametrize("store", STORES)
@pytest.mark.parametrize("n_columns", [2, 12, 230])
def test_groups_are_passed_over_and_missing_neighbours_are_marked(n_columns, store):
    points = make_points("real", n_columns)
    groups = (np.arange(len(points)) < 2).astype(np.int64)
    found = search.nearest_others(store(points), 3, groups=groups)
    assert np.array_equal(found.indices[2:, 0], cdist(points[2:], points[:2]).argmin(axis=1))
    assert (found.indices[2:, 2] == -1).all()
    assert np.isinf(found.distances[2:, 2]).all()


@pytest.fixture
def always_a_tree(monkeypatch):
    monkeypatch.setattr(exact, "pruning_tree", exact.KDTree)


@pytest.mark.parametrize("unit", [1e-100, 1, 1e100])
@pytest.mark.parametrize("n_columns", [2, 3, 5, 12, 40])
@pytest.mark.parametrize("kind", ["real", "tied", "far apart"])
def test_passing_over_boxes_loses_no_neighbour(kind, n_columns, unit, always_a_tree):
    points = make_points(kind, n_columns)
    assert isinstance(search.Index(points, False)._method, exact.KDTree)
    found = search.nearest_others(points * unit, 7)
    assert np.array_equal(found.indices, brute_force(cdist(points, points), 7))


def test_a_tree_serves_far_queries_and_groups(always_a_tree):
    points = make_points("real", 5)
    queries = np.vstack([points[:50] * 3, points[:50] * 1e4])
    found = search.Index(points, False).nearest(queries, 1)
    assert np.array_equal(found.indices[:, 0], cdist(queries, points).argmin(axis=1))
    assert (search.Index(points, False).nearest(points[:2] * 1e150, 2).indices >= 0).all()

    groups = (points[:, 0] > 0).astype(np.int64)
    across = np.where(groups[:, None] == groups, np.inf, cdist(points, points))
    found = search.nearest_others(points, 1, groups=groups)
    assert np.array_equal(found.indices[:, 0], across.argmin(axis=1))


def test_a_query_meets_few_points_outside_its_own_group():
    points = mixture(8000, 12, n_groups=8, spread=0.5)[0]
    batch = exact.Batch.of(points, 10)
    measured = exact.KDTree(points, batch.rows, False).search(batch, batch.rows)
    assert len(points) < measured < len(points) ** 2 / 3


def test_the_approximate_search_finds_nearly_all(monkeypatch, approximate_search):
    points = mixture(6000, 10)[0]
    expected = search.nearest_others(points, 10).indices
    monkeypatch.setattr(search, "_EXACT_ROWS", 100)
    found = search.nearest_others(points, 10).indices
    assert (found[:, :, None] == expected[:, None]).any(axis=2).mean() > 0.97
    assert (np.diff(np.sort(found)) > 0).all()


@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
def test_buckets_find_nearly_every_nearest_point_in_any_batch(metric, approximate_search):
    points, queries = np.split(mixture(5000, 12)[0], [4000])
    index = search.Index(points, metric == "cityblock", bucket_size=60)
    found, distances = index.nearest(queries, 1), cdist(queries, points, metric)
    assert not index.is_exact
    assert (found.indices[:, 0] == distances.argmin(axis=1)).mean() > 0.95
    assert np.allclose(found.distances, np.take_along_axis(distances, found.indices, axis=1))
    assert np.array_equal(index.nearest(queries[5:8], 1).indices, found.indices[5:8])
    assert np.array_equal(index.nearest(points, 1).indices[:, 0], np.arange(len(points)))


@pytest.mark.parametrize("n_columns", [1, 2, 3, 12])
@pytest.mark.parametrize("kind", ["real", "tied", "far apart"])
def test_the_nearest_point_to_a_new_one_is_exact(kind, n_columns):
    points = make_points(kind, n_columns)
    queries = np.vstack([points[::-1] + 0.5, points[:5] * 1e3])
    found, distances = search.Index(points, False).nearest(queries, 1), cdist(queries, points)
    is_nearest = distances**2 <= distances.min(axis=1, keepdims=True) ** 2 * (1 + 1e-12)
    assert np.allclose(found.distances[:, 0], distances.min(axis=1))
    assert kind != "tied" or np.array_equal(found.indices[:, 0], is_nearest.argmax(axis=1))


@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
@pytest.mark.parametrize(("n_numbers", "n_levels"), [(10, 1), (0, 5), (4, 30)])
def test_sparse_tables_keep_their_neighbours_when_lists_are_cut(
    n_numbers, n_levels, metric, monkeypatch
):
    monkeypatch.setattr(inverted, "_EXACT_WORK", 1e5)
    rng = np.random.default_rng(0)
    categories = np.eye(n_levels)[rng.integers(n_levels, size=(2000, 6))].reshape(2000, -1)
    points = np.unique(np.hstack((rng.normal(3, 2, (2000, n_numbers)), categories)), axis=0)
    rows, distances = sparse.csr_array(points), cdist(points, points, metric)
    found = search.nearest_others(rows, 5, metric == "cityblock")
    assert (found.distances <= np.sort(distances)[:, [5]] + 1e-9).mean() > 0.9
    assert np.allclose(found.distances, np.take_along_axis(distances, found.indices, axis=1))
    assert (np.diff(np.sort(found.indices)) > 0).all()
    own = search.Index(rows, metric == "cityblock").nearest(rows, 1).indices[:, 0]
    assert np.array_equal(own, np.arange(len(points)))


def test_many_sparse_rows_in_few_columns_keep_their_shapes():
    points, moons = make_moons(25_000, noise=0.05, random_state=0)
    result = gc.cluster(sparse.csr_array(points), 2)
    assert adjusted_rand_score(moons, result.labels) > 0.99


def test_a_query_beyond_single_precision_is_measured():
    points = make_points("real", 12)
    found = search.Index(points, False).nearest(points[:2] * 1e60, 2)
    assert (found.indices >= 0).all()
    assert np.allclose(found.distances.T, np.linalg.norm(points[:2], axis=1) * 1e60)


@pytest.mark.parametrize(
    ("metric", "store"),
    [(metric, store) for metric in ("euclidean", "manhattan", "cosine") for store in STORES]
    + [("haversine", np.asarray)],
)
def test_knn_graph_joins_points_when_either_is_near(metric, store):
    points = np.random.default_rng(0).uniform(-1.5, 1.5, (150, 2 if metric == "haversine" else 8))
    distances = pairwise_distances(points, metric=metric)
    graph = gc.knn_graph(store(points), 4, metric=metric)
    expected = {frozenset((u, v)) for u, row in enumerate(brute_force(distances, 4)) for v in row}
    assert set(map(frozenset, graph.edges)) == expected
    for u, v, data in graph.edges(data=True):
        assert data["distance"] == pytest.approx(distances[u, v], rel=1e-5)
        assert data["weight"] > 0


@pytest.mark.parametrize("store", STORES)
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_standardize_is_z_scoring(metric, store):
    points = np.random.default_rng(0).normal([0, 50, -3], [1, 100, 0.01], (100, 3))
    scores = (points - points.mean(axis=0)) / points.std(axis=0, ddof=1)
    if metric == "cosine" and store is sparse.csr_array:  # sparse columns are not centred
        scores = points / points.std(axis=0, ddof=1)
    graph = gc.knn_graph(store(points), 5, metric=metric, standardize=True)
    assert set(graph.edges) == set(gc.knn_graph(scores, 5, metric=metric).edges)


@pytest.mark.parametrize("store", STORES)
@pytest.mark.parametrize("seed", range(3))
def test_distinct_rows_are_in_lexicographic_order(seed, store):
    points = np.random.default_rng(seed).integers(-2, 3, (400, 4)) / 2
    firsts, of_row = distinct_rows(store(points))
    assert np.array_equal(points[firsts], np.unique(points, axis=0))
    assert np.array_equal(points[firsts][of_row], points)


@pytest.mark.parametrize("seed", range(3))
def test_wide_rows_that_differ_only_in_a_late_column_are_told_apart(seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(300, 200))
    points[:40] = points[rng.integers(40, 45, 40)]
    points[np.arange(25), rng.integers(0, 200, 25)] = 0
    firsts, of_row = distinct_rows(points)
    assert np.array_equal(points[firsts], np.unique(points, axis=0))
    assert np.array_equal(points[firsts][of_row], points)


@pytest.mark.parametrize("manhattan", [False, True])
@pytest.mark.parametrize("offset", [1e6, 1e15])
def test_neighbours_are_exact_when_one_column_lies_far_from_the_others(offset, manhattan):
    points = np.random.default_rng(0).normal(size=(300, 80)) * 1e-6
    points[:, 0] = offset
    distances = cdist(points, points, "cityblock" if manhattan else "euclidean")
    found = search.nearest_others(points, 5, manhattan)
    assert np.array_equal(found.indices, distances.argsort(axis=1)[:, 1:6])


@pytest.mark.parametrize("scale", [1, 1e-30, 1e30])
def test_manhattan_neighbours_in_many_columns_are_exact(scale):
    points = np.random.default_rng(0).normal(size=(700, 23)).round(1) * scale
    points[0] *= 1e9
    distances = cdist(points, points, "cityblock") + np.diag(np.full(700, np.inf))
    found = search.nearest_others(points, 6, manhattan=True)
    assert np.allclose(found.distances, np.sort(distances)[:, :6], rtol=1e-6, atol=0)


def test_a_small_far_group_is_found_outside_the_principal_components(approximate_search):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(2000, 300)) * (np.arange(300) < 150)
    points[:10, -1], queries = 15, rng.normal(size=(50, 300)) * (np.arange(300) < 150)
    queries[:, -1] = 15
    assert (
        search.Index(points, False, bucket_size=90).nearest(queries, 1).indices < 10
    ).mean() > 0.9


@pytest.mark.parametrize("rounded", [False, True])
def test_condensed_rows_have_their_nearest_sites_after_more_are_drawn(rounded):
    rows = np.random.default_rng(0).standard_t(2, (9000, 3)) * 5
    rows = rows.round() if rounded else rows
    found = condense_points(rows, Space("euclidean", 1.0), 500)
    assert len(found.sites) > 500
    assert np.array_equal(found.of_row, cdist(rows, found.sites).argmin(axis=1))
    assert np.array_equal(found.neighbors.indices, brute_force(cdist(found.sites, found.sites), 10))


def test_very_wide_points_are_searched_in_their_principal_components(
    monkeypatch, approximate_search
):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(2000, 12)) @ rng.normal(size=(12, 300)) + rng.normal(size=(2000, 300))
    exact = search.nearest_others(points, 10)
    monkeypatch.setattr(search, "_EXACT_ROWS", 100)
    found = search.nearest_others(points, 10)
    assert (found.indices[:, :, None] == exact.indices[:, None]).any(axis=2).mean() > 0.95
    assert np.allclose(
        found.distances, np.linalg.norm(points[:, None] - points[found.indices], axis=2)
    )


def test_a_row_whose_distances_overflow_is_not_voted_on(monkeypatch):
    # Run as Python, in which a read past the end of an array is an error.
    monkeypatch.setattr("graphcluster.chameleon.refine.rows._vote", _vote.py_func)
    sites = gc.cluster(mixture(100)[0]).model.sites
    labels = np.arange(100) % 2  # every site is at a border
    far = np.full((1, sites.points.shape[1]), 1e200)
    assert RowLabeller(sites, labels, None, labels).label_new(far)[0] in (0, 1)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_lone_row_is_not_noise():
    assert gc.cluster(np.ones((1, 2)), noise=True).labels.tolist() == [0]
