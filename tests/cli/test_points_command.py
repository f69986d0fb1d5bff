"""`graphcluster points` and `graphcluster predict`, from file to file."""

import json
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, load_iris, load_wine
from sklearn.metrics import adjusted_rand_score

import graphcluster as gc

GROUPS = np.repeat([0, 1, 2], 40)


def people():
    return pd.read_csv("people.csv", dtype=str)


def test_a_spreadsheet_needs_no_preparation(run):
    done = run("points people.csv -k 3")
    assert list(done.table) == ["id", "name", "cluster"]
    assert done.table[["id", "name"]].equals(people()[["id", "name"]])
    assert adjusted_rand_score(GROUPS, done.labels) == 1
    assert "Columns used: age, income" in done.err
    assert "id (id), name (text)" in done.err
    assert "units differ" in done.err
    assert adjusted_rand_score(GROUPS, run("points people.csv -k 3 --scale none").labels) < 0.9


def test_one_wild_value_does_not_flatten_its_column(run):
    table = people()
    table.loc[0, "income"] = "99999999"
    table.to_csv("people.csv", index=False)
    assert adjusted_rand_score(GROUPS[1:], run("points people.csv -k 3").labels[1:]) == 1


def test_wine_is_scaled_and_digits_are_not(run):
    wine, digits = load_wine(as_frame=True), load_digits(as_frame=True)
    wine.frame.to_csv("wine.csv")
    digits.data.to_csv("digits.csv", index=False)
    assert adjusted_rand_score(wine.target, run("points wine.csv -k 3").labels) >= 0.75
    in_library = gc.cluster(digits.data, n_clusters=10).labels
    assert run("points digits.csv -k 10").labels == in_library.tolist()


@pytest.mark.parametrize(
    "method",
    [
        "rirc --alpha 1.5",
        "threshold --ri 0.3 --rc 0.3",
        "chameleon2 --alpha 2 --beta 1",
        "structural --stop first-drop",
        "nearest-pairs --partition components --neighbors 3 --min-score 0.1",
        "kmeans --init farthest --max-iter 50 --tol 0",
        "auto --metric manhattan --scale range --min-cluster-size 5 --seed 3 --jobs 1",
    ],
)
def test_every_method_takes_its_parameters(run, method):
    labels = run(f"points people.csv -k 3 --merge {method}").labels
    assert adjusted_rand_score(GROUPS, labels) > 0.9


@pytest.mark.parametrize(
    ("stop", "sizes"), [("max", [101, 49]), ("first-drop", [70, 29, 20, 16, 13, 2])]
)
def test_exact_mchameleon(run, stop, sizes):
    load_iris(as_frame=True).frame.to_csv("iris.csv")
    assert (
        np.bincount(run(f"points iris.csv --merge mchameleon --stop {stop}").labels).tolist()
        == sizes
    )


def test_haversine_finds_latitude_and_longitude_in_either_order(run):
    rng = np.random.default_rng(0)
    longitudes = (rng.normal(np.repeat([180, 100, 0], 40), 1) + 180) % 360 - 180
    places = {"lon": longitudes, "height": rng.normal(0, 900, 120), "lat": rng.normal(50, 1, 120)}
    pd.DataFrame(places).to_csv("places.csv", index=False)
    assert adjusted_rand_score(GROUPS, run("points places.csv -k 3 --metric haversine").labels) == 1


def test_a_square_table_of_distances(run):
    places = GROUPS * 500 + np.arange(120)
    pd.DataFrame(np.abs(places[:, None] - places)).to_csv("distances.csv")
    done = run("points distances.csv -k 3 --metric precomputed")
    assert adjusted_rand_score(GROUPS, done.labels) == 1


def test_dropped_rows_keep_their_place(run):
    table = people()
    table.loc[5, "age"] = "unknown"
    table.to_csv("people.csv", index=False)
    assert "row 7, column 'age' holds 'unknown'" in run("points people.csv").error
    found = run("points people.csv -k 3 --missing drop --details --graphml g.graphml").table
    assert list(found["id"]) == list(table["id"])
    assert list(found.loc[5]) == ["005", "Person 5", "", "", ""]
    assert adjusted_rand_score(np.delete(GROUPS, 5), found["cluster"].drop(5)) == 1
    assert dict(nx.read_graphml("g.graphml").nodes(data="name"))["006"] == "Person 6"
    assert len(run("points people.csv -k 3 --missing median").labels) == 120


def test_its_own_output_gives_the_same_clusters(run):
    run("points people.csv -k 3 --all-columns --details -o first.tsv.gz")
    first = pd.read_csv("first.tsv.gz", sep="\t", dtype=str)
    assert first[list(people())].equals(people())
    second = run("points first.tsv.gz -k 3")
    assert "Columns used: age, income\n" in second.err
    assert second.table["cluster"].equals(second.table["input_cluster"])


def test_json_summary(run):
    facts = json.loads(run("points people.csv -k 3 --json").out)
    assert facts["sizes"] == [40, 40, 40]
    assert facts["columns"] == ["age", "income"]
    assert facts["scaled"] is True
    assert facts["labels"] == run("points people.csv -k 3").labels
    quiet = run("points people.csv -k 3 --json -q -o out.csv")
    assert quiet.err == ""
    assert "labels" not in json.loads(quiet.out)


def test_every_output_at_once(run):
    done = run(
        "points people.csv -k 3 -o out.csv --graphml g.graphml --cluster-graph c.graphml "
        "--hierarchy t.nwk --plot p.png --html e.html --save m.gcl"
    )
    assert (done.status, done.out) == (0, "")
    labels = pd.read_csv("out.csv")["cluster"].tolist()
    graph = nx.read_graphml("g.graphml")
    assert [label for _, label in graph.nodes(data="cluster")] == labels
    assert graph.nodes["007"]["income"] == float(people()["income"][7])
    assert len(nx.read_graphml("c.graphml")) == 3
    assert Path("t.nwk").read_text().endswith(";\n")
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")
    assert "<script" in Path("e.html").read_text()
    saved = gc.load("m.gcl")
    assert saved.labels.tolist() == labels
    assert saved.predict(people()[["age", "income"]].astype(float)).tolist() == labels


def test_the_kind_of_plot(run):
    kinds = ["clusters", "stages", "dendrogram", "scores"]
    for kind in kinds:
        assert run(f"points people.csv -k 3 --plot {kind}.png --plot-kind {kind}").status == 0
    assert len({Path(f"{kind}.png").read_bytes() for kind in kinds}) == 4
    assert "needs --plot" in run("points people.csv --plot-kind scores").error


@pytest.mark.parametrize("scale", ["auto", "range", "standard"])
def test_predict_repeats_the_columns_and_the_scaling(run, scale):
    fitted = run(f"points people.csv -k 3 --scale {scale} --save m.gcl").labels
    assert run("predict m.gcl people.csv").labels == fitted
    raw = people()[["age", "income"]].astype(float)
    assert gc.load("m.gcl").predict(raw).tolist() == fitted
    expected = [fitted[40], fitted[0]]
    for text in [
        "Income;shoe;Age\n31000;40;58,5\n29000;44;26\n",
        "58.5,31000\n26,29000\n",
        "1,Ann,58.5,31000\n2,Bo,26,29000\n",
    ]:
        Path("new.csv").write_text(text)
        assert run("predict m.gcl new.csv").labels == expected
    Path("new.csv").write_text("age,income\n58,\n")
    assert run("predict m.gcl new.csv --missing median").labels == expected[:1]
    Path("new.csv").write_text("age,salary\n58,31000\n")
    assert "needs income" in run("predict m.gcl new.csv").error
    assert "overwrite the input" in run("predict m.gcl people.csv -o m.gcl").error


def test_predict_with_a_result_saved_from_python(run):
    result = gc.cluster(people()[["income", "age"]].astype(float), n_clusters=3, standardize=True)
    result.save("m.gcl")
    assert run("predict m.gcl people.csv").labels == result.labels.tolist()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("points absent.csv", "absent.csv: No such file"),
        ("points people.csv -k 0", "-k"),
        ("points people.csv -k 500", "120"),
        ("points people.csv --merge best", "rirc"),
        ("points people.csv --metric chebyshev", "cosine"),
        ("points people.csv --ri 0.5", "--ri needs --merge threshold"),
        ("points people.csv --merge kmeans", "add -k"),
        ("points people.csv --merge kmeans -k 2 --html e.html", "--html"),
        ("points people.csv --merge mchameleon --noise", "--noise"),
        ("points people.csv --columns age,shoe", "no column 'shoe'"),
        ("points people.csv --graphml ./people.csv", "overwrite the input"),
        ("points people.csv --graphml out.csv", "both name"),
        ("points people.csv --graphml absent/g.graphml", "no folder"),
        ("points people.csv --plot p.docx", ".png"),
        ("predict people.csv people.csv", "people.csv"),
        ("cluster people.csv", "points"),
    ],
)
def test_bad_input_gives_one_line_and_changes_no_file(run, line, message):
    Path("out.csv").write_text("old")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in run(line + " -o out.csv").error
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_late_failure_replaces_no_output(run, monkeypatch):
    def full_disk(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr("graphcluster.outputs.writers.trees.write_hierarchy", full_disk)
    Path("out.csv").write_text("old")
    assert "No space" in run("points people.csv -o out.csv --hierarchy t.json").error
    assert Path("out.csv").read_text() == "old"


def test_a_link_to_the_input_is_not_overwritten(run):
    Path("link.csv").hardlink_to("people.csv")
    assert "overwrite the input" in run("points people.csv -o link.csv").error


def test_a_pipe_in_a_fresh_process_imports_nothing_needless(run):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "graphcluster", "points", "-", "-k", "3"],
        input=Path("people.csv").read_text(),
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout == run("points people.csv -k 3").out
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "pandas" in imported
    assert not imported & {"sklearn", "networkx", "matplotlib", "scipy.sparse", "dask"}


@pytest.mark.parametrize("command", ["", "points", "graph", "predict"])
def test_help_shows_examples(run, capsys, command):
    with pytest.raises(SystemExit, match="0"):
        run(command + " --help")
    assert f"examples:\n  graphcluster {command}" in capsys.readouterr().out
