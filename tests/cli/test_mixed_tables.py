"""The command and the library agree on a table."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from mixed import answers, customers
from sklearn.metrics import adjusted_rand_score as ari

import graphcluster as gc

WRITERS = {
    "t.csv": lambda table, path: table.to_csv(path),
    "semicolons.csv": lambda table, path: table.to_csv(path, sep=";", decimal=",", na_rep="NA"),
    "t.xlsx": lambda table, path: table.to_excel(path, index=False),
    "t.parquet": lambda table, path: table.to_parquet(path),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_and_its_dataframe_give_the_same_labels(run, name):
    table = customers(400, empty=0.05)[0]
    WRITERS[name](table, name)
    for option, count in ("", None), ("-k 7", 7):
        assert run(f"points {name} {option}").labels == gc.cluster(table, count).labels.tolist()


def test_categories_alone(run):
    table, groups = answers(180, 3, 3, 1)
    table.to_csv("t.csv", index=False)
    done = run("points t.csv")
    assert ari(groups, done.labels) == 1
    assert done.table[list(table)].equals(table)


def test_the_summary_accounts_for_every_column(run):
    table = customers(400, empty=0.05)[0]
    table.to_csv("t.csv", index=False)
    told = run("points t.csv").err
    for line in "plan: category, 3 values", "joined: date", "colour: category, no effect":
        assert f"  {line}" in told
    assert "Not clustered: customer_id (id), note (text)" in told
    assert "decided by: " in told
    uses = pd.DataFrame(json.loads(run("points t.csv --json").out)["column_uses"])
    pd.testing.assert_frame_equal(uses.set_index("column"), gc.cluster(table).columns)


@pytest.mark.parametrize("saved_by", ["command", "library"])
def test_predict_takes_new_categories_and_empty_cells(run, saved_by):
    table, (new, _) = customers(400)[0], customers(60, seed=1, empty=0.1)
    table.to_csv("t.csv", index=False)
    new.loc[::2, "plan"] = "brand new"
    new.iloc[:, ::-1].to_csv("new.csv", index=False)
    fitted = gc.cluster(table, 3)
    fitted.save("m.gcl") if saved_by == "library" else run("points t.csv -k 3 --save m.gcl")
    assert run("predict m.gcl new.csv").labels == fitted.predict(new).tolist()


def test_a_folder_of_mixed_columns(run):
    table = customers(400, empty=0.05)[0]
    Path("in").mkdir()
    for part in range(4):
        table[100 * part : 100 * part + 100].to_parquet(f"in/{part}.parquet", index=False)
    assert "decided by: " in run("points in -k 7 -o out --save m.gcl").err
    assert run("predict m.gcl in -o again").status == 0
    for folder in "out", "again":
        assert np.array_equal(pd.read_parquet(folder)["cluster"], gc.cluster(table, 7).labels)


def test_the_median_fills_but_is_not_shown(run):
    table = customers(400, empty=0.1)[0][["age", "income"]].dropna(how="all")
    table.to_csv("t.csv", index=False)
    done = run("points t.csv -k 4 --missing median --scale standard --save m.gcl")
    assert (
        done.labels == gc.cluster(table.fillna(table.median()), 4, standardize=True).labels.tolist()
    )
    assert np.array_equal(gc.load("m.gcl").source.data, table, equal_nan=True)


@pytest.mark.parametrize("method", ["auto", "kmeans"])
def test_sample_weights(run, method):
    table = customers(200)[0].drop(columns=["note", "customer_id"])
    weights = np.arange(200) % 4
    table.assign(people=weights).to_csv("w.csv", index=False)
    table.loc[table.index.repeat(weights)].to_csv("r.csv", index=False)
    done = run(f"points w.csv -k 6 --merge {method} --sample-weight people")
    assert (
        np.repeat(done.labels, weights).tolist()
        == run(f"points r.csv -k 6 --merge {method}").labels
    )
    assert "people (sample weight)" in done.err
    assert "row 2, column 'plan'" in run("points w.csv --sample-weight plan").error


@pytest.mark.parametrize("heading", ["review", "the review"])
@pytest.mark.parametrize("ending", ["", ", again", " and so"])
def test_a_file_of_texts_says_to_embed_them(run, heading, ending):
    texts = [f"It was day {row} of our stay" + ending * (row % 5) for row in range(40)]
    pd.DataFrame({heading: texts}).to_csv("t.csv", index=False)
    assert "embed texts first" in run("points t.csv").error


def test_a_chosen_text_counts_only_beside_other_columns(run):
    pd.read_csv("people.csv").eval("again = name", engine="python").to_csv("t.csv", index=False)
    assert "embed texts first" in run("points t.csv --columns name,again").error
    assert "Columns used: name, age\n" in run("points t.csv --columns name,age").err
