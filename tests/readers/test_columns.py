"""Which columns of a file are clustered."""

import numpy as np
import pandas as pd
import pytest

from graphcluster.cli.arguments import parse
from graphcluster.cli.points import choose_columns
from graphcluster.data.readers.contents import Contents
from graphcluster.data.readers.tables import TableOptions, read_table

N = 90
rng = np.random.default_rng(0)
A, B = rng.normal(size=(2, N)).round(3)
GROUPED = np.repeat([25_000, 55_000, 90_000], N // 3) + rng.choice(5000, N, replace=False)


def table_of(columns, header=True):
    text = pd.DataFrame(columns).to_csv(index=False, header=header)
    return read_table(Contents(text.encode(), ".csv"), TableOptions())


def features(table, *options):
    columns = choose_columns(table, parse(["points", "-", *options]))
    return [column.name for column in columns if column.is_used]


IDS = {
    "from one": np.arange(1, N + 1),
    "shuffled": rng.permutation(N) + 1000,
    "bar codes": 4_000_000_000_000 + GROUPED * 1000,
    "padded": [f"{number:04}" for number in rng.integers(0, 50, N)],
}


@pytest.mark.parametrize("kind", IDS)
@pytest.mark.parametrize("header", [True, False])
def test_an_id_is_known_by_its_values(kind, header):
    table = table_of({"kunde": IDS[kind], "a": A, "b": B}, header)
    assert features(table) == table.names[1:]


@pytest.mark.parametrize("name", ["ID", "CustomerID", "store_id", "zip code", "target", "cluster"])
def test_an_id_or_label_is_known_by_its_name(name):
    table = table_of({"a": A, name: rng.integers(1, 9, N), "b": B})
    assert features(table) == ["a", "b"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("einkommen", GROUPED),
        ("income", IDS["shuffled"]),
        ("x", np.arange(N)),
        ("number of rooms", rng.integers(1, 9, N)),
        ("phone calls", rng.integers(1, 9, N)),
        ("row", rng.integers(1, 9, N)),
        ("amount paid", GROUPED),
        ("kunde", np.sort(GROUPED)),
        ("acid", rng.integers(1, 9, N)),
        ("index", A),
    ],
)
def test_measurements_are_not_taken_for_ids(name, values):
    assert features(table_of({name: values, "a": A, "b": B})) == [name, "a", "b"]


def test_the_only_numeric_column_is_clustered():
    assert features(table_of({"a": range(20)})) == ["a"]


def test_the_user_overrides():
    table = table_of({"id": range(N), "a": A, "b": B, "c": A + B})
    assert features(table, "--columns", "ID, c") == ["id", "c"]
    assert features(table, "--columns", "2-3") == ["a", "b"]
    assert features(table, "--ignore", "a", "--ignore", "4") == ["b"]
    assert features(table, "--id", "b") == ["a", "c"]
    with pytest.raises(ValueError, match="no column 'd'.*id, a, b, c"):
        features(table, "--columns", "d")
