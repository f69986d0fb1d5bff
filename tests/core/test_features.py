"""Networks whose nodes have features."""

import tracemalloc

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from samples import ROOT
from scipy import sparse
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.metrics import homogeneity_score

import graphcluster as gc


def planted(n=600, inside=4, between=3, seed=0):
    """Three groups, and the number of links that a node has inside and outside its own."""
    rng, truth = np.random.default_rng(seed), np.arange(n) % 3
    tails = rng.integers(n, size=n * (inside + between) // 2)
    shifts = rng.integers(1, 3, len(tails)) * (
        rng.random(len(tails)) * (inside + between) < between
    )
    heads = (3 * rng.integers(n // 3, size=len(tails)) + tails + shifts) % n
    graph = nx.empty_graph(n)
    graph.add_edges_from(
        (u, v) for u, v in zip(tails.tolist(), heads.tolist(), strict=True) if u != v
    )
    return graph, truth


def profiles(truth, noise=2.0, width=20):
    rng = np.random.default_rng(1)
    return rng.normal(size=(3, width))[truth] + rng.normal(0, noise, (len(truth), width))


def words(truth, width):
    rng, rows = np.random.default_rng(2), np.repeat(np.arange(len(truth)), 30)
    topical = 40 * truth[rows] + rng.integers(40, size=len(rows))
    columns = np.where(rng.random(len(rows)) < 0.3, topical, rng.integers(width, size=len(rows)))
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), (len(truth), width))


GRAPH, TRUTH = planted(inside=6, between=2)
X = profiles(TRUTH)


def labels(features, graph=GRAPH, **options):
    return gc.cluster(graph, 3, features=features, **options).labels


def test_both_beat_either_alone():
    graph, truth = planted(inside=5, between=3)
    features = profiles(truth)
    alone = max(ari(truth, gc.cluster(data, 3).labels) for data in (graph, features))
    result = gc.cluster(graph, features=features)
    assert result.n_clusters == 3 and ari(truth, result.labels) > alone + 0.1
    assert f"links ({result.source.link_share:.0%})" in str(result.summary())


def test_a_table_is_matched_by_node():
    graph = nx.relabel_nodes(GRAPH, "n{}".format)
    table = pd.DataFrame(X, list(graph)).add_prefix("x")
    expected = labels(table, graph)
    shuffled = table.sample(frac=1, random_state=0)
    assert ari(TRUTH, expected) > 0.9
    assert (labels(shuffled, graph) == expected).all()
    assert (labels(shuffled.reset_index(names="Id"), graph) == expected).all()
    nx.set_node_attributes(graph, table.to_dict("index"))
    assert (labels(list(table), graph) == expected).all()


def test_other_libraries():
    anndata, polars = pytest.importorskip("anndata"), pytest.importorskip("polars")
    cells = anndata.AnnData(X, pd.DataFrame(index=[f"c{n}" for n in GRAPH]))
    assert (labels(cells) == labels(X)).all()
    assert ari(TRUTH, labels(cells[::-1], nx.relabel_nodes(GRAPH, "c{}".format))) > 0.9
    assert ari(TRUTH, labels(polars.DataFrame(X))) > 0.9


def test_a_matrix_of_links_and_the_estimator():
    links = nx.to_scipy_sparse_array(GRAPH)
    found = gc.Chameleon(3, metric="adjacency", features=X).fit_predict(links)
    assert (found == labels(X)).all()


def test_counts_stay_sparse():
    counts = words(TRUTH, 40_000)
    labels(counts)  # compiling takes memory too
    tracemalloc.start()
    found = labels(counts)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert ari(TRUTH, found) > 0.8 and peak < 0.75 * 8 * 600 * 40_000


def test_dense_counts_are_treated_alike():
    counts = words(TRUTH, 300)
    assert ari(TRUTH, labels(counts)) > 0.95
    assert (labels(counts) == labels(counts.toarray())).all()


@pytest.mark.parametrize("width", [1, 3, 20, 500])
def test_noise_leaves_the_links_to_decide(width):
    result = gc.cluster(GRAPH, features=np.random.default_rng(5).normal(size=(600, width)))
    assert (result.labels == gc.cluster(GRAPH).labels).all()
    assert "links (100%), features (0%)" in str(result.summary())


@pytest.mark.parametrize(("inside", "between"), [(2, 4), (0, 4), (0, 0)])
def test_links_between_unlike_nodes_leave_the_features_to_decide(inside, between):
    graph, truth = planted(inside=inside, between=between)
    result = gc.cluster(graph, features=profiles(truth, 1))
    assert ari(truth, result.labels) > 0.95 and result.source.link_share == 0


def test_a_node_is_placed_by_what_it_has():
    graph, features = GRAPH.copy(), profiles(TRUTH, 1)
    graph.remove_edges_from(list(graph.edges(range(30))))
    features[-60:] = np.nan
    for given in features, pd.DataFrame(features[:-60]):
        found = labels(given, graph)
        assert ari(TRUTH[:30], found[:30]) == 1 and ari(TRUTH[-60:], found[-60:]) > 0.7


def test_a_component_with_no_features_stays_together():
    graph = nx.disjoint_union(GRAPH, nx.complete_graph(20))
    assert len(set(labels(pd.DataFrame(X), graph)[600:])) == 1


@pytest.mark.parametrize("kind", ["vague", "coarse", "category"])
def test_few_features_hide_no_clear_community(kind):
    graph, truth = nx.planted_partition_graph(8, 80, 0.15, 0.003, seed=0), np.arange(640) // 80
    noise = np.random.default_rng(0).normal(size=640)
    column = {
        "vague": truth + 2 * noise,
        "coarse": 2 * (truth % 2) + noise,
        "category": np.array(list("abcdefgh"))[np.where(noise > 0, truth, 0)],
    }[kind]
    result = gc.cluster(graph, features=pd.DataFrame({"x": column}))
    assert homogeneity_score(truth, result.labels) > 0.9 and 0 < result.source.link_share < 1


def test_a_tissue():
    positions = np.random.default_rng(0).random((1500, 2))
    layers = (3 * positions[:, 1]).astype(int)
    result = gc.cluster(gc.knn_graph(positions, 8), features=profiles(layers))
    assert ari(layers, result.labels) > 0.9


@pytest.mark.parametrize(
    ("features", "message"),
    [
        (pd.DataFrame({"x": [1.0, 2.0]}, [0, "zed"]), "row for 'zed', which is no node"),
        (pd.DataFrame({"x": [1.0, 2.0]}, [4, 4]), "two rows for 4"),
        (X[:-1], "599 rows, but the graph has 600 nodes"),
        (["age"], "'age', which no node has"),
        ([], "features is empty"),
        (X * np.nan, "features is empty"),
        (X[:, 0], "features cannot be used.*2-D"),
        (np.where(X > 7, np.inf, X), "inf"),
    ],
)
def test_bad_features(features, message):
    with pytest.raises(ValueError, match=message):
        labels(features)


def test_points_take_no_features():
    with pytest.raises(ValueError, match="knn_graph"):
        gc.cluster(X, features=X)


@pytest.mark.parametrize("kind", ["both", "condensed", "links", "features", "counts", "matrix"])
def test_everything_after_the_fit(kind, tmp_path):
    links = (2, 4) if kind in ("features", "counts") else (6, 2)
    graph, truth = planted(6000 if kind == "condensed" else 600, *links)
    features = words(truth, 300) if kind == "counts" else profiles(truth, 1)
    if kind == "links":
        features = np.random.default_rng(0).permutation(features)
    data = nx.to_scipy_sparse_array(graph) if kind == "matrix" else graph
    result = gc.cluster(data, 3, metric="adjacency", features=features)
    assert nx.utils.edges_equal(result.graph.edges, graph.edges)
    assert result.modularity == pytest.approx(nx.community.modularity(graph, result.communities))
    assert result.split(0, 2).n_clusters == 4 and len(result.stability(1)) == 3
    assert (result.cut(5).matched_to(result).sizes > 0).sum() == 5

    result.save(tmp_path / "r.gcl")
    loaded = gc.load(tmp_path / "r.gcl")
    assert str(loaded.summary()) == str(result.summary())
    for count in 2, 150:
        assert (loaded.cut(count).labels == result.cut(count).labels).all()
    loaded.write_graphml(tmp_path / "r.graphml")
    assert nx.utils.edges_equal(nx.read_graphml(tmp_path / "r.graphml", int).edges, graph.edges)
    loaded.write_html(tmp_path / "r.html")
    assert '"noun":"node"' in (tmp_path / "r.html").read_text("utf-8")
    with pytest.raises(ValueError, match="predict needs"):
        loaded.predict(features)


@pytest.mark.parametrize("n", [1, 2, 5])
def test_tiny_graphs(n):
    assert len(gc.cluster(nx.path_graph(n), features=np.ones((n, 2))).labels) == n


def test_the_example():
    friends, members = (pd.read_csv(ROOT / f"datasets/{n}.csv") for n in ("friends", "members"))
    result = gc.cluster(friends, features=members)
    circles = [int(node[1:]) // 60 for node in result.source.ids]
    assert ari(circles, result.labels) > 0.85
