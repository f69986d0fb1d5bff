"""Nodes, cells and genes keep their exact names, and are matched by them."""

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from samples import blobs
from scipy import sparse

import graphcluster as gc

anndata = pytest.importorskip("anndata")
pytestmark = pytest.mark.filterwarnings("ignore:.*(index|not unique)")

IDS = [2**62 + node for node in range(7)]
TAILS, HEADS = [IDS[n] for n in (0, 1, 2, 3, 4, 5, 6)], [IDS[n] for n in (1, 2, 0, 4, 5, 3)]


@pytest.mark.parametrize("ends", [("source", "target"), ("to", "from")])
@pytest.mark.parametrize("make", [pl.DataFrame, pa.table])
def test_long_ids_beside_a_null(make, ends):
    result = gc.cluster(make({ends[0]: TAILS, ends[1]: [*HEADS, None]}))
    assert sorted(map(sorted, result.communities)) == [IDS[:3], IDS[3:6], IDS[6:]]


def test_long_ids_in_pandas_and_in_a_file(tmp_path):
    edges = pd.DataFrame({"source": np.array(TAILS[:6], np.uint64), "target": HEADS})
    edges.to_csv(tmp_path / "edges.csv", index=False)
    mixed = edges.astype({"source": "category", "target": str})
    for data in edges, mixed, gc.read_graph(tmp_path / "edges.csv"):
        assert sorted(map(sorted, gc.cluster(data).communities)) == [IDS[:3], IDS[3:6]]
    with pytest.raises(ValueError, match="'target' holds long ids as floats"):
        gc.cluster(edges.astype({"target": float}))


def test_the_weight_of_a_table_is_chosen_as_that_of_a_file():
    edges = pd.DataFrame({"from": list("ab"), "to": list("bc"), "count": [2, 3], "km": [7, 9]})
    for weight, expected in ("weight", [2, 3]), ("KM", [7, 9]), (None, [1, 1]):
        graph = gc.cluster(edges, weight=weight).graph
        assert [value for *_, value in graph.edges(data="weight")] == expected
    with pytest.raises(ValueError, match="no edge has 'miles'"):
        gc.cluster(edges, weight="miles")


@pytest.mark.parametrize("starts", [pd.date_range("2020-01-01", periods=31), np.arange(31) * 0.37])
def test_a_period_or_a_range_is_no_edge(starts):
    result = gc.cluster(pd.DataFrame({"from": starts[:-1], "to": starts[1:]}))
    assert list(result.columns.index) == ["from", "to"]


def test_igraph_leaves_nan_for_no_weight(tmp_path):
    graph = nx.path_graph(3)
    graph.edges[0, 1]["weight"] = 2.5
    nx.write_graphml(graph, tmp_path / "g.graphml")
    result = gc.cluster(igraph.Graph.Read_GraphML(str(tmp_path / "g.graphml")))
    assert list(result.graph.edges(data="weight")) == [(0, 1, 2.5), (1, 2, 1)]


def cells_of(matrix, names=None):
    cells = pd.DataFrame(index=names or [f"cell{row}" for row in range(matrix.shape[0])])
    return anndata.AnnData(matrix, cells, pd.DataFrame(index=["CD4", "CD8"]))


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_matrix])
def test_genes_are_matched_by_name(storage, tmp_path):
    cells = cells_of(storage(blobs()))
    gc.cluster(cells, 5).save(tmp_path / "m.gcl")
    swapped, later = cells[:, ::-1].copy(), cells.copy()
    later.obsm["X_pca"] = blobs()[::-1]
    for result in gc.cluster(cells, 5), gc.load(tmp_path / "m.gcl"), gc.cluster(cells.to_df(), 5):
        for new in swapped, swapped.to_df(), later:
            assert np.array_equal(result.predict(new), result.labels)
            assert np.allclose(result.predict_strengths(new), result.predict_strengths(cells))
        with pytest.raises(ValueError, match="lack the fitted column 'CD8'"):
            result.predict(cells[:, :1])


@pytest.mark.parametrize("storage", [np.asarray, np.float32, sparse.csr_matrix])
def test_raw_counts_are_refused(storage):
    counts = np.random.default_rng(0).poisson(2, (50, 2))
    with pytest.raises(ValueError, match="raw counts.*normalize_total"):
        gc.cluster(cells_of(storage(counts)))
    assert gc.cluster(cells_of(storage(np.log1p(counts))), 2).n_clusters == 2


def test_cells_with_the_same_name():
    cells = cells_of(blobs(), ["a", "b"] * 60)
    result = gc.cluster(cells)
    result.annotate(cells)
    assert cells.obs["cluster"].astype(int).tolist() == result.labels.tolist()
    for fitted, target in (result, cells[::-1].copy()), (gc.cluster(cells[:2]), cells):
        with pytest.raises(ValueError, match="names of the cells repeat"):
            fitted.annotate(target)


def test_a_subset_without_names_cannot_annotate_the_whole():
    cells, whole = cells_of(blobs()), igraph.Graph.Famous("Zachary")
    part = gc.cluster(whole.subgraph(range(10, 34)))
    rows = gc.cluster(nx.to_numpy_array(nx.karate_club_graph())[10:, 10:], metric="adjacency")
    for result, target in [
        (gc.cluster(cells.X[60:]), cells),
        (part, whole),
        (part, nx.karate_club_graph()),
        (rows, nx.karate_club_graph()),
    ]:
        with pytest.raises(ValueError, match="no names to match them by"):
            result.annotate(target)
    assert "cluster" not in cells.obs
