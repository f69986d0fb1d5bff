"""Changing the data after a fit never makes a result wrong."""

from operator import attrgetter

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from samples import blobs
from scipy import sparse
from scipy.spatial.distance import cdist

import graphcluster as gc


@pytest.mark.parametrize("store", [np.array, pd.DataFrame])
def test_points(store):
    data, untouched = store(blobs()), gc.Chameleon(3).fit(store(blobs()))
    model = gc.Chameleon(3).fit(data)
    data *= 100
    assert np.array_equal(model.cluster_centers_, untouched.cluster_centers_)
    assert str(model.result_.summary()) == str(untouched.result_.summary())


def test_distances():
    matrix = cdist(blobs(), blobs())
    result, untouched = (gc.cluster(each, 3, metric="precomputed") for each in (matrix, 1 * matrix))
    matrix[:] = 0
    assert np.array_equal(result.split(0, 3).labels, untouched.split(0, 3).labels)


@pytest.mark.parametrize("store", [sparse.csr_array, sparse.csr_matrix, sparse.coo_array])
def test_an_adjacency_matrix(store):
    matrix = store(nx.to_scipy_sparse_array(nx.karate_club_graph(), dtype=float))
    before = matrix.copy()
    result, untouched = (gc.cluster(each, metric="adjacency") for each in (matrix, before))
    assert (matrix != before).nnz == 0
    matrix.data[:] = 1
    assert nx.utils.graphs_equal(result.graph, untouched.graph)
    assert result.modularity == untouched.modularity


@pytest.mark.parametrize("kind", [nx.Graph, nx.MultiDiGraph])
def test_a_graph(kind, tmp_path):
    graph = kind(nx.karate_club_graph())
    nx.set_edge_attributes(graph, "old", "note")
    result, untouched = gc.cluster(graph), gc.cluster(graph.copy())
    graph.remove_node(0)
    graph.nodes[1]["club"] = "Another"
    for *_, values in graph.edges(data=True):
        values.update(weight=99, note="new")
    for name, each in ("a", result), ("b", untouched):
        each.write_graphml(tmp_path / name)
    assert (tmp_path / "a").read_text() == (tmp_path / "b").read_text()
    assert nx.utils.graphs_equal(result.graph, untouched.graph)


def test_an_array_too_large_to_copy(monkeypatch):
    monkeypatch.setattr("graphcluster.data.inputs.source._LARGEST_COPY", 100)
    points = blobs()
    model = gc.Chameleon(3).fit(points)
    assert np.shares_memory(model.result_.source.points, points)
    assert len(model.cluster_centers_) == 3
    points[77, 1] += 1e-9
    assert np.array_equal(model.predict(blobs()), model.labels_)
    for needs_rows in lambda: model.cluster_centers_, model.result_.summary:
        with pytest.raises(ValueError, match="changed since the fit"):
            needs_rows()


@pytest.mark.parametrize("as_sets", [False, True])
def test_changing_a_partition_changes_no_later_cut(as_sets):
    points, labels = np.random.default_rng(0).normal(size=(400, 2)), np.arange(400) // 20
    parts = [set(range(start, start + 20)) for start in range(0, 400, 20)] if as_sets else labels
    result = gc.cluster(points, partition=parts)
    expected = result.cut(30).labels
    if as_sets:
        parts[0].clear()
    else:
        parts[:] = 0
    assert np.array_equal(result.cut(30).labels, expected)


@pytest.mark.parametrize("name", ["labels", "sizes", "subclusters", "strengths", "source.data"])
def test_a_result_cannot_be_changed_through_its_arrays(name, tmp_path):
    fitted = gc.cluster([[0], [1], [2], [50], [51]], 2)
    fitted.save(tmp_path / "m.gcl")
    for result in fitted, fitted.cut(3), fitted.matched_to(fitted), gc.load(tmp_path / "m.gcl"):
        with pytest.raises(ValueError, match="read-only"):
            attrgetter(name)(result)[0] += 1


def test_the_labels_of_an_estimator_are_the_callers_own():
    model = gc.Chameleon(2).fit([[0], [1], [2], [50], [51]])
    model.labels_ += 1
    assert model.result_.labels.tolist() == [0, 0, 0, 1, 1]
