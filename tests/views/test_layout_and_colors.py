import networkx as nx
import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist
from sklearn.datasets import load_digits

import graphcluster as gc
from graphcluster.outputs.views.layout import NOISE_COLOR, layout, rgb


def share_beside_own_cluster(result):
    xy = layout(result).xy
    nearest = KDTree(xy).query(xy, 6)[1][:, 1:]
    return (result.labels[nearest] == result.labels[:, None]).mean()


def test_every_row_has_a_place_and_every_cluster_a_colour(any_result):
    xy, colors = layout(any_result).xy, rgb(np.arange(len(any_result.sizes)))
    assert xy.shape == (len(any_result.labels), 2)
    assert np.isfinite(xy).all()
    assert np.array_equal(xy, layout(any_result).xy)
    assert (colors.shape, colors.dtype) == ((any_result.n_clusters, 3), np.uint8)
    assert NOISE_COLOR not in map(tuple, colors)


def test_two_columns_are_their_own_places(shapes):
    assert np.array_equal(layout(shapes).xy, shapes.source.points)
    assert layout(shapes).axes == ("x", "y")


def test_longitude_runs_across():
    places = np.array([[50.0, 4.0], [51.0, 5.0], [-30.0, 150.0]])
    assert np.array_equal(layout(gc.cluster(places, metric="haversine")).xy, places[:, ::-1])


def test_a_plane_among_many_columns_keeps_its_distances():
    rng = np.random.default_rng(0)
    flat = rng.normal(size=(80, 2)) * 50
    rotation = np.linalg.qr(rng.normal(size=(6, 6)))[0][:2]
    assert pdist(layout(gc.cluster(flat @ rotation + 7, 2)).xy) == pytest.approx(pdist(flat))


def test_digits_are_laid_out_as_islands():
    assert share_beside_own_cluster(gc.cluster(load_digits().data, 10)) > 0.9


def test_communities_are_visible_despite_many_links_between_them():
    graph = nx.planted_partition_graph(8, 50, 0.25, 0.02, seed=0)
    assert share_beside_own_cluster(gc.cluster(graph)) > 0.9


def test_layout_does_not_depend_on_node_order(novel):
    graph, reordered = novel.source.data, nx.Graph()
    reordered.add_nodes_from(reversed(list(graph)))
    reordered.add_edges_from(graph.edges(data=True))
    assert np.array_equal(layout(gc.cluster(reordered)).xy[::-1], layout(novel).xy)


def test_nodes_keep_their_own_positions_only_if_all_have_one():
    graph = nx.random_geometric_graph(40, 0.3, seed=0)
    assert layout(gc.cluster(graph)).xy.tolist() == [pos for _, pos in graph.nodes("pos")]
    graph.add_edge(0, "unplaced")
    assert layout(gc.cluster(graph)).axes is None


def test_a_layout_and_a_page_build_no_networkx_graph(monkeypatch, tmp_path):
    result = gc.cluster(nx.random_geometric_graph(40, 0.3, seed=0))
    monkeypatch.setattr(nx.Graph, "__init__", lambda *_, **__: pytest.fail("a graph was built"))
    assert layout(result).axes == ("x", "y")
    result.write_html(tmp_path / "page.html")


def test_no_colour_repeats():
    colors = rgb(np.arange(5000)).astype(int)
    assert len(np.unique(colors, axis=0)) == 5000
    assert pdist(colors[:60]).min() > 30
