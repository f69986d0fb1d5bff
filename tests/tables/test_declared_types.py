"""What a type or a format declares is believed, in every library's tables."""

import datetime
import json
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import graphcluster as gc
from graphcluster.cli import main

GROUPS = np.repeat([0, 1, 2], 30)
rng = np.random.default_rng(0)
BASE = {name: rng.normal(9 * GROUPS).round(3) for name in ("width", "depth")}
DAYS = [datetime.date(2021, 1, 1 + row % 9) for row in range(90)]


def column_of(result):
    return result.source.table.columns[-1], result.source.table.cells[:, -1]


@pytest.fixture
def from_file(tmp_path):
    def from_file(path, *options):
        saved = tmp_path / "m.gcl"
        assert main(["points", str(path), "-q", "--save", str(saved), *options]) == 0
        return gc.load(saved)

    return from_file


def arff(tmp_path, attribute, cells):
    head = f"@relation r\n@attribute width real\n@attribute depth real\n@attribute {attribute}\n"
    rows = (f"{x},{y},{cell}" for x, y, cell in zip(*BASE.values(), cells, strict=True))
    (tmp_path / "t.arff").write_text(head + "@data\n" + "\n".join(rows))
    return tmp_path / "t.arff"


@pytest.mark.parametrize("level", ["None", "NA", "null", "?", "nan"])
@pytest.mark.parametrize("ordered", [False, True])
def test_a_declared_level_is_never_empty(level, ordered, tmp_path, from_file):
    levels = [level, "mild", "severe"]
    table = pd.DataFrame(BASE | {"pain": pd.Categorical.from_codes(GROUPS, levels, ordered)})
    table.to_parquet(tmp_path / "t.parquet")
    polars = pl.from_pandas(table).cast({"pain": pl.Enum(levels) if ordered else pl.Categorical})
    for result in gc.cluster(table), gc.cluster(polars), from_file(tmp_path / "t.parquet"):
        column, cells = column_of(result)
        assert list(map(column.value, cells)) == table["pain"].tolist()
        as_text = table.astype({"pain": str})
        assert np.array_equal(result.predict_strengths(as_text), result.predict_strengths(table))


def test_an_arff_nominal(tmp_path, from_file):
    cells = ["?", *np.array(["None", "NA", "01"])[GROUPS[1:]]]
    column, codes = column_of(from_file(arff(tmp_path, "pain {None,NA,01}", cells)))
    assert list(map(column.value, codes)) == [None, *cells[1:]]


@pytest.mark.parametrize(
    ("pattern", "form"),
    [
        ('"dd/MM/yyyy"', "%d/%m/%Y"),
        ("MM/dd/yy % American", "%m/%d/%y"),
        ("\"d MMM yyyy 'at' HH:mm\"", "'%d %b %Y at 00:00'"),
        ("yyyyMMdd", "%Y%m%d"),
        ("", "%Y-%m-%dT00:00:00"),
    ],
)
def test_an_arff_date(pattern, form, tmp_path, from_file):
    path = arff(tmp_path, f"seen DATE {pattern}", [day.strftime(form) for day in DAYS])
    column, cells = column_of(from_file(path))
    assert list(map(column.value, cells)) == list(map(str, DAYS))


@pytest.mark.parametrize("name", [r"'owner\'s age'", '"owner\'s age"'])
def test_an_arff_name_with_a_quote(name, tmp_path, from_file):
    result = from_file(arff(tmp_path, f"{name} numeric", GROUPS + 0.5))
    assert result.source.columns == ["width", "depth", "owner's age"]


@pytest.mark.parametrize("is_folder", [False, True])
def test_an_ordered_category_of_integers_in_parquet(is_folder, tmp_path, from_file):
    table = pd.DataFrame(BASE | {"stars": pd.Categorical(5**GROUPS, ordered=True)})
    (tmp_path / "in").mkdir()
    table.to_parquet(tmp_path / "t.parquet")
    for part in range(3):
        table[2 - part == GROUPS].to_parquet(tmp_path / "in" / f"{part}.parquet")
    words = (
        [tmp_path / "in", "-o", str(tmp_path / "out")] if is_folder else [tmp_path / "t.parquet"]
    )
    column = column_of(from_file(*words))[0]
    assert (column.kind, column.levels) == ("ordered category", ("1", "5", "25"))


ARROW = {
    "date32": (pa.array(DAYS), "date"),
    "date64": (pa.array(DAYS, pa.date64()), "date"),
    "zoned": (pa.array(GROUPS * 10**6, pa.timestamp("s", "Asia/Tokyo")), "date"),
    "duration": (pa.array(GROUPS, pa.duration("s")), "number"),
    "decimal": (pa.array([None, *(Decimal(int(g)) / 4 for g in GROUPS[1:])]), "number"),
    "string_view": (pa.array([None, *"abc"[:2] * 44, "c"], pa.string_view()), "category"),
    "dictionary": (pa.array(["2020-01-01", "2021-01-01"] * 45).dictionary_encode(), "category"),
    "boolean": (pa.array([None, *(GROUPS[1:] > 0).tolist()]), "category"),
    "struct": (pa.array([{"a": float(g), "b": 1.0} for g in GROUPS]), "list"),
    "words": (pa.array([["a", "b"]] * 90), "list"),
    "null": (pa.nulls(90), "empty"),
}


@pytest.mark.parametrize("name", ARROW)
def test_arrow_types_by_every_route(name):
    values, kind = ARROW[name]
    table = pa.table(BASE | {"extra": values})
    expected = gc.cluster(table, 5)
    assert expected.columns.loc["extra", "kind"] == kind
    for other in pl.from_arrow(table), table.to_pandas(types_mapper=pd.ArrowDtype):
        result = gc.cluster(other, 5)
        assert result.columns["kind"].equals(expected.columns["kind"])
        assert np.array_equal(result.labels, expected.labels)


@pytest.mark.parametrize("backend", [{}, {"dtype_backend": "pyarrow"}])
def test_dask_reads_dates_and_vectors(backend, tmp_path):
    dd = pytest.importorskip("dask.dataframe")
    table = pa.table({"day": DAYS, "vector": np.column_stack(list(BASE.values())).tolist()})
    pl.from_arrow(table).write_parquet(tmp_path / "t.parquet")
    lazy = dd.read_parquet(tmp_path / "t.parquet", **backend)
    assert gc.cluster(lazy, 5).labels.compute().tolist() == gc.cluster(table, 5).labels.tolist()


def test_a_query_must_have_a_fixed_order():
    duckdb = pytest.importorskip("duckdb")
    table = pl.DataFrame(BASE | {"shop": np.arange(90)})
    fitted, relation = gc.Chameleon(3).fit(table), duckdb.from_arrow(table.to_arrow())
    for query in table.lazy().group_by("shop").mean(), relation.aggregate("shop, avg(width)"):
        for call in gc.cluster, fitted.predict, fitted.result_.predict, gc.KMeans(3).fit:
            with pytest.raises(ValueError, match="collect it first"):
                call(query)
    for ordered in relation, relation.filter("shop >= 0"), relation.distinct().order("shop"):
        assert np.array_equal(gc.cluster(ordered, 3).labels, fitted.labels_)
        assert np.array_equal(fitted.predict(ordered), fitted.labels_)
    joined = relation.join(relation.set_alias("other"), "shop")
    for query in relation.distinct(), joined, relation.query("t", "from t using sample 50"):
        with pytest.raises(ValueError, match=r"with df\(\)"):
            gc.cluster(query)


@pytest.mark.parametrize("estimator", [gc.Chameleon, gc.KMeans])
def test_a_stream_is_read_only_once(estimator):
    table = pa.table(BASE | {"plan": np.array(list("abc"))[GROUPS]})
    model = estimator(3).fit(table.to_reader(7))
    assert np.array_equal(model.predict(table.to_reader(7)), estimator(3).fit(table).labels_)
    assert model.score(table.to_reader(7)) == model.score(table)


@pytest.mark.skipif(not hasattr(pl, "Int128"), reason="needs a newer Polars")
def test_a_type_that_arrow_lacks():
    with pytest.raises(ValueError, match="Int128: cast it"):
        gc.cluster(pl.DataFrame(BASE | {"big": pl.Series(GROUPS, dtype=pl.Int128)}))


def test_excel_numbers_are_not_read_as_text(tmp_path, capsys):
    cells = np.array([1.234, "2,5", "3,75", "4,5", 1200], object)
    pd.DataFrame({"x": cells, "y": [0.5, 1, 2, 3, 4]}).to_excel(tmp_path / "t.xlsx", index=False)
    saved = str(tmp_path / "m.gcl")
    assert main(["points", str(tmp_path / "t.xlsx"), "--json", "--save", saved]) == 0
    assert json.loads(capsys.readouterr().out)["columns"] == ["x", "y"]
    assert gc.load(saved).source.data[:, 0].tolist() == [1.234, 2.5, 3.75, 4.5, 1200]


def test_ordered_levels_that_differ_only_in_spacing_are_one():
    sizes = pd.Categorical.from_codes(GROUPS, ["small", "small ", "large"], ordered=True)
    column = gc.cluster(pd.DataFrame(BASE | {"size": sizes})).source.used[-1]
    assert column.levels == ("small", "large")
