"""The caller's own weights for a table's columns."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import graphcluster as gc

rng = np.random.default_rng(0)
GROUP, OTHER = rng.integers(2, size=(2, 600))
TABLE = pd.DataFrame(
    {
        "age": rng.normal(30 + 30 * GROUP, 4),
        "income": rng.normal(30_000 + 40_000 * GROUP, 5000),
        "plan": np.array(["basic", "plus"])[GROUP],
        "price": rng.uniform(size=600),
        "colour": np.array(["red", "blue"])[OTHER],
        "flag": rng.integers(2, size=600),
        "rooms": rng.integers(1, 5, size=600),
    }
)


@pytest.mark.parametrize("column", ["price", "colour", "flag", "rooms"])
def test_an_unrelated_column_comes_to_count(column):
    result = gc.cluster(TABLE, 4, column_weights={column: 10})
    assert result.columns["importance"][column] > 0.9
    assert result.columns["weight"][column] >= 9
    assert "given the weight 10" in result.columns["use"][column]


@pytest.mark.parametrize("standardize", [False, True, "range", (2, 5)])
def test_other_scalings_keep_the_weights(standardize):
    table = TABLE[["age", "price"]]
    divisors = {False: 1, True: table.std(), "range": table.max() - table.min(), (2, 5): [2, 5]}
    points = (table / divisors[standardize] * [1, 20]).to_numpy()
    result = gc.cluster(table, 4, column_weights={"price": 20}, standardize=standardize)
    tail, head, distance = next(iter(result.graph.edges(data="distance")))
    assert distance == pytest.approx(np.linalg.norm(points[tail] - points[head]), rel=1e-4)


def test_a_weight_multiplies():
    plain = gc.cluster(TABLE, 2)
    assert adjusted_rand_score(GROUP, plain.labels) == 1
    weights = gc.cluster(TABLE, 2, column_weights={"age": 3, "income": 0.5}).columns["weight"]
    assert np.allclose(weights, plain.columns["weight"] * [3, 0.5, 1, 1, 1, 1, 1])


def test_zero_leaves_a_column_out():
    result, fewer = gc.cluster(TABLE, 3, column_weights={"age": 0}), TABLE.drop(columns="age")
    assert result.labels.tolist() == gc.cluster(fewer, 3).labels.tolist()
    assert result.predict(fewer).tolist() == result.labels.tolist()


def test_weights_survive_saving_and_cutting(tmp_path):
    gc.Chameleon(4, column_weights={"colour": 5}).fit(TABLE).result_.save(tmp_path / "m.gcl")
    cut = gc.load(tmp_path / "m.gcl").cut(2)
    assert adjusted_rand_score(OTHER, cut.predict(TABLE)) == 1
    assert "given the weight 5" in cut.columns["use"]["colour"]


@pytest.mark.parametrize("standardize", ["auto", True])
def test_on_dask(standardize):
    frame = pytest.importorskip("dask.dataframe").from_pandas(TABLE, npartitions=3)
    result = gc.cluster(frame, 2, column_weights={"colour": 5, "age": 0}, standardize=standardize)
    assert adjusted_rand_score(OTHER, result.labels.compute()) == 1


@pytest.mark.parametrize(
    ("data", "weights", "cause"),
    [
        (TABLE, {"cost": 2}, "no column 'cost'"),
        (TABLE, {"age": -1}, "weight -1"),
        (TABLE, {"age": np.nan}, "weight nan"),
        (TABLE, {"age": "3"}, "weight '3'"),
        (TABLE, [1, 2], "mapping"),
        (TABLE, dict.fromkeys(TABLE, 0), "nothing to cluster"),
        (TABLE.assign(id=range(600)), {"id": 2}, "not clustered"),
        (pd.DataFrame({"lat": [1.5, 2.5], "lon": [3.5, 4.5]}), {"lat": 2}, "globe"),
        (pd.DataFrame({"source": ["a"], "target": ["b"]}), {"source": 2}, "edges"),
        (np.eye(3), {0: 2}, "needs a table"),
        (nx.path_graph(3), {0: 2}, "needs a table"),
    ],
)
def test_bad_weights(data, weights, cause):
    with pytest.raises(ValueError, match=cause):
        gc.cluster(data, column_weights=weights)
