import pickle

import numpy as np
import pandas as pd
import pytest
from samples import BLOB_LABELS, STRATEGIES, blobs, mixture, twins
from scipy import sparse

import graphcluster as gc

CENTERS = [[0, 0], [10, 0], [0, 10]]


@pytest.mark.parametrize("merge", STRATEGIES)
@pytest.mark.parametrize("restore", [lambda x: x, lambda x: pickle.loads(pickle.dumps(x))])
def test_blobs(restore, merge):
    result = restore(gc.cluster(blobs(), 3, merge=merge))
    expected = result.labels[[0, 40, 80]].tolist()
    assert np.array_equal(result.predict(blobs()), result.labels)
    assert result.predict(CENTERS).tolist() == expected
    assert [result.predict([center])[0] for center in CENTERS] == expected
    with pytest.raises(ValueError, match="3 columns.*have 2"):
        result.predict([[0, 0, 0]])


@pytest.mark.parametrize("noise", [False, True])
@pytest.mark.parametrize(
    ("metric", "standardize", "store", "n_rows"),
    [
        (metric, standardize, store, 500)
        for metric in ("euclidean", "manhattan", "cosine")
        for standardize in (False, True)
        for store in (np.asarray, sparse.csr_array)
    ]
    + [("haversine", False, np.asarray, 500), ("haversine", False, np.asarray, 21_000)]
    + [(metric, True, np.asarray, 21_000) for metric in ("euclidean", "manhattan", "cosine")],
)
def test_training_rows_get_their_labels_back(metric, standardize, store, n_rows, noise):
    points = mixture(n_rows, 2 if metric == "haversine" else 3, spread=2)[0]
    result = gc.cluster(store(points), 5, metric=metric, standardize=standardize, noise=noise)
    assert np.array_equal(result.predict(store(points)), result.labels)
    assert np.array_equal(
        result.predict(sparse.csr_array(points[:50]).toarray()), result.labels[:50]
    )
    assert result.predict(points[7:8])[0] == result.labels[7]


@pytest.mark.parametrize("n_rows", [600, 21_000])
@pytest.mark.parametrize("n_columns", [2, 10])
def test_new_rows_join_their_group(n_rows, n_columns):
    points, truth = mixture(n_rows + 200, n_columns, spread=0.4)
    result = gc.cluster(points[200:], 5)
    label_of = np.array([result.labels[truth[200:] == group][0] for group in range(5)])
    assert np.array_equal(result.predict(points[:200]), label_of[truth[:200]])


def test_the_fitted_scaling_is_applied():
    result = gc.cluster(blobs() * (1e6, 1e-3), 3, standardize=True)
    new = np.multiply(CENTERS, (1e6, 1e-3))
    assert np.array_equal(result.predict(new), result.labels[[0, 40, 80]])


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_cosine_ignores_the_length_of_new_rows(store):
    rows = np.eye(3)[BLOB_LABELS] + blobs()[np.arange(120) % 40, :1] / 10
    result = gc.cluster(store(rows), 3, metric="cosine")
    for length in 1e-200, 1, 1e200:
        assert np.array_equal(result.predict(np.eye(3) * length), result.labels[[0, 40, 80]])
    with pytest.raises(ValueError, match="row 1 "):
        result.predict([[1, 0, 0], [0, 0, 0]])


def test_places_near_zero_keep_the_fitted_unit():
    result = gc.cluster(blobs() * (3, 6), 3, metric="haversine")
    assert result.predict([[0.5, 1.0]])[0] == result.labels[0]


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("n_columns", [2, 10])
@pytest.mark.parametrize("far", [1e3, 1e30, 1e300])
def test_far_rows(far, n_columns, store):
    points, new = store(mixture(200, n_columns)[0]), np.full((1, n_columns), far)
    assert 0 <= gc.cluster(points, 5).predict(new)[0] < 5
    assert gc.cluster(points, 5, noise=True).predict(new)[0] == -1


def test_columns_are_found_by_name():
    frame = pd.DataFrame(blobs(), columns=["x", "y"])
    result = gc.cluster(frame, 3)
    assert np.array_equal(result.predict(frame.assign(note="a")[["y", "note", "x"]]), result.labels)
    with pytest.raises(ValueError, match="column 'y'"):
        result.predict(frame.rename(columns={"y": "z"}))


def test_what_cannot_be_predicted():
    with pytest.raises(ValueError, match="row 1, column 0"):
        gc.cluster(blobs()).predict([[0, 0], [np.nan, 0]])
    with pytest.raises(ValueError, match="needs a result fitted on points"):
        gc.cluster(twins()).predict([[0, 0]])


@pytest.mark.parametrize("far_rows", [0, 12])
@pytest.mark.parametrize(("n_columns", "is_exact"), [(12, True), (120, False), (230, False)])
def test_wide_condensed_rows_get_their_own_labels_back(far_rows, n_columns, is_exact):
    far = np.random.default_rng(0).normal(200, 0.5, (far_rows, n_columns))
    points = np.vstack([mixture(15_000, n_columns, spread=2.5)[0], far])
    result = gc.cluster(points, 8)
    assert result.model.sites.search.is_exact == is_exact
    assert np.array_equal(result.predict(points), result.labels)
    assert result.sizes.tolist() == np.bincount(result.labels).tolist()
