"""What each column is taken for, and what is said about it."""

import datetime
import re
from decimal import Decimal

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from mixed import customers
from sklearn.metrics import adjusted_rand_score as ari

import graphcluster as gc
from graphcluster.outputs.views.layout import layout

N = 90
GROUPS = np.repeat([0, 1, 2], N // 3)
rng = np.random.default_rng(0)
BASE = pd.DataFrame({"width": rng.normal(9 * GROUPS), "depth": rng.normal(9 * GROUPS)})
DAYS = pd.Series(pd.Timestamp("2021-01-01") + pd.to_timedelta(400 * GROUPS + np.arange(N), "D"))
SIZES = np.array(["small", "medium", "large"])


def use_of(values, name="extra"):
    return gc.cluster(BASE.assign(**{name: values})).columns.loc[name]


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (GROUPS > 0, "category"),
        (pd.array(np.where(GROUPS, GROUPS, None), "Int64"), "number"),
        (pd.array(SIZES[GROUPS], "string"), "category"),
        (pd.Categorical(GROUPS), "category"),
        (pd.Categorical(SIZES[GROUPS], SIZES, ordered=True), "ordered category"),
        (np.array(["0", "1", "2+"])[GROUPS], "category"),
        (np.where(GROUPS == 1, "x", None), "category"),
        ([f"${1000 * group + row:,}.50" for row, group in enumerate(GROUPS)], "number"),
        ([Decimal(int(group)) / 4 for group in GROUPS], "number"),
        (DAYS - DAYS[0], "number"),
        (DAYS.dt.to_period("M"), "date"),
    ],
)
def test_kinds_that_count(values, kind):
    use = use_of(values)
    assert (use["kind"], use["weight"] > 0.5) == (kind, True)


@pytest.mark.parametrize(
    "dates",
    [
        DAYS.dt.tz_localize("UTC"),
        DAYS.astype("datetime64[s]"),
        DAYS.dt.date,
        DAYS.astype(str),
        *(DAYS.dt.strftime(each) for each in ("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y")),
        DAYS.dt.strftime("%Y%m%d").astype(int),
    ],
)
def test_dates_however_they_are_written(dates):
    result = gc.cluster(BASE.assign(start_date=dates))
    days = (DAYS - datetime.datetime(1970, 1, 1)).dt.days
    assert result.source.data[:, 2].tolist() == days.tolist()


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("extra", rng.permutation(N) + 1000, "id"),
        ("StoreID", GROUPS, "id"),
        ("Unnamed: 0", np.arange(N) * 3, "id"),
        ("extra", [f"Person {row}" for row in range(N)], "text"),
        ("extra", [["a"] * (row % 3) for row in range(N)], "list"),
        ("label", SIZES[GROUPS], "label"),
        ("cluster", GROUPS, "label"),
        ("extra", None, "empty"),
        ("extra", [f"01/{row % 12 + 1:02}/2020" for row in range(N)], "date with day and month"),
    ],
)
def test_columns_that_are_left_out(name, values, reason):
    result = gc.cluster(BASE.assign(**{name: values}), 7)
    assert result.columns.loc[name, "kind"].startswith(reason)
    assert result.columns.loc[name, "use"] == "left out"
    assert np.array_equal(result.labels, gc.cluster(BASE, 7).labels)


@pytest.mark.parametrize(
    ("column", "cell", "expected"),
    [("income", "unknown", "a number"), ("age", np.inf, "a finite"), ("joined", "soon", "a date")],
)
def test_a_bad_cell_is_named(column, cell, expected):
    table = customers()[0].astype({"joined": str}).set_index("customer_id", drop=False)
    fitted = gc.cluster(table)
    table = table.astype({column: object})
    table.loc[5017, column] = cell
    message = re.escape(f"row 5017, column {column!r} holds {cell!r}, which is not {expected}")
    for call in gc.cluster, fitted.predict:
        with pytest.raises(ValueError, match=message):
            call(table)


def test_nothing_to_cluster():
    with pytest.raises(ValueError, match=r"no column to cluster, only id \(id\), name \(text\)"):
        gc.cluster(pd.DataFrame({"id": range(9), "name": list("abcdefghi")}))


def test_too_many_categories_are_refused():
    with pytest.raises(ValueError, match="1,001 columns of categories"):
        gc.cluster(pd.DataFrame([["a"] * 1001] * 3))


def test_the_result_says_how_each_column_was_used():
    table = customers(empty=0.05)[0]
    result = gc.cluster(table)
    uses = result.columns
    assert list(uses.index) == list(table)
    assert uses["importance"].sum() == pytest.approx(1)
    assert uses.loc[["age", "income", "joined"], "importance"].min() > 0.1
    assert not uses.loc[["customer_id", "newsletter", "colour", "note"], "importance"].any()
    assert uses.loc["age", "empty"] == table["age"].isna().sum()
    text = str(result.summary())
    assert all(f"  {name}: " in text for name in table)
    assert "colour" not in re.search("decided by: .*", text)[0]


def test_summaries_keep_the_users_terms_and_show_no_filled_value(tmp_path):
    table, segments = customers(empty=0.1)
    table = table[["age", "plan", "online", "joined"]]
    result = gc.cluster(table, 3)
    seen = set()
    for cluster in range(3):
        rows = table[result.labels == cluster]
        for name, mean, *_ in result.summary()[cluster].traits:
            column, _, value = name.partition(" = ")
            seen.add(column)
            if value:
                assert mean == pytest.approx((rows[column].astype(str) == value).mean())
            else:
                own = rows[column].mean()
                assert mean == (str(own.date()) if column == "joined" else pytest.approx(own))
    assert seen >= {"age", "plan", "joined"}
    result.write_graphml(tmp_path / "g.graphml")
    nodes = pd.DataFrame([data for _, data in nx.read_graphml(tmp_path / "g.graphml").nodes(True)])
    assert nodes["age"].equals(table["age"])
    assert nodes["plan"].equals(table["plan"])
    result.write_html(tmp_path / "page.html")
    assert "business" in (tmp_path / "page.html").read_text()


def test_an_empty_cell_is_drawn_in_the_margin():
    table = BASE.copy()
    table.loc[50, "width"] = np.nan
    found = layout(gc.cluster(table))
    assert found.axes == ("width", "depth")
    assert np.array_equal(np.delete(found.xy, 50, axis=0), BASE.drop(50))
    assert found.xy[50, 0] < table["width"].min()
    assert "margin" in found.note


@pytest.mark.parametrize("n_rows", [600, 45_000])
def test_predict_and_saved_results_repeat_the_preparation(n_rows, tmp_path):
    table = customers(n_rows, empty=0.05)[0]
    fitted = gc.cluster(table, 3)
    fitted.save(tmp_path / "model.gcl")
    loaded, (new, segments) = gc.load(tmp_path / "model.gcl"), customers(300, seed=1, empty=0.05)
    new.loc[::3, "plan"], new["colour"] = "brand new", None
    new = new.drop(columns=["note", "customer_id"]).iloc[:, ::-1]
    for result in fitted, loaded:
        assert np.array_equal(result.predict(table), fitted.labels)
        assert ari(segments, labels := result.predict(new)) > 0.97
        assert [result.predict(new[row : row + 1])[0] for row in range(9)] == labels[:9].tolist()
    assert str(loaded.summary()) == str(fitted.summary())
    assert np.array_equal(loaded.cut(200).labels, fitted.cut(200).labels)
    with pytest.raises(ValueError, match="lack the fitted column 'age'"):
        fitted.predict(new.drop(columns="age"))


def test_the_table_is_not_changed():
    table = customers(empty=0.1)[0]
    before = table.copy()
    str(gc.cluster(table).summary())
    pd.testing.assert_frame_equal(table, before)


def test_the_estimators_share_the_preparation():
    table, segments = customers(empty=0.03)
    model = gc.Chameleon().fit(table)
    assert np.array_equal(model.labels_, gc.cluster(table).labels)
    assert np.array_equal(model.predict(table), model.labels_)
    assert model.score(table) > 0.5
    centres = pd.DataFrame(model.cluster_centers_, columns=model.feature_names_in_)
    assert np.allclose(centres["income"], table["income"].groupby(model.labels_).mean())
    assert centres["plan"].isna().all()
    kmeans = gc.KMeans(3).fit(table)
    assert ari(segments, kmeans.labels_) > 0.97
    assert np.array_equal(kmeans.predict(table), kmeans.labels_)
