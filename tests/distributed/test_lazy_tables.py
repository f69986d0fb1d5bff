"""Dask DataFrames are prepared as pandas' are, and no estimator gathers their rows."""

import dask
import dask.array as da
import numpy as np
import pytest
from mixed import answers, customers
from sklearn.metrics import adjusted_rand_score as ari

import graphcluster as gc

dd = pytest.importorskip("dask.dataframe")


@pytest.mark.parametrize("n_parts", [1, 7])
def test_the_same_as_in_memory(n_parts, tmp_path):
    table = customers(empty=0.05)[0]
    lazy = dd.from_pandas(table, n_parts)
    expected, result = gc.cluster(table, 7), gc.cluster(lazy, 7)
    assert np.array_equal(result.labels.compute(), expected.labels)
    assert np.allclose(result.columns["importance"], expected.columns["importance"])
    result.save(tmp_path / "m.gcl")
    for model in result, expected, gc.load(tmp_path / "m.gcl"):
        assert np.array_equal(model.predict(lazy).compute(), expected.labels)
        assert np.array_equal(model.predict(table), expected.labels)


def test_more_rows_than_the_sample():
    table, segments = customers(60_000, empty=0.02)
    result, other = (gc.cluster(dd.from_pandas(table, n_parts)) for n_parts in (3, 11))
    assert ari(segments, labels := result.labels.compute()) > 0.99
    assert np.array_equal(other.labels.compute(), labels)
    assert result.columns.loc[["customer_id", "note"], "kind"].tolist() == ["id", "text"]


def test_a_cut_that_needs_every_column():
    table = answers(400, 4, 3, 0)[0]
    result = gc.cluster(dd.from_pandas(table, 3))
    assert result.n_clusters == 1
    assert np.array_equal(result.cut(4).labels.compute(), gc.cluster(table, 4).labels)


@pytest.mark.parametrize("as_array", [False, True])
def test_the_estimator_gathers_nothing(as_array, monkeypatch):
    table = customers()[0][["age", "income"]]
    data = da.from_array(table.to_numpy(), (200, 2)) if as_array else dd.from_pandas(table, 4)
    with monkeypatch.context() as patch:
        for name in "compute", "__array__":
            patch.setattr(type(data), name, lambda *_, **__: pytest.fail("the rows were gathered"))
        model = gc.Chameleon(3).fit(data)
        predicted, centres = model.predict(data), model.cluster_centers_
    assert model.n_features_in_ == 2
    assert np.array_equal(labels := model.labels_.compute(), predicted.compute())
    assert np.allclose(centres, table.groupby(labels).mean())


STEPS = {
    "sorted": lambda rows: rows.sort_values("income"),
    "merged": lambda rows: rows.merge(rows[["customer_id", "visits"]], on="customer_id"),
    "repartitioned": lambda rows: rows.repartition(npartitions=3),
    "concatenated": lambda rows: dd.concat([rows.partitions[2:], rows.partitions[:2]]),
    "indexed": lambda rows: rows.set_index("customer_id"),
}


@pytest.mark.parametrize("step", STEPS)
def test_labels_stay_beside_their_rows(step):
    table, segments = customers()
    rows = STEPS[step](dd.from_pandas(table.assign(segment=segments), 5))
    labels = gc.cluster(rows[["age", "income"]], 3).labels
    # After a merge, Dask's own order differs from one computation to the next.
    computed = (
        dask.compute(rows, labels) if step == "merged" else (rows.compute(), labels.compute())
    )
    assert ari(computed[0]["segment"], computed[1]) > 0.99
    labelled = rows.assign(cluster=labels).compute()
    assert ari(labelled["segment"], labelled["cluster"]) > 0.99
