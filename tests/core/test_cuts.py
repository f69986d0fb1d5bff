"""Cuts of the hierarchy, the stages alone, and arbitrary small inputs."""

import warnings

import networkx as nx
import numpy as np
import pytest
from samples import (
    BLOB_LABELS,
    GRAPH_STRATEGIES,
    STRATEGIES,
    TWIN_CLIQUES,
    as_sets,
    assert_nested,
    assert_same_partition,
    assert_well_formed,
    blobs,
    mixture,
    planted,
    twins,
)
from scipy import sparse
from scipy.cluster.hierarchy import is_monotonic
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

import graphcluster as gc

PARTITIONS = ["metis", "components", "singletons"]


def assert_cuts_are_refits(data, counts, first=None, **options):
    result = gc.cluster(data, first, **options)
    for count in counts:
        cut = result.cut(count)
        assert_well_formed(cut, len(data), count)
        assert np.array_equal(cut.labels, gc.cluster(data, count, **options).labels)


@pytest.mark.parametrize("first", [None, 200])
@pytest.mark.parametrize("merge", STRATEGIES)
def test_cuts_of_points(merge, first):
    assert_cuts_are_refits(mixture(300, spread=1.5)[0], [1, 2, 5, 17, 90, 300], first, merge=merge)


@pytest.mark.parametrize("merge", GRAPH_STRATEGIES)
def test_cuts_of_a_graph(merge):
    assert_cuts_are_refits(planted(200, degree=4), [1, 2, 5, 17, 90, 200], merge=merge)


@pytest.mark.parametrize("options", [{"noise": True}, {"min_cluster_size": 12}], ids=str)
def test_cuts_with_options(options):
    assert_cuts_are_refits(mixture(300, spread=1.5)[0], [1, 4, 20], **options)
    assert_cuts_are_refits(planted(300, degree=4), [1, 4, 20], **options)


def test_cuts_of_condensed_inputs():
    assert_cuts_are_refits(mixture(21_000, spread=1.5)[0], [2, 40, 400])
    assert_cuts_are_refits(planted(4500, degree=6), [4, 300])


def test_a_cut_within_the_hierarchy_does_not_refit():
    result = gc.cluster(mixture(300)[0])
    labels = result.labels.copy()
    for count in 1, result.hierarchy.n_leaves, *result.alternatives:
        assert result.cut(count).hierarchy is result.hierarchy
    assert np.array_equal(result.labels, labels)


@pytest.mark.parametrize("merge", ["auto", "rirc", "chameleon2", "structural"])
def test_large_inputs_keep_their_groups(merge):
    points, truth = mixture(21_000, spread=0.5)
    assert adjusted_rand_score(truth, gc.cluster(points, 5, merge=merge).labels) > 0.99


@pytest.mark.parametrize("merge", ["auto", "rirc", "structural"])
def test_large_graphs_keep_their_groups(merge):
    labels = gc.cluster(planted(4500, stray=0.05), 4, merge=merge).labels
    assert adjusted_rand_score(np.arange(4500) % 4, labels) > 0.9


def test_a_small_far_group_survives_condensing():
    points, truth = mixture(40_000, n_groups=2, spread=0.5)
    points[:30], truth[:30] = points[:30] * 0.05 + 100, 2
    assert adjusted_rand_score(truth, labels := gc.cluster(points, 3).labels) > 0.99
    assert np.flatnonzero(labels == 2).tolist() == list(range(30))


def test_the_hierarchy_is_a_sequence_and_a_linkage():
    result = gc.cluster(blobs(), merge="rirc")
    tree = result.hierarchy
    assert len(list(tree)) == len(tree) == tree.n_leaves - 1
    assert tree[-1].size == 120
    assert is_monotonic(tree.linkage())
    assert tree.linkage()[-1, 3] == tree.n_leaves
    assert_nested(result.subclusters, result.labels)


@pytest.mark.parametrize("merge", STRATEGIES)
@pytest.mark.parametrize("partition", PARTITIONS)
def test_modularity_is_that_of_the_graph(partition, merge):
    if (merge, partition) == ("structural", "singletons"):
        pytest.skip("exact M-Chameleon reports Q on its complete graph")
    result = gc.cluster(np.vstack([blobs(), blobs()[:9]]), 4, merge=merge, partition=partition)
    expected = nx.community.modularity(result.graph, result.communities)
    assert result.modularity == pytest.approx(expected)


def test_refining_moves_rows_but_leaves_the_cut_alone():
    class Capped(gc.strategies.Strategy):
        def score(self, pairs):
            a, b = pairs.sizes
            return np.where(a + b <= 200, pairs.cut_weight / (a * b), -np.inf)

    points, refining = mixture(3000, spread=1.5)[0], Capped()
    refining.refine = True
    plain, refined = (gc.cluster(points, merge=merge) for merge in (Capped(), refining))
    assert plain.sizes.max() <= 200
    assert np.array_equal(refined.splits, plain.splits)
    assert refined.n_clusters == plain.n_clusters
    assert 0.5 < adjusted_rand_score(plain.labels, refined.labels) < 1


def test_a_strategy_may_choose_its_own_cut_and_borders():
    class Halves(gc.strategies.RIRC):
        refine = True

        def choose_cut(self, hierarchy, sites, parts, min_size):
            return gc.strategies.Cut(np.array([len(hierarchy) - 1]), np.arange(len(parts)) // 60)

        def refine_borders(self, sites, labels):
            return np.arange(len(labels)) // 40

    result = gc.cluster(np.arange(120.0)[:, None], merge=Halves())
    assert_same_partition(result.labels, np.arange(120) // 60)
    assert_same_partition(result.cut(3).labels, np.arange(120) // 40)


def test_the_stages_alone():
    graph = gc.knn_graph(blobs())
    parts = gc.partition(graph)
    assert nx.community.is_partition(graph, parts)
    for count in 3, None:
        assert_same_partition(gc.merge(graph, iter(parts), count).labels, BLOB_LABELS)


@pytest.mark.parametrize("max_size", [1, 7, 60])
@pytest.mark.parametrize(
    "graph", [planted(200), nx.star_graph(150), nx.empty_graph(5), gc.knn_graph(blobs())]
)
def test_partition_keeps_to_its_ceiling(graph, max_size):
    parts = gc.partition(graph, max_size)
    assert nx.community.is_partition(graph, parts)
    assert max(map(len, parts)) <= max_size


@pytest.mark.parametrize(
    "parts",
    [
        [0, 0, 0, 7, 7, 7, -1, -1, -1, 2, 2, 2],
        list("aaabbbcccddd"),
        np.repeat([0.5, 1.5, 2.5, 3.5], 3),
        {node: node // 3 for node in reversed(range(12))},
        [{0, 1, 2}, [3, 4, 5], range(6, 9), frozenset({9, 10, 11})],
        [(0, 1, 2), (3, 4, 5), (6, 7, 8), (9, 10, 11)],
    ],
    ids=str,
)
def test_the_callers_own_subclusters(parts):
    result = gc.cluster(twins(), 2, partition=parts)
    assert_same_partition(result.subclusters, np.arange(12) // 3)
    assert as_sets(result.communities) == as_sets(TWIN_CLIQUES)


def fuzz(data, n_rows, n_distinct, rng, strategies, **options):
    count = None if rng.random() < 0.3 else int(rng.integers(1, n_distinct + 1))
    options |= {
        "merge": str(rng.choice(strategies)),
        "partition": str(rng.choice(PARTITIONS, p=[0.6, 0.2, 0.2])),
        "noise": bool(rng.random() < 0.3),
    }
    if n_distinct == n_rows and rng.random() < 0.3:
        options["min_cluster_size"] = int(rng.integers(1, n_rows // (count or 1) + 1))
    print(count, options)
    with warnings.catch_warnings(action="error"):
        result = gc.cluster(data, count, **options)
        assert_well_formed(result, n_rows, count)
        assert np.bincount(result.labels + 1)[1:].min() >= options.get("min_cluster_size", 1)
        assert -1 <= result.modularity <= 1
        assert len(result.graph) == n_rows
        assert result.cut(1).n_clusters == 1
    return result


@pytest.mark.parametrize("seed", range(150))
def test_arbitrary_small_arrays(seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, 50), rng.choice([1, 2, 3, 9])
    points = [
        rng.normal(size=shape),
        rng.integers(3, size=shape) * 1.0,
        rng.standard_cauchy(shape) ** 3,
        rng.normal(size=shape) * 10.0 ** rng.integers(-40, 40, (shape[0], 1)),
    ][seed % 4]
    distinct, rows = np.unique(points, axis=0, return_inverse=True)
    data, metric, strategies = [
        (points, "euclidean", STRATEGIES),
        (points, "manhattan", STRATEGIES),
        (sparse.csr_array(points), "euclidean", STRATEGIES),
        (cdist(points, points), "precomputed", GRAPH_STRATEGIES),
        (points, "euclidean", ["auto"]),
    ][seed % 5]
    options = {"metric": metric, "n_neighbors": [None, 1, 3, 100][rng.integers(4)]}
    result = fuzz(data, len(points), len(distinct), rng, strategies, **options)
    assert_nested(rows.ravel(), result.labels)
    if metric != "precomputed":
        assert np.array_equal(result.predict(data), result.labels)


@pytest.mark.parametrize("seed", range(150))
def test_arbitrary_small_graphs(seed):
    rng = np.random.default_rng(seed)
    n_nodes = int(rng.integers(1, 45))
    graph = nx.empty_graph(n_nodes, [nx.Graph, nx.DiGraph, nx.MultiGraph][seed % 3])
    for u, v in rng.integers(n_nodes, size=(rng.integers(4 * n_nodes), 2)).tolist():
        weight = [1, rng.integers(3), rng.random(), 10.0 ** rng.integers(-90, 90)][seed % 4]
        graph.add_edge(u if seed % 7 else 0, v, weight=weight)
    fuzz(graph, n_nodes, n_nodes, rng, [*GRAPH_STRATEGIES, "auto", "auto"])
