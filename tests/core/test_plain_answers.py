"""Inputs with a plain right answer, which holds both with the count and without it."""

import numpy as np
import pytest
from samples import assert_same_partition, mixture
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_rand_score

import graphcluster as gc

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def assert_found(points, truth, least=0.99, **options):
    count = len(set(truth))
    for n_clusters in None, count:
        result = gc.cluster(points, n_clusters, **options)
        assert result.n_clusters == count
        assert adjusted_rand_score(truth, result.labels) >= least
    return result


def directions(rng, count, n_columns):
    vectors = rng.normal(size=(count, n_columns))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@pytest.mark.parametrize("n_rows", [3000, 19_000, 60_000])
def test_ages_in_whole_years(rng, n_rows):
    truth = rng.integers(3, size=n_rows)
    ages = np.round(rng.normal(np.array([28, 45, 66])[truth], 4))
    incomes = rng.normal(np.array([30e3, 90e3, 45e3])[truth], 7e3)
    people = np.column_stack([ages, incomes])
    result = assert_found(people, truth, standardize=True)
    assert np.array_equal(result.predict(people), result.labels)


def test_edges_between_rounded_rows_keep_their_true_lengths(rng):
    points = np.column_stack([rng.integers(8, size=2000), rng.normal(size=2000)])
    tails, heads, lengths = np.transpose(list(gc.knn_graph(points).edges(data="distance")))
    steps = points[tails.astype(int)] - points[heads.astype(int)]
    assert steps[:, 0].any()
    assert lengths == pytest.approx(np.linalg.norm(steps, axis=1))


@pytest.mark.parametrize("n_rows", [2000, 100_000])
def test_one_coarsely_rounded_column(rng, n_rows):
    truth = rng.integers(4, size=n_rows)
    assert_found(np.round(rng.normal(7 * truth))[:, None], truth)


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_many_groups_of_five(rng, store):
    truth = np.repeat(np.arange(60), 5)
    points = rng.normal(directions(rng, 60, 64)[truth], 0.03)
    assert_found(store(points), truth, metric="cosine")


def test_groups_of_eight_along_the_axes(rng):
    truth = np.repeat(np.arange(12), 8)
    assert_found(rng.normal(19 * np.eye(20)[truth]), truth)


@pytest.mark.parametrize("spread", [0.1, 0.001])
def test_tiny_groups_beside_a_large_one(rng, spread):
    truth = np.repeat(np.arange(21), [400] + [6] * 20)
    centres = 15 * np.column_stack(np.divmod(truth, 5))
    assert_found(rng.normal(centres, np.where(truth, spread, 1)[:, None]), truth, least=1)


def test_near_copies_of_a_few_rows(rng):
    truth = np.repeat(np.arange(4), 100)
    points = rng.normal(directions(rng, 4, 64)[truth], 0.05)
    copied = np.repeat(rng.choice(400, 8, replace=False), 15)
    points = np.vstack([points, rng.normal(points[copied], 0.001)])
    assert_found(points, np.append(truth, truth[copied]), least=1, metric="cosine")


@pytest.mark.parametrize("copies", [2, 4, 20])
@pytest.mark.parametrize("n_columns", [1, 2, 30])
def test_near_copies_of_every_row(rng, n_columns, copies):
    points, truth = mixture(400, n_columns, n_groups=3, spread=0.4)
    points = rng.normal(np.repeat(points, copies, axis=0), 1e-6)
    assert_found(points, np.repeat(truth, copies))


def test_near_copies_in_a_condensed_cloud(rng):
    points = rng.random((25_000, 2))
    copies = rng.normal(np.repeat(points[:500], 15, axis=0), 1e-8)
    assert gc.cluster(np.vstack([points, copies])).n_clusters == 1


@pytest.mark.parametrize("n_rows", [39_000, 100_000])
def test_a_hundred_rows_among_many(rng, n_rows):
    points, truth = rng.normal(size=(n_rows, 10)), np.arange(n_rows) % 2
    points[:, 0] += 12 * truth
    points[:100], truth[:100] = rng.normal(9 * np.eye(10)[1], 0.3, (100, 10)), 2
    assert np.flatnonzero(assert_found(points, truth).labels == 2).tolist() == list(range(100))


@pytest.mark.parametrize(("n_rows", "value"), [(2000, 0), (2000, 1e6), (30_000, 3)])
@pytest.mark.parametrize("n_columns", [1, 2])
def test_constant_columns_change_nothing(rng, n_rows, n_columns, value):
    points = rng.normal(size=(n_rows, n_columns))
    points[n_rows // 2 :, 0] += 3.5
    padded = np.pad(points, ((0, 0), (1, 3)), constant_values=value)
    for count in 2, None:
        assert np.array_equal(gc.cluster(padded, count).labels, gc.cluster(points, count).labels)


def test_heaps_of_identical_rows_beside_a_cloud(rng):
    points = np.vstack([rng.normal(size=(300, 2)), np.repeat([[20, 0], [0, -20]], 40, axis=0)])
    assert_same_partition(gc.cluster(points).labels, np.repeat([0, 1, 2], [300, 40, 40]))


def test_topics_of_short_texts(rng):
    """Most words are common to all topics, so a text is little nearer to its own than to others."""
    truth, frequencies = rng.integers(12, size=1500), 1 / np.arange(1, 3001)
    common = rng.choice(3000, (1500, 7), p=frequencies / frequencies.sum())
    own = 3000 + 50 * truth[:, None] + (50 * rng.random((1500, 3)) ** 3).astype(int)
    texts = [" ".join(f"w{word}" for word in words) for words in np.hstack([common, own])]
    vectors = TfidfVectorizer().fit_transform(texts)
    given, chosen = (
        adjusted_rand_score(truth, gc.cluster(vectors, count, metric="cosine").labels)
        for count in (12, None)
    )
    assert given > 0.5
    assert chosen > 2 / 3 * given
