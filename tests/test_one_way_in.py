"""The same table, or the same edges, gives the same labels however it arrives."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import graphcluster as gc
from graphcluster.cli import main

WRITERS = {
    "t.csv": lambda table, path: table.to_csv(path, index=False),
    "german.csv": lambda table, path: table.to_csv(
        path, index=False, sep=";", decimal=",", na_rep="NA" * ("source" not in table)
    ),
    "t.parquet": lambda table, path: table.to_parquet(path),
    "t.xlsx": lambda table, path: table.to_excel(path, index=False),
}


def random_table(rng):
    """Two measurements and a random choice of other columns, in a random order, with gaps."""
    n_rows = rng.integers(80, 200)
    group = rng.integers(3, size=n_rows)

    def mostly(values):
        own = group * len(values) // 3 + rng.integers(max(1, len(values) // 3), size=n_rows)
        return rng.permutation(values)[np.where(rng.random(n_rows) < 0.85, own, 0)]

    others = {
        "visits": rng.poisson(1 + 5 * group),
        "income": rng.lognormal(10 + group, 0.3).round(2),
        "plan": mostly(["basic", "none", "Très cher, vraiment"]),
        "grade": mostly(["9", "10", "11", "12", "other", "7+"]),
        "online": mostly([True, False, True]),
        "answer": np.where(rng.random(n_rows) < 0.08, 99, group + rng.integers(1, 4, n_rows)),
        "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.poisson(9 + 300 * group), "D"),
        "customer_id": rng.permutation(n_rows) + 10**12,
        "branch": [f"{code:04}" for code in rng.integers(50, size=n_rows)],
        "note": [f'Call "{row}"; later' for row in range(n_rows)],
    }
    columns = {name: rng.normal(4 * group).round(4) for name in ("width", "depth")}
    columns |= {name: values for name, values in others.items() if rng.random() < 0.7}
    table = pd.DataFrame(columns)[rng.permutation(list(columns))]
    is_gap = (rng.random(table.shape) < rng.choice([0, 0.05])) & (table.columns != "width")
    return table.astype({"online": object} if "online" in table else {}).mask(is_gap)


def random_edges(rng):
    """Planted groups, with any kind of id, any of the usual names, and a node with no edge."""
    tails, steps = rng.integers(60, size=400), rng.integers(1, 20, 400)
    heads = (tails + np.where(rng.random(400) < 0.85, 3 * steps, steps)) % 60
    names = [np.arange(61) + 5, np.array([f"Zoë {n}" for n in range(61)], object)][rng.integers(2)]
    ends = [("source", "target"), ("From", "To")][rng.integers(2)]
    edges = pd.DataFrame({ends[0]: names[tails], ends[1]: names[heads], "kind": "call"})
    weight = rng.choice(["weight", "count", "Distance", "year"])
    edges[weight] = rng.integers(1, 40, 400) / rng.choice([1, 4])
    if ends[0] == "source":
        edges = pd.concat([edges, pd.DataFrame({"source": names[60:]})], ignore_index=True)
        edges.loc[7, weight] = np.nan
    return edges[rng.permutation(list(edges))]


def in_memory(table):
    arrow = pa.Table.from_pandas(table)
    yield "arrow", arrow
    yield "stream", arrow.to_reader(50)
    yield "polars", pl.from_arrow(arrow)
    yield "arrow in pandas", arrow.to_pandas(types_mapper=pd.ArrowDtype)
    yield "nullable", table.convert_dtypes()


def from_the_command(capsys, *words):
    assert main([*map(str, words), "-q"]) == 0, capsys.readouterr().err
    return pd.read_csv(io.StringIO(capsys.readouterr().out))


@pytest.mark.parametrize("seed", range(12))
def test_a_table(seed, tmp_path, capsys):
    table, model = random_table(np.random.default_rng(seed)), tmp_path / "model.gcl"
    fitted = gc.cluster(table, 7)  # more clusters than groups, so that every cell matters
    expected = fitted.labels.tolist()
    for kind, other in in_memory(table):
        assert gc.cluster(other, 7).labels.tolist() == expected, kind
    for kind, other in in_memory(table):
        assert fitted.predict(other).tolist() == expected, kind
    fitted.save(model)
    for name, write in WRITERS.items():
        write(table, path := tmp_path / name)
        for words in ["points", path, "-k", 7], ["predict", model, path]:
            assert from_the_command(capsys, *words)["cluster"].tolist() == expected, words


@pytest.mark.parametrize("seed", range(12))
def test_a_list_of_edges(seed, tmp_path, capsys):
    def labels(result):
        return list(zip(result.source.ids, result.labels.tolist(), strict=True))

    edges = random_edges(np.random.default_rng(seed))
    expected = labels(gc.cluster(edges, 7))
    for kind, other in in_memory(edges):
        assert labels(gc.cluster(other, 7)) == expected, kind
    for name, write in WRITERS.items():
        write(edges.convert_dtypes(), path := tmp_path / name)
        assert labels(gc.cluster(gc.read_graph(path), 7)) == expected, name
        printed = from_the_command(capsys, "graph", path, "-k", 7)
        assert list(printed.itertuples(index=False, name=None)) == expected, name
