"""With no k, the count is the plain one, however many rows there are."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score, silhouette_score

import graphcluster as gc
from graphcluster.strategies import CutAndValley, Strategy
from graphcluster.strategies.default.levels import silhouettes

NAMES = ["age", "spend", "visits", "weight", "height", "rent", "speed", "price", "depth", "score"]


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


def table(points):
    return pd.DataFrame(points, columns=NAMES[: points.shape[1]])


def assert_count(data, truth, least=0.99, **options):
    result = gc.cluster(data, **options)
    assert result.n_clusters == len(set(truth))
    assert adjusted_rand_score(truth, result.labels) >= least


def bookings(rng, n_rows):
    """Four kinds of guest, and several columns whose few values tie many rows together."""
    kind = rng.integers(4, size=n_rows)
    rooms = rng.integers(40, size=n_rows) * 4 + kind
    return pd.DataFrame(
        {
            "price": (60 + 70 * kind + rng.uniform(0, 25, 160)[rooms]).round(),
            "nights": rng.poisson(1 + 4 * (kind % 2)) + 1,
            "agent": np.array(list("abcd"))[kind],
            "hour": rng.integers(24, size=n_rows),
        }
    )


def test_more_rows_from_one_source_give_about_the_same_count(rng):
    rows = bookings(rng, 32_000)
    few, many = (gc.cluster(rows[:n_rows]).n_clusters for n_rows in (4000, 32_000))
    assert 2 <= few <= 8
    assert 2 <= many <= 8


def test_dates_in_three_columns_do_not_shatter_groups(rng):
    truth = rng.integers(3, size=30_000)
    days = pd.to_datetime(
        rng.choice(1500, 600, replace=False)[rng.integers(600, size=30_000)], unit="D"
    )
    rows = table(rng.normal(10 * np.eye(3, 2)[truth]))
    assert_count(rows.assign(year=days.year, month=days.month, day=days.day), truth)


@pytest.mark.parametrize("store", [np.asarray, table])
def test_a_cloud_of_any_stretch_is_one_cluster(store):
    counts = []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        n_rows, n_columns = rng.choice([200, 1000, 3000]), rng.choice([2, 2, 3, 10])
        spreads = np.geomspace(rng.choice([10, 14, 100]), 1, n_columns)
        turn = np.linalg.qr(rng.normal(size=(n_columns, n_columns)))[0]
        counts.append(
            gc.cluster(store(rng.normal(0, spreads, (n_rows, n_columns)) @ turn)).n_clusters
        )
    assert np.mean(np.equal(counts, 1)) >= 0.95


@pytest.mark.parametrize("store", [np.asarray, table])
def test_pairs_of_ratings(rng, store):
    truth = rng.integers(3, size=50_000)
    centres = np.array([(1.5, 1.5), (4.5, 4.5), (1.5, 4.5)])
    assert_count(store(rng.normal(centres[truth], 0.6).round().clip(1, 5)), truth, least=0.88)


@pytest.mark.parametrize("sizes", [(3, 3), (3, 4), (4, 4)])
def test_eighty_groups_of_three_or_four(rng, sizes):
    truth, centres = np.repeat(range(80), rng.choice(sizes, 80)), rng.normal(size=(80, 48))
    centres /= np.linalg.norm(centres, axis=1, keepdims=True)
    assert_count(rng.normal(centres[truth], 0.03), truth, metric="cosine")


@pytest.mark.parametrize("copies", [15, 40])
def test_near_copies_that_outnumber_two_small_groups(rng, copies):
    truth = np.repeat([0, 1], 8)
    points = rng.normal(15 * np.eye(2, 6, -1)[truth])
    rows = np.vstack([points, rng.normal(points[[0] * copies], 1e-3)])
    assert_count(rows, np.append(truth, [0] * copies))


def test_ten_rows_in_a_thousand_columns(rng):
    truth = np.repeat([0, 1, 2], [3, 3, 4])
    assert_count(rng.normal(rng.normal(size=(3, 1000))[truth], 0.68), truth)


def test_rows_of_flags_are_not_parted_by_how_many_they_have(rng):
    truth = np.repeat([0, 1, 2], 50)
    rates = np.where(truth[:, None] == np.arange(120) // 40, rng.uniform(0.15, 0.8, (150, 1)), 0.02)
    assert_count(pd.DataFrame(rng.random((150, 120)) < rates).astype(int), truth, least=0.75)


@pytest.mark.parametrize("n_columns", [2, 5, 10, 50])
def test_twenty_five_rows_among_thirty_thousand(rng, n_columns):
    truth = np.append(rng.integers(3, size=30_000), [3] * 25)
    centres = np.pad([(0, 0), (12, 0), (0, 12), (-9, -9)], ((0, 0), (0, n_columns - 2)))
    result = gc.cluster(rng.normal(centres[truth]))
    assert result.n_clusters == 4
    assert np.array_equal(result.labels == 3, truth == 3)


def test_more_groups_than_the_first_sites_can_show():
    rng, truth = np.random.default_rng(0), np.arange(1000).repeat(15)
    assert_count(rng.normal(rng.normal(0, 16, (1000, 10))[truth]), truth)


@pytest.mark.parametrize("gap", [2.5, 3, 3.5, 4])
def test_the_count_and_the_summary_agree(rng, gap):
    result = gc.cluster(rng.normal(gap * np.eye(2, 2, -1).repeat(300, axis=0)))
    assert result.n_clusters in ({2} if gap == 4 else {1, 2})
    assert ("no clear border" in repr(result.cut(2).summary())) == (result.n_clusters == 1)


def test_overlapping_groups_of_unequal_spread_are_found(rng):
    truth = np.repeat([0, 1], [400, 200])
    assert_count(rng.normal(1.5 * truth[:, None], 1 + truth[:, None], (600, 8)), truth, least=0.5)


def test_a_subclass_refines_with_no_count_too():
    class Swapped(CutAndValley):
        def refine_borders(self, sites, labels):
            return np.where(np.arange(len(labels)) == 0, 1 - labels, labels)

    points = np.random.default_rng(0).normal(9 * np.eye(2).repeat(100, axis=0))
    assert gc.cluster(points, merge=Swapped()).sizes.tolist() == [101, 99]


def test_the_silhouettes_of_single_points_are_the_usual_ones():
    class Recording(Strategy):
        def score(self, pairs):
            return -pairs.squared_distance

        def describe(self, merges):
            return {"silhouette": silhouettes(merges, 100)[1:]}

    points = np.random.default_rng(0).normal(size=(60, 3))
    result = gc.cluster(points, partition="singletons", merge=Recording())
    labels = np.arange(60)
    for number, merge in enumerate(list(result.hierarchy)[:-1]):
        labels[np.isin(labels, [merge.left, merge.right])] = 60 + number
        expected = silhouette_score(points, labels[result.subclusters])
        assert merge.details["silhouette"] == pytest.approx(expected, abs=1e-6)


def test_noise_spares_a_clean_cloud(rng):
    assert np.mean(gc.cluster(rng.normal(size=(3000, 2)), noise=True).labels < 0) < 0.05
