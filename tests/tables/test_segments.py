"""Which clusters a table gives."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from mixed import answers, customers
from sklearn.datasets import load_digits, load_wine
from sklearn.metrics import adjusted_rand_score as ari

import graphcluster as gc


def assert_finds(table, groups, least=1.0, **options):
    """Both with the number of groups and without."""
    for count in len(set(groups)), None:
        result = gc.cluster(table, count, **options)
        assert result.n_clusters == len(set(groups))
        assert ari(groups, result.labels) >= least
    return result


@pytest.mark.parametrize("n_rows", [150, 900, 45_000])
def test_a_mixed_table(n_rows):
    assert_finds(*customers(n_rows), 0.99)


@pytest.mark.parametrize("seed", range(3))
def test_empty_cells_make_no_clusters(seed):
    assert_finds(*customers(1500, seed, empty=0.15), 0.95)


def test_two_numbers_with_empty_cells():
    rng, groups = np.random.default_rng(0), np.repeat([0, 1, 2], 700)
    centres = np.array([[0, 10], [10, 20], [20, 0]])
    table = pd.DataFrame(rng.normal(centres[groups]), columns=["width", "height"])
    table.iloc[::5, 0] = table.iloc[1::7, 1] = np.nan
    is_known, result = table.notna().any(axis=1), gc.cluster(table)
    assert result.n_clusters == 3
    assert ari(groups[is_known], result.labels[is_known]) == 1


@pytest.mark.parametrize("seed", range(4))
def test_random_flags_make_no_clusters(seed):
    rng, groups = np.random.default_rng(seed), np.repeat([0, 1], 500)
    table = pd.DataFrame(
        {
            "height": rng.normal(150 + 40 * groups, 5),
            "weight": rng.normal(50 + 32 * groups, 4),
            "smoker": rng.integers(2, size=1000),
            "member": rng.integers(2, size=1000),
        }
    )
    assert assert_finds(table, groups).columns["weight"].tolist() == [1, 1, 0, 0]


def test_categories_that_agree_make_clusters():
    table, groups = answers(180, 3, 3, 1)
    assert_finds(table, groups)
    assert_finds(table.assign(wait=np.random.default_rng(0).normal(size=180)), groups)


@pytest.mark.parametrize(
    "shape", [(2000, 2, 2, 0.97), (2000, 3, 3, 0.97), (600, 4, 3, 0.9), (2000, 8, 4, 0.75)]
)
def test_categories_that_mostly_agree(shape):
    assert_finds(*answers(*shape), 0.9)


def test_values_that_mean_the_same_fall_together():
    table, groups = answers(900, 3, 3, 1)
    variants = np.random.default_rng(0).choice(list("1234"), table.shape)
    assert_finds(table + variants.astype(object), groups)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", ["mixed", "categories", "scores"])
def test_shuffled_columns_are_one_cluster(kind, seed):
    rng = np.random.default_rng(seed)
    table = {
        "mixed": customers()[0].assign(
            age=rng.normal(45, 12, 900).round(), income=rng.lognormal(10, 1, 900), joined=None
        ),
        "categories": answers(600, 6, 3, 0.9)[0],
        "scores": pd.DataFrame(rng.choice([1, 1, 1, 2, 3, 5, 10, 10], (700, 9))).add_prefix("V"),
    }[kind].apply(lambda column: rng.permutation(column.to_numpy()))
    result = gc.cluster(table)
    assert result.n_clusters == 1
    assert result.cut(4).n_clusters == 4
    assert np.array_equal(result.cut(4).labels, gc.cluster(table, 4).labels)
    assert np.array_equal(result.cut(4).cut(1).labels, result.labels)


def test_a_column_with_gaps_counts_among_noise():
    rng, groups = np.random.default_rng(0), np.repeat([0, 1], 300)
    names = ["age", "spend", "wait", "depth", "heat", "load", "rate", "speed", "width", "gain"]
    table = pd.DataFrame(rng.normal(size=(600, 10)), columns=names)
    assert_finds(table.assign(age=table["age"] + 9 * groups), groups)


def test_related_columns_are_found_in_a_long_and_wide_table():
    rng, groups = np.random.default_rng(0), np.arange(5000) % 3
    codes = rng.integers(3, size=(5000, 90))
    for column in 7, 44, 89:
        codes[:, column] = np.where(rng.random(5000) < 0.9, groups, codes[:, column])
    weights = gc.cluster(pd.DataFrame(codes).astype("category"), 3).columns["weight"]
    assert np.flatnonzero(weights > 0.5).tolist() == [7, 44, 89]


def test_skewed_money():
    rng, groups = np.random.default_rng(0), np.repeat([0, 1, 2], 300)
    money = rng.lognormal(np.array([3, 5.5, 8])[groups], 0.35, (2, 900))
    result = assert_finds(pd.DataFrame({"spend": money[0], "refunds": money[1]}), groups, 0.99)
    assert result.columns["use"].str.contains("logarithm").all()


def test_a_small_far_group_is_no_long_tail():
    rng, groups = np.random.default_rng(0), np.repeat([0, 1], [900, 60])
    table = pd.DataFrame({"speed": rng.normal(9 * groups), "heat": rng.normal(size=960)})
    assert not assert_finds(table, groups).columns["use"].str.contains("logarithm").any()


def test_whole_numbers_beside_a_category_give_no_stripes():
    table, segments = customers(19_000)
    assert_finds(table[["age", "income", "plan"]], segments, 0.99)


@pytest.mark.parametrize("n_rows", [600, 12_000])
def test_units_order_and_threads_do_not_matter(n_rows):
    table = customers(n_rows, empty=0.05)[0]
    labels = gc.cluster(table, 7).labels
    order = np.random.default_rng(0).permutation(n_rows)
    assert np.array_equal(gc.cluster(table.iloc[order], 7, n_jobs=1).labels, labels[order])
    other_units = table.assign(age=table["age"] * 12 + 6, income=table["income"] / 1000, year=2024)
    assert ari(gc.cluster(other_units, 7).labels, labels) == 1


def test_identical_rows_share_a_label():
    table = customers(200, empty=0.1)[0].drop(columns=["customer_id", "note"])
    labels = gc.cluster(pd.concat([table] * 3), 9).labels.reshape(3, -1)
    assert (labels == labels[0]).all()


@pytest.mark.parametrize("names", [None, list("xyz"), ["PC1", "PC2", "PC3"]])
def test_coordinates_stay_as_they_are(names):
    points = np.random.default_rng(0).normal(size=(300, 3)) * [9, 1, 3]
    result = gc.cluster(pd.DataFrame(points, columns=names), 5)
    assert np.array_equal(result.labels, gc.cluster(points, 5).labels)
    assert set(result.columns["use"]) == {"as it is"}


def test_pixels_stay_as_they_are_and_unnamed_measurements_do_not():
    pixels, wine = load_digits(as_frame=True).data, load_wine()
    assert np.array_equal(gc.cluster(pixels, 10).labels, gc.cluster(pixels.to_numpy(), 10).labels)
    assert ari(wine.target, gc.cluster(pd.DataFrame(wine.data), 3).labels) > 0.8


@pytest.mark.parametrize("standardize", [False, True, "range", (1, 1000, 2)])
def test_a_given_scaling_treats_a_table_as_its_array(standardize):
    table = customers()[0][["age", "income", "visits"]]
    labels = gc.cluster(table.to_numpy(), 5, standardize=standardize).labels
    assert np.array_equal(gc.cluster(table, 5, standardize=standardize).labels, labels)


def test_range_is_the_largest_less_the_smallest():
    points = customers()[0][["age", "income", "visits"]].to_numpy()
    labels = gc.cluster(points / np.ptp(points, axis=0), 5).labels
    assert np.array_equal(gc.cluster(points, 5, standardize="range").labels, labels)


@pytest.mark.parametrize("wild", [1e9, -1e12])
def test_one_wild_value_does_not_flatten_its_column(wild):
    table, segments = customers()
    table.loc[0, "age"] = wild
    assert ari(segments[1:], gc.cluster(table[["age", "colour"]], 3).labels[1:]) > 0.98


def test_a_category_of_many_values_takes_little_memory():
    table, segments = customers(60_000)
    table = table.drop(columns="note").assign(shop=[f"s{row % 20_000}" for row in range(60_000)])
    gc.cluster(table.head(500))  # compiling takes memory too
    tracemalloc.start()
    result = gc.cluster(table, 3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert ari(segments, result.labels) > 0.99
    assert peak < 100e6  # a column for each value would take 9.6 GB


def test_a_small_table_with_one_real_border():
    """The level that rates best is too fine to stand, and a coarser one does."""
    found = []
    for seed in range(20):
        rng, groups = np.random.default_rng(seed), np.repeat([0, 1], [36, 8])
        points = rng.normal(size=(44, 10)) + 2.5 * groups[:, None]
        found.append(ari(groups, gc.cluster(points).labels) > 0.9)
    assert np.mean(found) >= 0.7
