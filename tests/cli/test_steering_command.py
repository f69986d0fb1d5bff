"""Ranges, known labels, edits, names, refits, memberships and drift, on the command line."""

import json
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphcluster as gc


@pytest.fixture
def people(run):
    Path("folder").mkdir()
    table = pd.read_csv("people.csv", dtype={"id": str})
    table.to_parquet("folder/part.parquet")
    return table


def test_a_range(run):
    assert len(set(run("points people.csv -k 2:8").labels)) == 3
    assert 4 <= len(set(run("points people.csv -k 4:6").labels)) <= 6


def test_known_as_a_column(run, people):
    people.assign(tier=people["id"].map({"000": "01", "001": "02", "040": "02"})).to_csv(
        "t.csv", index=False
    )
    done = run("points t.csv --known Tier")
    assert done.table["cluster_name"][[0, 1, 2, 41, 80]].tolist() == ["01", "02", "01", "02", ""]
    assert "tier (label)" in done.err


@pytest.mark.parametrize("header", ["", "id,label\n", "\ufeffCustomer,Segment\r\n"])
def test_known_as_a_file(run, header):
    Path("k.csv").write_text(header + "000,young\n040,old\n080,NA\n081,\n", "utf-8")
    names = run("points people.csv --known k.csv").table["cluster_name"]
    assert names.tolist() == ["young"] * 40 + ["old"] * 40 + [""] * 40
    assert "overwrite" in run("points people.csv --known k.csv -o k.csv").error


@pytest.mark.parametrize(
    ("text", "cause"),
    [("000,a\n999,b\n", "'999'"), ("000,a\n000,b\n", "both"), ("0,a,b\n1,a,b\n", "two columns")],
)
def test_a_bad_file_of_labels(run, text, cause):
    Path("k.csv").write_text(text)
    assert cause in run("points people.csv --known k.csv").error


def test_a_graph_is_steered(run):
    graph = nx.ring_of_cliques(4, 6)
    nx.set_node_attributes(graph, {1: "red", 7: "blue"}, "team")
    nx.write_graphml(graph, "g.graphml")
    Path("k.csv").write_text("node,team\n1,red\n7,blue\n")
    table = run("graph g.graphml --known team --memberships --save m.gcl").table
    assert table["cluster_name"].tolist() == ["red"] * 6 + ["blue"] * 6 + [""] * 12
    assert (table["second_cluster"] != "").sum() == 6  # the bridges' ends, less two known ones
    for option in "--known k.csv", "--start m.gcl":
        assert run(f"graph g.graphml {option}").table["cluster_name"].equals(table["cluster_name"])


def test_edits_apply_in_the_order_typed(run):
    table = run("points people.csv --split 1:2 --rename 3=x --join 0,3 --rename 2=a=b,c").table
    expected = gc.cluster(pd.read_csv("people.csv")).split(1, 2).join(0, 3)
    assert table["cluster"].astype(int).tolist() == expected.labels.tolist()
    names = dict(zip(table["cluster"], table["cluster_name"], strict=True))
    assert names == {"0": "x", "1": "", "2": "a=b,c"}
    assert "--join: there is no cluster 3" in run("points people.csv --join 0,3 --split 1").error


def test_names_hold_everywhere_and_stay_text(run):
    name = "=<i>&$x$"
    files = "--graphml g.xml --cluster-graph c.xml --html p.html --plot p.svg --save m.gcl"
    done = run(f"points people.csv --join 0,1 --rename 2={name} {files} --stability")
    assert set(done.table["cluster_name"]) == {"", "'" + name}
    assert f"cluster 2 (40 rows): {name}" in done.err
    assert set(dict(nx.read_graphml("g.xml").nodes("cluster_name", "")).values()) == {"", name}
    assert nx.read_graphml("c.xml").nodes["2"]["name"] == name
    assert "=&lt;i&gt;&amp;$x$" in Path("p.svg").read_text("utf-8")
    assert run("predict m.gcl people.csv").table.equals(done.table)
    assert json.loads(run("predict m.gcl people.csv --json").out)["names"] == {"2": name}
    loaded = gc.load("m.gcl")
    assert loaded.cluster_graph.nodes[2]["name"] == name
    assert [each for _, each in loaded.graph.nodes("cluster_name")].count(name) == 40
    loaded.write_html("python.html")
    for page in Path("p.html").read_text("utf-8"), Path("python.html").read_text("utf-8"):
        assert name not in page
        assert page.count(",'=\\u003ci>&$x$") == 40  # the download


def test_names_from_about_are_saved(run, people):
    people.assign(plan=np.repeat(["basic", "senior", "plus"], 40)).to_csv("t.csv", index=False)
    facts = json.loads(run("points t.csv --about plan --save m.gcl --json").out)
    names = {str(each["cluster"]): each["name"] for each in facts["clusters"]}
    table = run("predict m.gcl people.csv").table
    assert table["cluster_name"].tolist() == table["cluster"].map(names).tolist()


def test_start_may_be_replaced(run, people):
    first = run("points people.csv --join 0,1 --rename 2=x --save m.gcl").table
    people[5:].to_csv("next.csv", index=False)
    done = run("points next.csv --start m.gcl --save m.gcl --html p.html")
    assert done.table.equals(first[5:].reset_index(drop=True))
    assert len(gc.load("m.gcl").labels) == 115
    assert "overwrite" in run("points next.csv --start m.gcl -o m.gcl").error


@pytest.mark.parametrize("line", ["points people.csv -k 7", "predict m.gcl people.csv"])
def test_memberships_are_the_two_likeliest(run, line):
    run("points people.csv -k 7 --save m.gcl")
    table, shares = run(f"{line} --memberships").table, gc.load("m.gcl").memberships.toarray()
    found = table[["second_probability", "probability"]].astype(float)
    assert np.allclose(found, np.sort(shares)[:, -2:], atol=0.001)
    rows = np.flatnonzero(table["second_cluster"] != "")
    seconds = shares[rows, table["second_cluster"][rows].astype(int)]
    assert len(rows) and np.allclose(seconds, found["second_probability"][rows], atol=0.001)


def test_column_weights(run):
    facts = json.loads(run("points people.csv --column-weights Age=3,income=0 --json").out)
    assert facts["columns"] == ["age"]
    assert [use["weight"] for use in facts["column_uses"] if use["column"] == "age"] == [3]


@pytest.mark.parametrize("source", ["new.csv", "new -o labels"])
def test_predict_notices_cents(run, people, source):
    run("points people.csv --rename 0=x --save m.gcl")
    told = run("predict m.gcl people.csv").err
    assert "unlike anything fitted: 0 rows (0%)\nout of the fitted range: no column" in told
    people.loc[:29, "income"] *= 100
    Path("new").mkdir()
    people.to_csv("new.csv", index=False)
    people.to_parquet("new/part.parquet")
    done = run(f"predict m.gcl {source} --json")
    assert "30 rows (25%)\nout of the fitted range: income (25% of rows)" in done.err
    assert json.loads(done.out)["out_of_range"] == {"income": 0.25}


def test_a_folder_is_edited_and_named(run, people):
    done = run("points folder -o out -k 2:5 --column-weights age=2 --join 0,1 --rename 2=x")
    assert done.status == 0, done.err
    counts = pd.read_parquet("out").value_counts(["cluster", "cluster_name"]).to_dict()
    assert counts == {(0, ""): 80, (2, "x"): 40}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("folder -o out --known name", "--known does not work"),
        ("folder -o out --start m.gcl", "--start does not work"),
        ("folder -o out --memberships", "--memberships does not work"),
        ("people.csv --merge kmeans -k 2:4", "a range for -k"),
        ("people.csv --merge kmeans -k 2 --join 0,1", "--join does not work"),
        ("people.csv --merge kmeans -k 2 --memberships", "--memberships does not work"),
        ("people.csv --merge mchameleon --known name", "--known does not work"),
        ("people.csv --merge mchameleon --column-weights age=2", "--column-weights does not work"),
        ("people.csv -k 5:3", "not a range"),
        ("people.csv --header x", "not a row's number"),
        ("people.csv --delimiter ab", "not one character"),
        ("people.csv --decimal x", "not point or comma"),
        ("people.csv --join 1", "two or more"),
        ("people.csv --rename x", "0=regulars"),
        ("people.csv --known tier", "not a column, a node attribute or a file"),
        ("people.csv --column-weights age=-1", "price=3"),
        ("people.csv --column-weights height=2", "no column 'height'"),
    ],
)
def test_refusals(run, people, line, cause):
    assert cause in run(f"points {line}").error
