import numpy as np
import pytest
from sklearn import cluster

from graphcluster.api.estimators.kmeans import KMeans


def nearest(points, centres):
    return np.square(points[:, None] - centres).sum(axis=2).argmin(axis=1)


def plain_lloyd(points, centres):
    history = [centres]
    while len(history) < 2 or not np.array_equal(history[-1], history[-2]):
        labels = nearest(points, history[-1])
        history.append(np.array([points[labels == c].mean(axis=0) for c in range(len(centres))]))
    return labels, np.array(history)


def assert_same_as_plain_lloyd(points, start):
    model = KMeans(len(start), init=start, tol=0, keep_history=True).fit(points)
    labels, history = plain_lloyd(points, start)
    np.testing.assert_array_equal(model.labels_, labels)
    np.testing.assert_allclose(model.history_, history, rtol=1e-10, atol=1e-12)
    np.testing.assert_array_equal(model.cluster_centers_, model.history_[-1])
    assert model.n_iter_ == len(history) - 1
    assert model.inertia_ == pytest.approx(np.square(points - history[-1][labels]).sum())


@pytest.mark.parametrize("columns", [1, 2, 4, 7, 33])
@pytest.mark.parametrize("k", [1, 2, 16, 35])
def test_every_iteration_matches_plain_lloyd(columns, k):
    points = np.random.default_rng(k).normal(size=(700, columns))
    assert_same_as_plain_lloyd(points, points[:k])


@pytest.mark.parametrize("seed", range(10))
def test_ties_on_a_lattice_go_to_the_first_centre(seed):
    lattice = np.random.default_rng(seed).permutation(np.mgrid[:12, :12].reshape(2, -1).T * 1.0)
    assert_same_as_plain_lloyd(lattice, lattice[:5])


def test_a_huge_point_leaves_no_trace_in_the_cluster_it_passes_through():
    points = np.array([[0.1], [0.2], [0.6], [4e20], [5e20], [6e20]])
    assert_same_as_plain_lloyd(points, np.array([[0.0], [9e20]]))


@pytest.mark.parametrize("options", [{}, {"tol": 0}, {"tol": 0.01}, {"max_iter": 3}])
def test_stops_where_scikit_learn_does(options):
    points = np.random.default_rng(0).normal(size=(5000, 3))
    ours = KMeans(9, init=points[:9], **options).fit(points)
    theirs = cluster.KMeans(9, init=points[:9], **options).fit(points)
    assert ours.n_iter_ == theirs.n_iter_
    np.testing.assert_array_equal(ours.labels_, theirs.labels_)
    np.testing.assert_allclose(ours.transform(points), theirs.transform(points))
    assert ours.score(points[:50]) == pytest.approx(theirs.score(points[:50]))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_threads_change_no_bit_and_bounds_skip_no_change(dtype):
    points = np.random.default_rng(0).normal(size=(30_000, 10)).astype(dtype)
    one, three = (KMeans(7, max_iter=40, n_jobs=jobs).fit(points) for jobs in (1, 3))
    np.testing.assert_array_equal(one.cluster_centers_, three.cluster_centers_)
    np.testing.assert_array_equal(one.labels_, three.labels_)
    np.testing.assert_array_equal(one.labels_, one.predict(points))


@pytest.mark.parametrize(
    ("scale", "offset", "dtype"),
    [(1e-200, 0, float), (1e200, 0, float), (1, 1e9, float), (1e25, 0, np.float32)],
)
def test_units_and_offset_do_not_matter(scale, offset, dtype):
    points = np.random.default_rng(0).normal(size=(300, 2))
    moved = (points * scale + offset).astype(dtype)
    expected, model = KMeans(5).fit(points), KMeans(5).fit(moved)
    np.testing.assert_array_equal(model.labels_, expected.labels_)
    np.testing.assert_array_equal(model.predict(moved), expected.labels_)
    centres = (model.cluster_centers_ - offset) / scale
    np.testing.assert_allclose(centres, expected.cluster_centers_, atol=1e-5)


def test_an_idle_centre_moves_to_the_worst_served_point():
    model = KMeans(3, init=[[0], [10], [1000]]).fit([[0], [1], [10], [11], [30]])
    assert model.labels_.tolist() == [0, 0, 1, 1, 2]


def test_a_cluster_that_empties_on_the_last_iteration_is_refilled():
    points = [[-1.2], [-1.0], [1.0], [1.3]]
    model = KMeans(3, init=[[-2.2], [0], [2.2]], max_iter=1).fit(points)
    assert model.labels_.tolist() == [0, 0, 1, 2]
    np.testing.assert_array_equal(model.predict(points), model.labels_)
