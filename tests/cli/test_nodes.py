"""`graph --nodes` and `--features`."""

import shutil
from pathlib import Path

import networkx as nx
import pytest
from samples import ROOT
from sklearn.metrics import adjusted_rand_score


@pytest.fixture
def graph(run):
    for name in "friends.csv", "members.csv":
        shutil.copy(ROOT / "datasets" / name, name)
    return lambda options: run(f"graph friends.csv {options}")


def test_the_table_only_describes(graph):
    done = graph("--nodes members.csv --graphml g.graphml --html p.html")
    assert done.labels == graph("").labels and "age" in done.err
    assert set(nx.read_graphml("g.graphml").nodes["m000"]) >= {"age", "hours", "sport"}
    assert "rowing" in Path("p.html").read_text("utf-8")


def test_features_are_clustered(graph):
    done = graph("--nodes members.csv --features Age,hours,sport")
    circles = [int(node[1:]) // 60 for node in done.table["node"]]
    assert adjusted_rand_score(circles, done.labels) > 0.85 and "decided by: links" in done.err


@pytest.mark.parametrize(
    ("edges", "nodes", "expected"),
    [
        ("1,2\n2,3", "Label,Id\na,1\nb,2\nc,3\nd,x", {"1": "a", "2": "b", "3": "c", "x": "d"}),
        ("007,8\n8,x", "Id;Label\n007;a\n8;b", {"007": "a", "8": "b", "x": ""}),
        ("7,8\n8,x", "name,Label\n7,a\n8,b", {"7": "a", "8": "b", "x": ""}),
    ],
)
def test_names_match_across_the_files(run, edges, nodes, expected):
    Path("e.csv").write_text(f"Source,Target\n{edges}\n")
    Path("n.csv").write_text(nodes)
    table = run("graph e.csv --nodes n.csv").table
    assert dict(zip(table["node"], table["Label"], strict=True)) == expected


def test_mistakes(graph):
    assert "'height', which no node has" in graph("--nodes members.csv --features height").error
    assert "overwrite" in graph("--nodes members.csv -o members.csv").error
    assert "names no node" in graph("--nodes people.csv").error
    Path("twice.csv").write_text("id,age\nm001,3\nm001,4\n")
    assert "'m001' is listed twice" in graph("--nodes twice.csv").error
