import pickle
from types import SimpleNamespace

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from graphcluster.api.estimators.kmeans import KMeans

POINTS = np.random.default_rng(0).normal(size=(60, 2))


@parametrize_with_checks([KMeans()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_grid_search_over_a_pipeline_survives_pickling():
    pipeline = make_pipeline(StandardScaler(), KMeans())
    search = GridSearchCV(pipeline, {"kmeans__n_clusters": [1, 5]}, cv=2).fit(POINTS)
    assert search.best_params_ == {"kmeans__n_clusters": 5}
    restored = pickle.loads(pickle.dumps(search))
    np.testing.assert_array_equal(restored.predict(POINTS), search.best_estimator_[-1].labels_)


def test_column_names_are_checked():
    frame = pd.DataFrame(POINTS, columns=["a", "b"])
    with pytest.raises(ValueError, match="feature names"):
        KMeans(2).fit(frame).predict(frame[["b", "a"]])


def test_an_anndata_is_clustered_by_its_principal_components():
    cells = anndata.AnnData(sparse.csr_matrix((60, 5)), obsm={"X_pca": POINTS})
    model, expected = KMeans(3).fit(cells), KMeans(3).fit(POINTS)
    assert np.array_equal(model.cluster_centers_, expected.cluster_centers_)
    for fitted, rows in (model, cells), (model, POINTS), (expected, cells):
        assert np.array_equal(fitted.predict(rows), expected.labels_)


def test_without_components_genes_are_matched_by_name_and_must_be_dense():
    cells = anndata.AnnData(POINTS, var=pd.DataFrame(index=["a", "b"]))
    model = KMeans(3).fit(cells)
    assert np.array_equal(model.predict(cells[:, ["b", "a"]]), model.labels_)
    with pytest.raises(ValueError, match="needs dense points: run scanpy's pca"):
        KMeans(3).fit(anndata.AnnData(sparse.csr_matrix(POINTS)))


def test_the_callers_arrays_are_unchanged():
    points, start = POINTS.copy(), np.zeros((3, 2))
    KMeans(3, init=start).fit(points)
    assert np.array_equal(points, POINTS)
    assert not start.any()


def test_more_starts_keep_the_best_run():
    one, many = (KMeans(8, init="random", n_init=n).fit(POINTS) for n in (1, 20))
    assert many.inertia_ < one.inertia_


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": 0}, "n_clusters must be a positive integer, not 0"),
        ({"n_clusters": 2.5}, "n_clusters .* not 2.5"),
        ({"n_clusters": 61}, "n_clusters=61 .*60"),
        ({"init": "best"}, "init must be .*'farthest'.* not 'best'"),
        ({"init": None}, "init must be .* not None"),
        ({"init": [[0, 0]]}, r"init has shape \(1, 2\).*\(8, 2\)"),
        ({"init": [[0, np.inf]], "n_clusters": 1}, "init, row 0, column 1 is inf"),
        ({"max_iter": 0}, "max_iter .* not 0"),
        ({"tol": np.nan}, "tol .* not nan"),
        ({"n_jobs": 0}, "n_jobs .* not 0"),
        ({"random_state": -1}, "random_state .* not -1"),
    ],
)
def test_a_bad_parameter_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        KMeans(**options).fit(POINTS)


def test_a_missing_value_is_located():
    with pytest.raises(ValueError, match="row 1, column 0 is NaN"):
        KMeans(1).fit([[0, 1], [np.nan, 2]])


@pytest.mark.parametrize("kind", [dict, SimpleNamespace])
def test_groups_hold_the_records_themselves(kind):
    players = [kind(points=points) for points in (2, 50, 3, 21, "20", 52)]
    groups = KMeans(3, init=[[0], [25], [60]]).group(iter(players), by="points")
    expected = [[0, 2], [3, 4], [1, 5]]
    assert [list(map(id, g)) for g in groups] == [[id(players[i]) for i in g] for g in expected]


def test_only_the_named_attributes_count():
    records = [{"x": x, "y": y, "z": z} for x, y, z in [(0, 0, 99), (0, 1, 0), (0, 9, 99)]]
    assert sorted(KMeans(2).group(records, by=["x", "y"]), key=len) == [records[2:], records[:2]]


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({}, "record 1 has no attribute 'x'"),
        (object(), "record 1 has no attribute 'x'"),
        ({"x": None}, "record 1 has x=None"),
        ({"x": "many"}, "record 1 has x='many'"),
        ({"x": np.inf}, "record 1 has x=inf"),
    ],
)
def test_a_bad_record_is_named(record, message):
    with pytest.raises(ValueError, match=message):
        KMeans(1).group([{"x": 1}, record], by="x")
