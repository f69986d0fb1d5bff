import inspect
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from samples import BLOB_LABELS, assert_same_partition, blobs, mixture, twins
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsTransformer, kneighbors_graph
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

import graphcluster as gc
from graphcluster.strategies import RIRC

both = pytest.mark.parametrize("kind", [gc.Chameleon, gc.MChameleon])


@estimator_checks.parametrize_with_checks(
    [gc.Chameleon(), gc.Chameleon(merge=RIRC(), standardize=True), gc.MChameleon()]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@both
def test_column_names_are_checked(kind):
    estimator_checks.check_dataframe_column_names_consistency(kind.__name__, kind())


def test_the_parameters_are_those_of_cluster():
    expected = {name: p.default for name, p in inspect.signature(gc.cluster).parameters.items()}
    del expected["data"], expected["sample_weight"], expected["known"], expected["start"]  # in fit
    expected["random_state"] = expected.pop("seed")
    assert gc.Chameleon().get_params() == expected


def test_the_labels_are_those_of_cluster():
    points, options = mixture(400, spread=2)[0], {"merge": "rirc", "n_neighbors": 7, "noise": True}
    model = gc.Chameleon(4, random_state=3, **options).fit(points)
    assert np.array_equal(model.labels_, gc.cluster(points, 4, seed=3, **options).labels)
    assert model.n_clusters_ == model.result_.n_clusters == 4


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_matrix, pd.DataFrame])
def test_centres_and_probabilities_leave_noise_out(store):
    points = np.vstack([blobs(), [[90, 90]]])
    model = gc.Chameleon(3, noise=True).fit(store(points))
    means = [points[model.labels_ == label].mean(axis=0) for label in range(3)]
    assert np.allclose(model.cluster_centers_, means)
    assert np.array_equal(model.probabilities_ > 0, model.labels_ >= 0)
    assert model.predict(store(model.cluster_centers_)).tolist() == [0, 1, 2]


def test_graphs_and_matrices():
    model = gc.Chameleon(2).fit(pd.DataFrame(blobs(), columns=["x", "y"]))
    assert_same_partition(model.fit_predict(twins()), np.repeat([0, 1], 6))
    assert not any(hasattr(model, name) for name in ("cluster_centers_", "feature_names_in_"))
    with pytest.raises(ValueError, match="fitted on points"):
        model.predict(twins())
    labels = gc.Chameleon(3, metric="precomputed").fit_predict(cdist(blobs(), blobs()))
    assert_same_partition(labels, BLOB_LABELS)


@pytest.mark.parametrize(
    "steps",
    [
        (StandardScaler(), gc.Chameleon(3)),
        (KNeighborsTransformer(n_neighbors=10), gc.Chameleon(3, metric="precomputed")),
    ],
)
def test_pipelines(steps):
    assert_same_partition(clone(make_pipeline(*steps)).fit_predict(blobs()), BLOB_LABELS)


def test_mchameleon_scales_its_own_columns():
    labels = make_pipeline(StandardScaler(), gc.MChameleon()).fit_predict(blobs())
    assert_same_partition(labels, gc.MChameleon().fit_predict(blobs() * (1, 1000)))


@pytest.mark.parametrize("scoring", [None, "adjusted_rand_score"])
def test_grid_search_finds_the_count(scoring):
    points, truth = mixture(450, n_groups=3, spread=0.5)
    grid = {"n_clusters": [1, 2, 3, 40], "merge": ["auto", RIRC(1)]}
    search = GridSearchCV(gc.Chameleon(), grid, scoring=scoring, cv=3, error_score="raise")
    assert search.fit(points, truth).best_params_["n_clusters"] == 3


def test_the_score_is_modularity_on_the_neighbour_graph():
    points = mixture(500, spread=2)[0]
    model = gc.Chameleon(5).fit(points[:300])
    labels = model.predict(points[300:])
    graph = nx.from_scipy_sparse_array(kneighbors_graph(points[300:], 10))
    groups = [set(np.flatnonzero(labels == label)) for label in range(5)]
    assert model.score(points[300:]) == pytest.approx(nx.community.modularity(graph, groups))


@both
def test_pickling_keeps_the_fit(kind):
    model = pickle.loads(pickle.dumps(kind().fit(blobs())))
    assert np.array_equal(model.predict(blobs()), model.labels_)
    assert model.result_.cut(5).n_clusters == 5


@both
def test_before_fitting(kind):
    assert not hasattr(kind(), "probabilities_")
    with pytest.raises(NotFittedError):
        kind().predict(blobs())


@both
@pytest.mark.parametrize("value", [np.inf, "tall"])
def test_a_bad_cell_is_named(kind, value):
    frame = pd.DataFrame(blobs(), columns=["width", "height"]).astype(object)
    frame.loc[17, "height"] = value
    with pytest.raises(ValueError, match="row 17, column 'height'"):
        kind().fit(frame)


def test_bad_parameters_have_the_estimators_names():
    with pytest.raises(ValueError, match="random_state='a'"):
        gc.Chameleon(random_state="a").fit(blobs())
    with pytest.raises(ValueError, match="stop='last'.*first-drop"):
        gc.MChameleon(stop="last").fit(blobs())
