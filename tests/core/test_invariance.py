"""The partition depends on the data alone."""

import os
import subprocess
import sys

import networkx as nx
import numpy as np
import pytest
from samples import (
    GRAPH_STRATEGIES,
    ROOT,
    STRATEGIES,
    as_sets,
    assert_same_partition,
    mixture,
    planted,
    shuffled,
)
from scipy import sparse
from scipy.spatial.distance import cdist

import graphcluster as gc

POINTS = {
    "overlapping": lambda: mixture(700, spread=2)[0],
    "uniform": lambda: np.random.default_rng(0).random((500, 3)),
    "integers": lambda: np.round(mixture(700, spread=2)[0] * 2),
    "many columns": lambda: mixture(400, 20, spread=2)[0],
    "lattice": lambda: np.argwhere(np.ones((18, 18))) * 1.0,
}
LARGE_POINTS = {
    "overlapping": lambda: mixture(21_000, spread=2)[0],
    "integers": lambda: np.round(mixture(21_000, spread=2)[0] * 10),
    "lattice": lambda: np.argwhere(np.ones((145, 145))) * 1.0,
    "many columns": lambda: mixture(21_000, 8, spread=2)[0],
}
GRAPHS = {
    "weighted": lambda: planted(300, stray=0.5, weighted=True),
    "unweighted": lambda: planted(300, degree=4, stray=0.4),
    "grid": lambda: nx.grid_2d_graph(12, 12),
    "novel": nx.les_miserables_graph,
}
UNITS = [(0.001, 0), (2.54, 17.3), (1e150, 0), (1e-150, 0), (1, 1e5)]


def assert_invariant(points, units, **options):
    expected = gc.cluster(points, **options).labels
    order = np.random.default_rng(0).permutation(len(points))
    assert np.array_equal(gc.cluster(points[order], **options).labels, expected[order])
    for scale, offset in units:
        assert_same_partition(gc.cluster(points * scale + offset, **options).labels, expected)


@pytest.mark.parametrize("n_clusters", [None, 6])
@pytest.mark.parametrize("merge", STRATEGIES)
@pytest.mark.parametrize("name", POINTS)
def test_row_order_units_and_offset(name, merge, n_clusters):
    assert_invariant(POINTS[name](), UNITS, n_clusters=n_clusters, merge=merge)


@pytest.mark.parametrize("name", LARGE_POINTS)
def test_row_order_units_and_offset_when_condensed(name):
    assert_invariant(LARGE_POINTS[name](), UNITS[1:2], n_clusters=6)


@pytest.mark.parametrize(
    "options",
    [{"metric": "manhattan"}, {"standardize": True}, {"noise": True}, {"min_cluster_size": 45}],
    ids=str,
)
@pytest.mark.parametrize("name", POINTS)
def test_row_order_units_and_offset_with_options(name, options):
    assert_invariant(POINTS[name](), UNITS[:2], n_clusters=6, **options)


@pytest.mark.parametrize("name", POINTS)
def test_standardize_ignores_each_columns_units(name):
    points = POINTS[name]()
    scales = 10.0 ** np.random.default_rng(0).uniform(-6, 6, points.shape[1])
    expected = gc.cluster(points, 6, standardize=True).labels
    assert_same_partition(gc.cluster((points + 3) * scales, 6, standardize=True).labels, expected)


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_cosine_ignores_each_rows_length(store):
    points = POINTS["many columns"]()
    lengths = np.random.default_rng(0).uniform(0.01, 100, (len(points), 1))
    expected = gc.cluster(store(points), 6, metric="cosine").labels
    assert_same_partition(gc.cluster(store(points * lengths), 6, metric="cosine").labels, expected)


@pytest.mark.parametrize("name", ["overlapping", "uniform", "many columns"])
def test_row_order_and_units_of_distances(name):
    distances = cdist(POINTS[name](), POINTS[name]())
    expected = gc.cluster(distances, 6, metric="precomputed").labels
    order = np.random.default_rng(0).permutation(len(distances))
    result = gc.cluster(distances[np.ix_(order, order)], 6, metric="precomputed")
    assert_same_partition(result.labels, expected[order])
    assert_same_partition(gc.cluster(distances * 2.54, 6, metric="precomputed").labels, expected)


def assert_graph_invariant(graph, **options):
    expected = gc.cluster(graph, **options).communities
    assert gc.cluster(shuffled(graph, 0), **options).communities == expected
    for scale in 0.37, 1e120:
        scaled = graph.copy()
        for _, _, data in scaled.edges(data=True):
            data["weight"] = data.get("weight", 1) * scale
        assert as_sets(gc.cluster(scaled, **options).communities) == as_sets(expected)


@pytest.mark.parametrize("n_clusters", [None, 6])
@pytest.mark.parametrize("merge", GRAPH_STRATEGIES)
@pytest.mark.parametrize("name", GRAPHS)
def test_node_order_and_units(name, merge, n_clusters):
    assert_graph_invariant(GRAPHS[name](), n_clusters=n_clusters, merge=merge)


@pytest.mark.parametrize("weighted", [False, True])
def test_node_order_and_units_when_condensed(weighted):
    assert_graph_invariant(planted(4500, degree=6, stray=0.4, weighted=weighted))


def test_node_names_matter_only_between_symmetric_nodes():
    graph = GRAPHS["weighted"]()
    renamed = nx.relabel_nodes(graph, {node: f"n{node * 7 % 300}" for node in graph})
    assert np.array_equal(gc.cluster(renamed, 6).labels, gc.cluster(graph, 6).labels)


def test_the_hash_seed():
    script = """
import graphcluster as gc, networkx as nx
grid = nx.relabel_nodes(nx.grid_2d_graph(9, 9), lambda n: frozenset({f"x{n[0]}", f"y{n[1]}"}))
graph = nx.Graph(list(set(grid.edges)))
print([sorted(map(sorted, group)) for group in gc.cluster(graph, 5).communities])
"""
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed}, cwd=ROOT
        )
        for seed in "12"
    }
    assert len(outputs) == 1


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (lambda: mixture(3000, 10, spread=2)[0], {"standardize": True}),
        (lambda: sparse.csr_array(mixture(2500, 4, spread=2)[0]), {"metric": "cosine"}),
        (lambda: mixture(1100, spread=2)[0], {"merge": "structural", "partition": "singletons"}),
        (lambda: mixture(40_000, spread=2)[0], {"noise": True}),
    ],
)
def test_the_thread_count(data, options):
    one, three = (gc.cluster(data(), n_jobs=n_jobs, **options) for n_jobs in (1, 3))
    assert np.array_equal(one.labels, three.labels)
    assert np.array_equal(one.hierarchy.scores, three.hierarchy.scores)


def test_a_seed_repeats_and_the_global_generator_is_left_alone():
    graph = GRAPHS["weighted"]()
    state = np.random.get_bit_generator().state["state"]["pos"]
    for make in lambda: 5, lambda: -(2**70), lambda: np.random.default_rng(1):
        first, second = (gc.cluster(graph, seed=make()).subclusters for _ in range(2))
        assert np.array_equal(first, second)
    assert np.random.get_bit_generator().state["state"]["pos"] == state
