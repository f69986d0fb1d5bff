"""`graphcluster graph`, from file to file."""

import json
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from samples import mixture
from sklearn.metrics import adjusted_rand_score

import graphcluster as gc


def test_names_and_attributes_reach_both_outputs(run):
    graph = nx.barbell_graph(6, 0)
    nx.set_node_attributes(graph, {node: f"=Name {node}" for node in graph}, "label")
    nx.write_gexf(graph, "twins.gexf")
    done = run("graph twins.gexf -k 2 --graphml out.graphml")
    assert list(done.table) == ["node", "label", "cluster"]
    assert done.table["label"][3] == "'=Name 3"
    assert adjusted_rand_score([0] * 6 + [1] * 6, done.labels) == 1
    assert "12 nodes and 31 edges" in done.err
    written = nx.read_graphml("out.graphml")
    assert written.nodes["3"]["label"] == "=Name 3"
    assert [label for _, label in written.nodes(data="cluster")] == done.labels


@pytest.mark.parametrize(
    ("options", "same"),
    [("--weight km", "parity"), ("--distance km", "half"), ("--weight km --distance", "half")],
)
def test_a_weight_and_a_distance_pull_opposite_ways(run, options, same):
    groups = {"half": [node // 6 for node in range(12)], "parity": [node % 2 for node in range(12)]}
    rows = [
        f"{u},{v},{1 if u // 6 == v // 6 else 100 if u % 2 == v % 2 else 10}\n"
        for u, v in nx.complete_graph(12).edges
    ]
    Path("roads.csv").write_text("from,to,km\n" + "".join(rows))
    done = run(f"graph roads.csv -k 2 {options}")
    assert adjusted_rand_score(groups[same], done.labels) == 1
    assert "Weight: km" in done.err


def test_json_summary(run):
    nx.write_weighted_edgelist(nx.karate_club_graph(), "karate.txt")
    facts = json.loads(run("graph karate.txt -k 2 --merge structural --json").out)
    assert (facts["n_nodes"], facts["n_edges"], facts["n_clusters"]) == (34, 78, 2)
    assert facts["weight"] == "weight"
    assert facts["modularity"] > 0


def test_refusals(run):
    Path("signed.txt").write_text("a b 1\nb c -1\n")
    assert "--negative drop" in run("graph signed.txt").error
    assert "kmeans" in run("graph signed.txt --merge kmeans").error
    assert run("graph signed.txt --negative drop --save m.gcl").labels == [0, 0, 1]
    assert "graph" in run("predict m.gcl people.csv").error


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
@pytest.mark.parametrize("name", [int, "n{}".format])
def test_the_command_gives_the_labels_of_the_library(run, kind, name):
    rng = np.random.default_rng(0)
    graph = kind()
    for u, v in rng.integers(150, size=(900, 2)).tolist():
        graph.add_edge(name(u), name(v), weight=int(rng.integers(4)) * (1 + 3 * (u % 4 == v % 4)))
    nx.write_weighted_edgelist(graph, "edges.txt")
    read = gc.read_graph("edges.txt")
    for options in "", "--graphml out.graphml":
        done = run(f"graph edges.txt {options}")
        assert done.labels == gc.cluster(read).labels.tolist()
        assert ("directed" in done.err) == read.is_directed()


def test_a_neighbour_graph_keeps_its_densities_in_a_file(run):
    graph = gc.knn_graph(mixture(600, spread=1.2)[0])
    nx.write_graphml(graph, "points.graphml")
    assert adjusted_rand_score(run("graph points.graphml").labels, gc.cluster(graph).labels) == 1


@pytest.mark.parametrize("spelling", ["007", "+7", "-0", "7e0"])
def test_node_names_that_are_the_same_number_stay_apart(run, spelling):
    Path("edges.csv").write_text(f"from,to\n7,0\n0,3\n3,{spelling}\n")
    assert run("graph edges.csv").table["node"].tolist() == ["7", "0", "3", spelling]
