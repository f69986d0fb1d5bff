"""Profiles, stability, splitting, matching, unfamiliar rows and hot spots, on the command line."""

import json
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from mixed import customers, topics

import graphcluster as gc


def test_profiles_are_printed_with_the_columns_that_are_carried_along(run):
    vectors, texts, topic = topics()
    table = pd.DataFrame(vectors).add_prefix("e").assign(text=texts, label=topic)
    table.to_csv("t.csv", index=False)
    told = run("points t.csv --metric cosine").err
    (line,) = (line for line in told.splitlines() if line.startswith("cluster 1 (60 rows): "))
    assert "luggage" in line
    assert "label = 1 (100% vs 33% overall)" in line
    assert '  "Please help with my' in told
    clusters = json.loads(run("points t.csv --metric cosine --json").out)["clusters"]
    assert sorted(clusters[2]["words"]) == ["oven", "pizza", "sauce"]


def test_about_describes_and_is_not_clustered(run):
    customers()[0][["age", "plan"]].to_csv("t.csv", index=False)
    told = run("points t.csv --about plan").err
    assert "Columns used: age\n" in told
    assert "plan = senior" in told


def test_a_graph_is_described_by_its_attributes(run):
    nx.write_graphml(nx.karate_club_graph(), "g.graphml")
    told = run("graph g.graphml -k 2 --stability").err
    assert "club = Officer" in told
    assert "stability: " in told


def test_stability_and_splits(run):
    result = gc.cluster(pd.read_csv("people.csv"), 3)
    facts = json.loads(run("points people.csv -k 3 --stability --json").out)
    assert facts["stability"] == result.stability().tolist()
    assert run("points people.csv -k 3 --split 1:3").labels == result.split(1, 3).labels.tolist()
    twice = np.array(run("points people.csv -k 3 --split 0:2 --split 1:3").labels)
    assert [len(set(twice[result.labels == cluster])) for cluster in range(3)] == [2, 3, 1]
    assert "no cluster 7" in run("points people.csv -k 3 --split 7").error


def test_match_keeps_the_numbers(run):
    first = run("points people.csv --save m.gcl").labels
    table = pd.read_csv("people.csv", dtype=str)
    kept = np.array(first) != 0
    table[kept].to_csv("next.csv", index=False)
    done = run("points next.csv --match m.gcl --save m.gcl")
    assert done.labels == np.array(first)[kept].tolist() == run("predict m.gcl next.csv").labels
    assert "since the earlier result: gone: 0" in done.err
    assert "overwrite" in run("points next.csv --match m.gcl -o m.gcl").error


def test_predict_shows_rows_that_resemble_nothing(run):
    run("points people.csv --save m.gcl")
    Path("new.csv").write_text("age,income\n25,30000\n95,400000\n")
    done = run("predict m.gcl new.csv --details")
    usual, odd = done.table["strength"].astype(float)
    assert odd < 0.05 < 0.5 < usual
    assert "unlike anything fitted: 1 row" in done.err


def test_noise_takes_a_share_or_none(run):
    assert run("points people.csv --noise 0.5").labels.count(-1) == 60
    assert run("points --noise 50% people.csv").labels.count(-1) == 60
    assert run("points --noise people.csv").labels == run("points people.csv --noise").labels
    assert "share between 0 and 1" in run("points people.csv --noise 5").error
