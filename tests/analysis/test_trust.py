"""Separation and stability are high for real clusters, and low for slices."""

import networkx as nx
import numpy as np
import pytest
from mixed import answers, customers
from scipy.spatial.distance import cdist
from sklearn.metrics import silhouette_score

import graphcluster as gc
from graphcluster.outputs.views.layout import layout

rng = np.random.default_rng(0)
GROUPS = np.repeat([0, 1, 2], 300)


def planted(n_columns):
    return np.random.default_rng(0).normal(8 * np.eye(3, n_columns)[GROUPS])


def figures(result):
    return np.array([[about.separation for about in result.summary()], result.stability()])


REAL = {
    "plane": (planted(2), {}),
    "many columns": (planted(30), {}),
    "distances": (cdist(planted(2), planted(2)), {"metric": "precomputed"}),
    "neighbour graph": (gc.knn_graph(planted(3)), {}),
    "condensed": (rng.normal(9 * np.eye(3, 2)[GROUPS.repeat(30)]), {}),
    "table": (customers(empty=0.05)[0], {}),
    "categories": (answers(300, 3, 3, 1)[0], {}),
    "graph": (nx.planted_partition_graph(3, 100, 0.12, 0.005, seed=0), {}),
    "own parts": (planted(2), {"partition": np.arange(900) // 30}),
    "classic": (planted(2), {"merge": "rirc", "noise": True, "min_cluster_size": 100}),
}
STRUCTURELESS = {
    "square": rng.random((1500, 2)),
    "long cloud": rng.normal(size=(1500, 2)) * [4, 1],
    "line": rng.random((1000, 1)),
    "many columns": rng.normal(size=(1000, 20)),
    "categories": answers(600, 5, 3, 0)[0],
    "graph": nx.gnm_random_graph(500, 3000, seed=0),
}


@pytest.mark.parametrize("kind", REAL)
def test_planted_groups_score_high(kind):
    data, options = REAL[kind]
    assert figures(gc.cluster(data, 3, **options)).min() > 0.8


@pytest.mark.parametrize("count", [2, 5])
@pytest.mark.parametrize("kind", STRUCTURELESS)
def test_forced_cuts_score_low(kind, count):
    result = gc.cluster(STRUCTURELESS[kind], count)
    assert (figures(result) @ result.sizes / result.sizes.sum()).max() < 0.5


def test_each_cluster_has_its_own_figures():
    result = gc.cluster(planted(2), 3).split(0, 2)
    halves = result.sizes < 250
    assert figures(result)[:, ~halves].min() > 0.9
    assert figures(result)[:, halves].mean(axis=1).max() < 0.5


def test_a_single_cluster_is_tested_too():
    assert gc.cluster(STRUCTURELESS["square"]).stability() > 0.8
    assert gc.cluster(planted(2), 1).stability() < 0.5


def test_stability_depends_on_the_data_alone(tmp_path):
    result = gc.cluster(planted(2), 5)
    result.save(tmp_path / "m.gcl")
    for other in gc.load(tmp_path / "m.gcl"), gc.cluster(planted(2)[::-1], 5):
        assert np.array_equal(other.stability(), result.stability())


@pytest.mark.parametrize("kind", ["many columns", "graph"])
def test_a_picture_draws_no_islands_for_a_forced_cut(kind):
    result = gc.cluster(STRUCTURELESS[kind], 4)
    assert silhouette_score(layout(result).xy, result.labels) < 0.15
    assert np.array_equal(layout(result).xy, layout(result.cut(2)).xy)


def test_hot_spots_are_trusted_only_where_they_are_real():
    rng = np.random.default_rng(0)
    background = rng.uniform(size=(5000, 2))
    spots = [rng.normal(centre, 0.006, (100, 2)) for centre in rng.uniform(size=(5, 2))]
    chance, real = (gc.cluster(np.vstack([background, *more]), noise=0.9) for more in ([], spots))
    assert max(about.separation for about in chance.summary()) < 0.7
    assert np.median(chance.stability()) < 0.4
    assert min(about.separation for about in real.summary()) > 0.9
    assert np.median(real.stability()) > 0.9
