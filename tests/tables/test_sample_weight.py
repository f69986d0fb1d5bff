"""A row of weight w counts as w identical rows."""

import numpy as np
import pytest
from mixed import customers
from samples import BLOB_LABELS, assert_same_partition, blobs
from scipy import sparse
from scipy.spatial.distance import cdist

import graphcluster as gc

WEIGHTS = np.random.default_rng(0).integers(0, 6, 120)


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"n_clusters": 7},
        {"n_clusters": 7, "standardize": True},
        {"n_clusters": 5, "min_cluster_size": 40},
        {"noise": True},
        {"n_clusters": 4, "merge": "rirc", "metric": "cosine"},
    ],
)
def test_weights_are_repeats(store, options):
    weighted = gc.cluster(store(blobs()), sample_weight=WEIGHTS, **options)
    repeated = gc.cluster(store(blobs().repeat(WEIGHTS, axis=0)), **options)
    assert np.array_equal(weighted.labels.repeat(WEIGHTS), repeated.labels)
    assert np.array_equal(weighted.labels, repeated.predict(blobs()))
    assert np.allclose(
        [t[1:] for t in weighted.summary()[0].traits], [t[1:] for t in repeated.summary()[0].traits]
    )
    assert len(weighted.graph) == 120


def test_in_a_table_and_by_a_columns_name(tmp_path):
    table = customers(120, empty=0.05)[0].drop(columns=["note", "customer_id"])
    weighted = gc.cluster(table.assign(people=WEIGHTS), 6, sample_weight="people")
    repeated = gc.cluster(table.loc[table.index.repeat(WEIGHTS)], 6)
    assert np.array_equal(weighted.labels.repeat(WEIGHTS), repeated.labels)
    assert weighted.columns.loc["people", "kind"] == "sample weight"
    weighted.save(tmp_path / "w.gcl")
    assert np.array_equal(gc.load(tmp_path / "w.gcl").cut(40).labels, weighted.cut(40).labels)


def test_for_distances():
    points, weights = blobs(), WEIGHTS + 1
    result = gc.cluster(cdist(points, points), 3, metric="precomputed", sample_weight=weights)
    assert result.hierarchy.sizes[-1] == weights.sum()
    assert (np.diff(np.bincount(result.labels, weights)) < 0).all()


@pytest.mark.parametrize("n_rows", [3000, 30_000])
def test_weights_alone_can_make_the_clusters(n_rows):
    points = np.random.default_rng(0).uniform(-1, 1, (n_rows, 2))
    weights = np.where(abs(points[:, 0]) < 0.2, 1, 60)
    result = gc.cluster(points, 2, sample_weight=weights)
    assert_same_partition(result.labels[weights > 1], points[weights > 1, 0] > 0)


@pytest.mark.parametrize("scale", [1e-6, 0.37, 1e9])
def test_fractions_and_populations(scale, tmp_path):
    weights = np.random.default_rng(0).uniform(0.2, 2, 120) * scale
    gc.cluster(blobs(), sample_weight=weights).save(tmp_path / "w.gcl")
    assert_same_partition(gc.load(tmp_path / "w.gcl").labels, BLOB_LABELS)


@pytest.mark.parametrize("init", ["k-means++", "random", "farthest", "hierarchical"])
def test_kmeans(init):
    weighted = gc.KMeans(7, init=init).fit(blobs(), sample_weight=WEIGHTS)
    repeated = gc.KMeans(7, init=init).fit(blobs().repeat(WEIGHTS, axis=0))
    assert np.allclose(weighted.cluster_centers_, repeated.cluster_centers_)
    assert np.array_equal(weighted.labels_, repeated.predict(blobs()))
    assert weighted.inertia_ == pytest.approx(repeated.inertia_)
    assert weighted.score(blobs(), sample_weight=WEIGHTS) == pytest.approx(-repeated.inertia_)


def test_chameleons_centres_are_weighted():
    model = gc.Chameleon(3).fit(blobs(), sample_weight=WEIGHTS)
    expected = np.average(blobs(), axis=0, weights=WEIGHTS * (model.labels_ == 0))
    assert np.allclose(model.cluster_centers_[0], expected)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (WEIGHTS[1:], r"shape \(119,\)"),
        (np.r_[WEIGHTS[1:], -1], "-1.0 for row 119"),
        (np.r_[np.nan, WEIGHTS[1:]], "nan for row 0"),
        (["a"] * 120, "a number for each row"),
        (0 * WEIGHTS, "zero for every row"),
    ],
)
def test_bad_weights(weights, message):
    for model in gc.Chameleon(2), gc.KMeans(2):
        with pytest.raises(ValueError, match=f"sample_weight.*{message}"):
            model.fit(blobs(), sample_weight=weights)


def test_a_graph_has_no_sample_weights():
    with pytest.raises(ValueError, match="weights on its edges"):
        gc.cluster(gc.knn_graph(blobs()), sample_weight=WEIGHTS)
