"""GraphML reads back equal in NetworkX and igraph, and the hierarchy keeps every merge."""

import copy
import datetime
import json
import math
import re

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphcluster as gc
from graphcluster.outputs.writers.graphml import write_cluster_graph, write_graphml
from graphcluster.outputs.writers.trees import write_hierarchy


def twins():
    return nx.barbell_graph(6, 0)


def blobs():
    points = np.random.default_rng(0).normal(0, 0.3, (120, 2))
    points[40:80, 0] += 10
    points[80:, 1] += 10
    return points


@pytest.fixture
def read_back(tmp_path):
    def read_back(result, write=write_graphml):
        path = tmp_path / "out.graphml"
        write(result, path)
        graph, other = nx.read_graphml(path), igraph.Graph.Read_GraphML(str(path))
        assert (other.vcount(), other.ecount()) == (len(graph), graph.number_of_edges())
        return graph, other

    return read_back


def test_points_keep_their_ids_columns_and_links(read_back, monkeypatch):
    monkeypatch.setattr("graphcluster.outputs.writers.graphml._CELLS_PER_BLOCK", 50)
    frame = pd.DataFrame(blobs(), [f"{row:03}" for row in range(120)], ["width", "r"])
    result = gc.cluster(frame, n_clusters=3)
    graph, other = read_back(result)
    nodes = pd.DataFrame.from_dict(dict(graph.nodes(data=True)), orient="index")
    assert list(nodes.index) == list(frame.index)
    assert list(nodes["cluster"]) == other.vs["cluster"] == list(result.labels)
    assert list(nodes["subcluster"]) == list(result.subclusters)
    assert np.array_equal(nodes[["width", "input_r"]], frame)
    assert np.isfinite(nodes[["x", "y"]]).all(axis=None)
    assert len(nodes[["r", "g", "b"]].drop_duplicates()) == 3
    assert len(nodes[["r", "g", "b", "cluster"]].drop_duplicates()) == 3
    assert nx.is_weighted(graph)
    assert graph.number_of_edges() == result.graph.number_of_edges()
    for u, v, weight in result.graph.edges(data="weight"):
        assert graph.edges[u, v]["weight"] == weight


def test_any_node_ids_stay_distinct(read_back):
    odd = [1, "1", (0, 1), frozenset([2]), 2.5, object(), "", "a\x01", "a\x02", '<"&>', "1_2", "\n"]
    graph, _ = read_back(gc.cluster(nx.relabel_nodes(twins(), dict(enumerate(odd))), n_clusters=2))
    assert len(graph) == 12
    assert list(graph).index("1") == 1
    assert {'<"&>', "1_2", "\n"} < set(graph)


def test_any_attributes_get_one_type_each(read_back):
    graph = twins()
    graph.graph["title"] = "a<b"
    graph.nodes[0].update(
        mixed=1, scalar=np.float32(0.5), flag=np.True_, absent=None, items=[1, np.int64(2)]
    )
    graph.nodes[1].update(mixed=2.5, scalar=np.int8(3), flag=False, record={"k": "é"}, huge=2**70)
    graph.nodes[2].update(day=datetime.date(2024, 1, 31), text=" a<b & c\r\n]]>", odd="bell\a")
    graph.nodes[3].update({"cluster": "mine", 7: "seven", "text": 5, "limit": -math.inf})
    graph.edges[0, 1].update(weight=2, kind=("a", 1))
    before = copy.deepcopy(graph)
    found, other = read_back(gc.cluster(graph, n_clusters=2))
    assert nx.utils.graphs_equal(graph, before)

    expected = {
        "0": {"mixed": 1.0, "scalar": 0.5, "flag": True, "items": "[1, 2]"},
        "1": {"mixed": 2.5, "flag": False, "record": '{"k": "é"}', "huge": str(2**70)},
        "2": {"day": "2024-01-31", "text": " a<b & c\r\n]]>", "odd": "bell\ufffd"},
        "3": {"input_cluster": "mine", "7": "seven", "text": "5", "limit": -math.inf},
    }
    for node, values in expected.items():
        for name, value in values.items():
            assert found.nodes[node][name] == other.vs[int(node)][name] == value
    assert "absent" not in found.nodes["0"]
    assert found.graph["title"] == "a<b"
    assert found.edges["0", "1"] == {"weight": 2, "kind": '["a", 1]'}
    assert found.edges["0", "2"] == {"weight": 1}


def test_direction_parallel_edges_and_positions_are_kept(read_back):
    graph = nx.MultiDiGraph(twins().edges)
    graph.add_edges_from([(0, 1, {"calls": 3, "weight": 9}), (2, 2)])
    for node in graph:
        graph.nodes[node].update(x=node / 2, y=-node)
    found, _ = read_back(gc.cluster(graph, n_clusters=2, weight="calls"))
    assert type(found) is nx.MultiDiGraph
    assert found.number_of_edges() == graph.number_of_edges()
    assert found["0"]["1"][1] == {"calls": 3, "weight": 3, "input_weight": 9}
    assert (found.nodes["3"]["x"], found.nodes["3"]["y"]) == (1.5, -3)


def test_the_graph_of_clusters(read_back):
    graph, _ = read_back(gc.cluster(twins(), n_clusters=2), write_cluster_graph)
    assert graph.edges["0", "1"]["weight"] == 1
    assert [values["size"] for values in graph.nodes.values()] == [6, 6]
    assert graph.nodes["0"].keys() >= {*"xyrgb"}


def test_the_hierarchy_as_json(tmp_path):
    result = gc.cluster(blobs(), n_clusters=3)
    write_hierarchy(result, tmp_path / "tree.json")
    tree = json.loads((tmp_path / "tree.json").read_text())
    groups = {leaf["id"]: set(leaf["members"]) for leaf in tree["leaves"]}
    for merge in tree["merges"][: len(groups) - 3]:
        groups[merge["id"]] = set().union(*map(groups.pop, merge["children"]))
        assert merge["size"] == len(groups[merge["id"]])
    assert sorted(map(sorted, groups.values())) == sorted(map(sorted, result.communities))


def test_the_hierarchy_as_newick(tmp_path):
    result = gc.cluster(blobs(), n_clusters=3)
    write_hierarchy(result, tmp_path / "tree.nwk")
    text = (tmp_path / "tree.nwk").read_text()
    assert sum(map(int, re.findall(r"_n(\d+)", text))) == 120
    # Undo the merges in order: each must be a pair of siblings in the text.
    text = re.sub(r"subcluster|_n\d+|:[\d.e+-]+", "", text)
    for node, (left, right) in enumerate(result.hierarchy.children, result.hierarchy.n_leaves):
        text = re.sub(rf"\(({left},{right}|{right},{left})\)", str(node), text)
    assert text == f"{node};\n"
    with pytest.raises(ValueError, match=r"\.nwk"):
        write_hierarchy(result, tmp_path / "tree.docx")


def test_graphml_refuses_positions_that_changed_after_the_fit(tmp_path, monkeypatch):
    monkeypatch.setattr("graphcluster.data.inputs.source._LARGEST_COPY", 100)
    points = np.random.default_rng(0).normal(size=(60, 2))
    result = gc.cluster(pd.DataFrame(points, columns=["x", "y"], copy=False), 2)
    result.write_graphml(tmp_path / "before.graphml")
    points *= 2
    with pytest.raises(ValueError, match="changed since the fit"):
        result.write_graphml(tmp_path / "after.graphml")
