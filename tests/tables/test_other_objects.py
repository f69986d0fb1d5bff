"""Polars, Arrow, places, edge tables, igraph, AnnData, and what is matched by label."""

import pickle

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from mixed import customers
from samples import BLOB_LABELS, assert_same_partition, blobs
from scipy import sparse
from scipy.spatial.distance import cdist

import graphcluster as gc


@pytest.mark.parametrize("kind", ["polars", "arrow", "arrow in pandas"])
def test_other_tables_give_the_same(kind):
    table = customers(empty=0.05)[0].astype({"colour": "category"})
    table["plan"] = pd.Categorical(table["plan"], ["basic", "senior", "business"], ordered=True)
    other = pa.Table.from_pandas(table)
    if "polars" in kind:
        pl = pytest.importorskip("polars")
        other = pl.from_arrow(other).cast({"plan": pl.Enum(table["plan"].cat.categories.tolist())})
    elif "pandas" in kind:
        other = other.to_pandas(types_mapper=pd.ArrowDtype).assign(plan=table["plan"])
    expected, result = gc.cluster(table, 6), gc.cluster(other, 6)
    assert np.array_equal(result.labels, expected.labels)
    assert result.columns["kind"].equals(expected.columns["kind"])
    assert np.array_equal(expected.predict(other), expected.labels)
    assert np.array_equal(gc.Chameleon(6).fit(other).predict(other), expected.labels)


def test_a_column_of_vectors():
    table = pa.table({"text": list(map(str, range(1000, 1120))), "vector": blobs().tolist()})
    assert np.array_equal(gc.cluster(table, 7).labels, gc.cluster(blobs(), 7).labels)


def places():
    rng = np.random.default_rng(0)
    longitudes = (rng.normal(np.array([180, 100, 0])[BLOB_LABELS], 1) + 180) % 360 - 180
    return pd.DataFrame({"longitude": longitudes, "latitude": rng.normal(50, 1, 120)})


@pytest.mark.parametrize("options", [{}, {"metric": "haversine"}])
def test_places_are_read_by_name(options):
    table = places()
    expected = gc.cluster(table[["latitude", "longitude"]].to_numpy(), 7, metric="haversine")
    for variant in table, table.iloc[:, ::-1], table.set_axis(["Lng", "LAT"], axis=1):
        assert np.array_equal(gc.cluster(variant, 7, **options).labels, expected.labels)


@pytest.mark.parametrize("kind", ["alone", "with a price", "array"])
def test_a_group_across_longitude_180(kind):
    table = places()
    if kind == "array":
        result = gc.cluster(table.iloc[:, ::-1].to_numpy(), metric="haversine")
    else:
        prices = {"price": np.random.default_rng(1).normal(size=120)} if "price" in kind else {}
        result = gc.cluster(table.assign(**prices))
    assert_same_partition(result.labels, BLOB_LABELS)
    assert abs(result.summary()[result.labels[0]].traits[0].mean) == pytest.approx(180, abs=0.5)


def test_named_places_are_degrees_however_small():
    table = pd.DataFrame({"lat": [0, 0, 0.5], "lon": [0, 1.0, 6.0]})
    assert gc.knn_graph(table, 1).edges[0, 1]["distance"] == pytest.approx(np.pi / 180)
    with pytest.raises(ValueError, match="row 2, column 'lat' holds 95.*latitude"):
        gc.cluster(table.assign(lat=[0, 0, 95]))


def test_a_table_of_edges(tmp_path):
    graph = nx.les_miserables_graph()
    graph.add_node("Nobody")
    edges = nx.to_pandas_edgelist(graph).rename(columns=str.title)
    edges.loc[len(edges), "Source"] = "Nobody"
    for options in {}, {"weight": None}:
        result = gc.cluster(edges, **options)
        assert result.communities == gc.cluster(graph, **options).communities
    assert list(result.source.ids[:2]) == list(edges.iloc[0, :2])
    result = gc.cluster(pa.Table.from_pandas(edges))
    result.save(tmp_path / "edges.gcl")
    for copy in gc.load(tmp_path / "edges.gcl"), pickle.loads(pickle.dumps(result)):
        copy.write_graphml(tmp_path / "g.graphml")
        assert nx.read_graphml(tmp_path / "g.graphml").size("weight") == graph.size("weight")
    with pytest.raises(ValueError, match=r"edge \('Napoleon', 'Myriel'\) has weight -1"):
        gc.cluster(edges.assign(Weight=-1))


def test_whole_number_ids_survive_an_empty_end():
    edges = pd.DataFrame({"source": [1, 2, 7], "target": [2, 3, None]})
    assert [sorted(map(repr, c)) for c in gc.cluster(edges).communities] == [["1", "2", "3"], ["7"]]


@pytest.mark.parametrize("directed", [False, True])
def test_igraph(directed):
    network = nx.les_miserables_graph()
    network = network.to_directed() if directed else network
    graph = igraph.Graph.from_networkx(network, vertex_attr_hashable="name")
    result = gc.cluster(graph, 5)
    assert result.communities == gc.cluster(network, 5).communities
    assert result.graph.nodes["Valjean"]["name"] == "Valjean"
    result.annotate(graph)
    assert (
        graph.vs["cluster"] == result.labels.tolist() == gc.Chameleon(5).fit(graph).labels_.tolist()
    )
    del graph.vs["name"]
    assert set().union(*gc.cluster(graph).communities) == set(range(77))


@pytest.mark.filterwarnings("ignore:.*index")
def test_anndata():
    anndata = pytest.importorskip("anndata")
    names = [f"cell{row}" for row in range(120)]
    cells = anndata.AnnData(sparse.csr_matrix(blobs()), pd.DataFrame(index=names))
    assert_same_partition(gc.cluster(cells).labels, BLOB_LABELS)
    cells.obsm["X_pca"] = blobs()[::-1] * [1, 5]
    result = gc.cluster(cells, 7)
    assert np.array_equal(result.labels, gc.cluster(cells.obsm["X_pca"], 7).labels)
    assert np.array_equal(gc.Chameleon(7).fit(cells).predict(cells), result.labels)
    assert set().union(*result.communities) == set(names)
    shuffled = cells[::-1].copy()
    result.annotate(shuffled, "kind")
    assert list(shuffled.obs["kind"].cat.categories) == list("0123456")
    assert shuffled.obs["kind"][names].astype(int).tolist() == result.labels.tolist()
    gc.cluster(cells[:50]).annotate(cells)
    assert cells.obs["cluster"].isna().sum() == 70
    with pytest.raises(ValueError, match="no cell 'cell50'"):
        result.annotate(cells[:50].copy())
    cells.obsp["connectivities"] = nx.to_scipy_sparse_array(gc.knn_graph(blobs()))
    assert_same_partition(gc.cluster(cells, 3, metric="adjacency").labels, BLOB_LABELS)


def test_a_sparse_graph_needs_its_metric():
    matrix = nx.to_scipy_sparse_array(nx.karate_club_graph())
    with pytest.raises(ValueError, match='"adjacency".*"precomputed"'):
        gc.cluster(matrix)
    assert gc.cluster(matrix, 2, standardize=False).n_clusters == 2


def test_a_series_is_matched_by_label():
    table = pd.DataFrame(blobs(), [f"r{row}" for row in range(120)], ["near", "far"])
    parts, divisors = pd.Series(np.arange(120) // 7, table.index), pd.Series({"near": 1, "far": 50})
    weights = pd.Series(np.arange(120) % 5 + 1, table.index)
    for name, series in ("partition", parts), ("standardize", divisors), ("sample_weight", weights):
        expected = gc.cluster(table, 5, **{name: series.to_numpy()})
        result = gc.cluster(table, 5, **{name: series[::-1]})
        assert np.array_equal(result.labels, expected.labels)
        with pytest.raises(ValueError, match=f"{name} has no value for '{series.index[0]}'"):
            gc.cluster(table, 5, **{name: series[1:]})


@pytest.mark.parametrize("names", [list("abcdef"), range(6)])
def test_a_crosstab_is_matched_by_name(names):
    a, b, c, d, e, f = names
    calls = pd.DataFrame([(a, b), (b, c), (a, c), (d, e), (e, f), (d, f)], columns=["by", "to"])
    result = gc.cluster(pd.crosstab(calls["by"], calls["to"]), 2, metric="adjacency")
    assert sorted(map(sorted, result.communities)) == [[a, b, c], [d, e, f]]


def test_a_crosstab_of_two_kinds_is_bipartite():
    table = pd.DataFrame([[0, 2], [3, 0]], ["Ann", "Bo"], ["tea", "jam"])
    result = gc.cluster(table, 2, metric="adjacency")
    assert sorted(map(sorted, result.communities)) == [["Ann", "jam"], ["Bo", "tea"]]


def test_distances_by_name():
    table = pd.DataFrame(cdist(blobs(), blobs()), range(1, 121), map(str, range(1, 121)))
    result = gc.cluster(table.iloc[:, ::-1], metric="precomputed")
    assert_same_partition(result.labels, BLOB_LABELS)
    with pytest.raises(ValueError, match="'other' both as a row and as a column"):
        gc.cluster(table.rename(columns={"7": "other"}), metric="precomputed")


@pytest.mark.parametrize("offset", [0, 100])
def test_cosine_distances_in_single_precision(offset):
    rng = np.random.default_rng(0)
    rows = rng.normal(rng.normal(offset, 9, (3, 64))[BLOB_LABELS]).astype(np.float32)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    assert (distances := 1 - rows @ rows.T).min() < 0
    assert_same_partition(gc.cluster(distances, metric="precomputed").labels, BLOB_LABELS)
