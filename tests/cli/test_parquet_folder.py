"""The commands on a folder of Parquet files."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import BLOB_LABELS, assert_same_partition, blobs

pytest.importorskip("dask.array")


def write_folder(table, n_files=12, **options):
    Path("in").mkdir(exist_ok=True)
    for number, rows in enumerate(np.array_split(np.arange(len(table)), n_files)):
        table.iloc[rows].to_parquet(f"in/part.{number}.parquet", **options)


@pytest.fixture
def people(run):
    table = pd.read_csv("people.csv", dtype={"id": str})
    write_folder(table)
    return table


def test_a_folder_gives_what_one_file_gives(run, people):
    people[:0].to_parquet("in/empty.parquet")
    Path("in/_SUCCESS").touch()
    Path("in/README.txt").write_text("not data")
    done = run("points in -o out --json")
    written = pd.read_parquet("out")
    assert list(written) == ["id", "name", "cluster"]
    assert written["id"].tolist() == people["id"].tolist()
    assert written["cluster"].tolist() == run("points people.csv").labels
    facts = json.loads(done.out)
    assert (facts["sizes"], facts["n_rows"], facts["scaled"]) == ([40] * 3, 120, True)
    assert "Columns used: age, income" in done.err


def test_large_files_are_read_in_pieces(run, people, monkeypatch):
    monkeypatch.setattr("graphcluster.pipeline.distributed.folders._PIECE_ROWS", 25)
    for file in Path("in").iterdir():
        file.unlink()
    write_folder(people[["age", "income"]], 2, row_group_size=10)
    run("points in -k 3 -o out --all-columns")
    written = pd.read_parquet("out")
    assert len(list(Path("out").iterdir())) == 6
    assert written["row"].tolist() == list(range(120))
    assert written["age"].tolist() == people["age"].tolist()
    assert_same_partition(written["cluster"], BLOB_LABELS)


def test_vectors_and_partition_folders(run):
    table = pd.DataFrame({"vector": list(blobs()), "year": 2020 + np.arange(120) % 2})
    table.assign(cluster=BLOB_LABELS).to_parquet("in", partition_cols=["year"])
    assert "Columns used: vector_0, vector_1\n" in run("points in -k 3 -o out").err
    written = pd.read_parquet("out")
    assert list(written) == ["row", "input_cluster", "year", "cluster"]
    assert_same_partition(written["cluster"], written["input_cluster"])


def test_missing_cells(run, people):
    people.loc[[23, *range(50, 60)], "age"] = np.nan
    write_folder(people)
    complete = people["age"].notna()
    assert "column 'age' is empty" in run("points in -k 3 -o out --missing error").error
    assert not Path("out").exists()
    assert "filled from similar rows (11 cells)" in run("points in -k 3 -o out").err
    assert_same_partition(pd.read_parquet("out")["cluster"][complete], BLOB_LABELS[complete])
    assert "no cluster for 11" in run("points in -k 3 -o out --missing drop").err
    labels = pd.read_parquet("out")["cluster"]
    assert labels.notna().tolist() == complete.tolist()
    assert_same_partition(labels[complete], BLOB_LABELS[complete])
    run("points in -k 3 -o out --missing median")
    labels = pd.read_parquet("out")["cluster"]
    assert labels[23] == labels[22] == labels[55]


def test_a_bad_cell_is_named_and_earlier_labels_are_kept(run, people):
    run("points in -k 3 -o out")
    before = pd.read_parquet("out")
    people.loc[23, "age"] = np.inf
    write_folder(people)
    assert "part.2.parquet: row 4, column 'age'" in run("points in -k 2 -o out").error
    assert pd.read_parquet("out").equals(before)


def test_save_and_predict(run, people):
    assert run("points in -k 3 -o out --save m.gcl --hierarchy t.nwk").status == 0
    fitted = pd.read_parquet("out")
    assert run("predict m.gcl people.csv").labels == fitted["cluster"].tolist()
    run("points people.csv -k 3 --save file.gcl")
    for model in "m.gcl", "file.gcl":
        assert run(f"predict {model} in -o new").status == 0
        assert pd.read_parquet("new").equals(fitted)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("points in", "name it with -o"),
        ("points in -o in", "within the input"),
        ("points in -o in/labels", "within the input"),
        ("points in -o .", "not a folder of labels"),
        ("points in -o labels.csv", "would be a folder"),
        ("points in -o absent/out", "no folder"),
        ("points in -o out --html page.html", "--html does not work"),
        ("points in -o out --plot p.png", "--plot-kind dendrogram"),
        ("points in -o out --merge kmeans -k 3", "--merge kmeans does not work"),
        ("points in -o out -k 500", "120 rows"),
        ("points nothing -o out", "no Parquet file"),
        ("points broken -o out", "a.parquet"),
        ("points people.csv --scheduler unused", "needs a folder"),
    ],
)
def test_bad_requests(run, people, line, message):
    for folder in "nothing", "broken":
        Path(folder).mkdir()
    Path("broken/a.parquet").write_text("not Parquet")
    before = sorted(Path().rglob("*"))
    assert message in run(line).error
    assert sorted(Path().rglob("*")) == before
