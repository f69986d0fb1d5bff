"""Awkward graphs, and what graph users expect of a result."""

import copy
from decimal import Decimal
from fractions import Fraction

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from samples import (
    GRAPH_STRATEGIES,
    TWIN_CLIQUES,
    as_sets,
    assert_nested,
    assert_well_formed,
    planted,
    twins,
)
from scipy import sparse

import graphcluster as gc

pytestmark = pytest.mark.filterwarnings("error")
every_strategy = pytest.mark.parametrize("merge", GRAPH_STRATEGIES)


def assert_twins(graph, n_clusters=2, **options):
    assert as_sets(gc.cluster(graph, n_clusters, **options).communities) == as_sets(TWIN_CLIQUES)


def cliques(*sizes, chained=False):
    graph = nx.disjoint_union_all([nx.complete_graph(size) for size in sizes])
    if chained:
        graph.add_edges_from((end - 1, end) for end in np.cumsum(sizes)[:-1].tolist())
    return graph


@every_strategy
def test_twins(merge):
    assert_twins(twins(), merge=merge)


@pytest.mark.parametrize("size", [4, 6, 12, 40])
@pytest.mark.parametrize("count", [2, 5, 30])
def test_a_chain_of_cliques_needs_no_count(count, size):
    result = gc.cluster(cliques(*[size] * count, chained=True))
    assert as_sets(result.communities) == as_sets(np.arange(count * size).reshape(count, -1))


@pytest.mark.parametrize("graph", [nx.complete_graph(30), nx.star_graph(30), nx.path_graph(2)])
def test_a_graph_without_groups_is_one_cluster(graph):
    assert gc.cluster(graph).n_clusters == 1


@every_strategy
def test_cliques_and_isolated_nodes(merge):
    graph, truth = cliques(5, 5, 5, 1, 1), np.repeat([0, 1, 2, 3, 4], [5, 5, 5, 1, 1])
    assert as_sets(gc.cluster(graph, merge=merge).communities) == as_sets(
        nx.connected_components(graph)
    )
    for count in 1, 2, 3, 4, 5:
        result = gc.cluster(graph, count, merge=merge)
        assert_well_formed(result, 17, count)
        assert_nested(truth, result.labels)
        assert len(set(result.labels[:15])) == min(count, 3)


@every_strategy
@pytest.mark.parametrize("sizes", [(1,), (1,) * 5, (1,) * 100, (2, 1)])
def test_tiny_components_do_not_use_up_the_clusters(sizes, merge):
    graph = nx.disjoint_union(cliques(20, 20, chained=True), cliques(*sizes))
    labels = gc.cluster(graph, 2, merge=merge).labels
    assert_nested(labels[:40], np.repeat([0, 1], 20))


@every_strategy
def test_an_isolated_node_beside_twins(merge):
    graph = twins()
    graph.add_node("alone")
    assert {"alone"} in gc.cluster(graph, merge=merge).communities
    assert_nested(gc.cluster(graph, 2, merge=merge).labels[:12], np.repeat([0, 1], 6))


def test_the_smallest_components_are_joined_first():
    result = gc.cluster(cliques(6, 20, 5, 15), 3)
    assert [len(group) for group in result.communities] == [20, 15, 11]


@every_strategy
def test_no_weight_is_no_edge(merge):
    path = nx.path_graph(4)
    nx.set_edge_attributes(path, 0, "weight")
    for graph in path, nx.empty_graph(4), nx.Graph([(node, node) for node in range(4)]):
        result = gc.cluster(graph, merge=merge)
        assert sorted(result.labels) == [0, 1, 2, 3]
        assert result.modularity == 0
        assert_well_formed(result.cut(2), 4, 2)


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
@pytest.mark.parametrize(
    "value", [-0.5, np.nan, np.inf, "abc", [1], 1j, pytest.param(10**400, id="huge")]
)
def test_a_bad_weight_is_named(value, kind):
    graph = kind(twins().edges)
    graph.add_edge(0, 1, weight=value)
    with pytest.raises(ValueError, match=r"edge \(0, 1\)") as error:
        gc.cluster(graph)
    assert repr(value) in str(error.value)


@pytest.mark.parametrize("metric", ["adjacency", "precomputed"])
@pytest.mark.parametrize("store", [np.asarray, sparse.coo_array])
@pytest.mark.parametrize("value", [-0.5, np.nan, np.inf])
def test_a_bad_matrix_entry_is_named(value, store, metric):
    matrix = nx.to_numpy_array(twins())
    matrix[2, 3] = value
    with pytest.raises(ValueError, match=rf"\(2, 3\).*{value}"):
        gc.cluster(store(matrix), metric=metric)


@pytest.mark.parametrize(
    "value", [True, np.float32(2), np.uint8(200), Fraction(1, 3), Decimal(2), 1e-300, 1e300, 10**30]
)
def test_weights_of_any_type_and_size(value):
    graph = twins()
    nx.set_edge_attributes(graph, value, "weight")
    assert_twins(graph)
    assert_twins(graph, None)


@every_strategy
def test_weights_of_very_different_sizes(merge):
    graph = twins()
    graph.add_weighted_edges_from([(5, 6, 1e-200), (0, 11, 5e-324)])
    assert_twins(graph, merge=merge)


def test_the_weight_attribute_is_chosen_by_name():
    graph = nx.complete_graph(12)
    for u, v, data in graph.edges(data=True):
        data.update(calls=50 if u // 6 == v // 6 else 1, weight=50 if u % 2 == v % 2 else 1)
    assert_twins(graph, weight="calls")
    assert set(range(0, 12, 2)) in gc.cluster(graph, 2).communities
    assert set(gc.cluster(graph, weight=None).row_graph.weights) == {1}


@pytest.mark.parametrize("reverse", [False, True])
def test_arcs_count_both_ways(reverse):
    graph = nx.DiGraph(twins().edges)
    graph = graph.reverse() if reverse else graph
    before = copy.deepcopy(graph)
    assert_twins(graph)
    assert gc.cluster(graph).graph.number_of_edges() == 31
    assert nx.utils.graphs_equal(graph, before)


@pytest.mark.parametrize("kind", [nx.MultiGraph, nx.MultiDiGraph])
def test_parallel_edges_add_up_and_a_missing_weight_is_one(kind):
    graph = kind([(0, 1), (1, 0, {"weight": 2.5}), (0, 1), (1, 2, {"weight": 0}), (2, 3)])
    edges = gc.cluster(graph).graph.edges(data="weight")
    assert sorted(edges) == [(0, 1, 4.5), (2, 3, 1)]


@every_strategy
def test_self_loops_do_not_steer(merge):
    graph = planted(120)
    expected = gc.cluster(graph, 4, merge=merge).labels
    graph.add_weighted_edges_from((node, node, 1000) for node in range(0, 120, 3))
    assert np.array_equal(gc.cluster(graph, 4, merge=merge).labels, expected)


def test_views_and_frozen_graphs():
    assert_twins(nx.freeze(twins()))
    assert_twins(nx.disjoint_union(twins(), twins()).subgraph(range(12)))
    assert_twins(nx.DiGraph(twins().edges).to_undirected(as_view=True))


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array, sparse.triu, pd.DataFrame])
def test_an_adjacency_matrix_is_its_graph(store):
    graph = planted(100, weighted=True)
    result = gc.cluster(store(nx.to_numpy_array(graph)), 4, metric="adjacency")
    assert as_sets(result.communities) == as_sets(gc.cluster(graph, 4).communities)


@every_strategy
def test_min_cluster_size(merge):
    graph = cliques(10, 10, 3, chained=True)
    result = gc.cluster(graph, min_cluster_size=5, merge=merge)
    assert result.communities == [set(range(10, 23)), set(range(10))]
    with pytest.raises(ValueError, match="min_cluster_size=10.*n_clusters=3"):
        gc.cluster(graph, 3, min_cluster_size=10, merge=merge)


def test_noise_takes_isolated_nodes():
    result = gc.cluster(cliques(5, 5, 5, 1, 1), 3, noise=True)
    assert result.labels[15:].tolist() == [-1, -1]
    result = gc.cluster(cliques(5, 5, 5, 1, 1), noise=True)
    assert (result.n_clusters, result.labels[15:].tolist()) == (3, [-1, -1])


def test_any_node_ids():
    odd = [1, "1", (0, 1), frozenset([1]), 2.5, object(), b"1", (), ((), "a"), -1, "", 10**30]
    result = gc.cluster(nx.relabel_nodes(twins(), dict(enumerate(odd))), 2)
    assert as_sets(result.communities) == as_sets([odd[:6], odd[6:]])
    assert list(result.graph) == odd


@every_strategy
@pytest.mark.parametrize("count", [None, 1, 3, 34])
def test_networkx_takes_the_communities(count, merge):
    graph = nx.karate_club_graph()
    result = gc.cluster(graph, count, merge=merge)
    assert nx.community.is_partition(graph, result.communities)
    expected = nx.community.modularity(graph, result.communities)
    assert result.modularity == pytest.approx(expected, abs=1e-9)


def test_the_graph_keeps_attributes_and_the_original_is_untouched():
    graph = nx.karate_club_graph()
    graph.edges[0, 1]["since"] = 1970
    before = copy.deepcopy(graph)
    result = gc.cluster(graph, 2)
    assert result.graph.nodes[33] == {
        "club": "Officer",
        "cluster": result.labels[33],
        "subcluster": result.subclusters[33],
    }
    assert result.graph.edges[0, 1] == {"weight": 4, "since": 1970}
    assert nx.utils.graphs_equal(graph, before)


def test_annotate_writes_onto_the_callers_graph():
    graph = twins()
    result = gc.cluster(graph, 2)
    result.annotate(graph, "side")
    assert [side for _, side in graph.nodes(data="side")] == result.labels.tolist()
    with pytest.raises(ValueError, match="no node 3"):
        result.annotate(nx.path_graph(3))


def test_the_graph_of_clusters():
    between = gc.cluster(cliques(8, 7, 6, chained=True), 3).cluster_graph
    assert dict(between.nodes(data="size")) == {0: 8, 1: 7, 2: 6}
    assert sorted(between.edges(data="weight")) == [(0, 1, 1), (1, 2, 1)]


def test_no_nodes():
    with pytest.raises(ValueError, match="0 nodes"):
        gc.cluster(nx.Graph())
