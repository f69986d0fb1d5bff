import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import graphcluster as gc


def test_every_kind_of_result_has_a_summary(any_result):
    summary = any_result.summary()
    frame = summary.to_frame()
    assert frame["size"].tolist() == np.bincount(any_result.labels + 1)[1:].tolist()
    assert frame["separation"].between(0, 1).all()
    for text in str(summary), summary.brief(), any_result._repr_html_():
        assert f"in {any_result.n_clusters} cluster" in text
        assert "nan" not in text


def test_graph_figures_match_networkx(novel):
    graph, communities = novel.source.data, novel.communities
    for about, nodes in zip(novel.summary(), communities, strict=True):
        cuts = [nx.cut_size(graph, nodes, other - nodes, "weight") for other in communities]
        assert cuts[about.nearest] == max(cuts)
        inside = dict(graph.subgraph(nodes).degree(weight="weight"))
        assert [inside[node] for node in about.typical] == sorted(inside.values())[::-1][:3]


def test_typical_rows_and_telling_columns_match_pandas(parcels):
    table, result = parcels
    scores = (table - table.mean()) / table.std()
    for about in result.summary():
        own = scores[result.labels == about.cluster]
        assert about.typical == list(((own - own.mean()) ** 2).sum(axis=1).nsmallest(3).index)
        assert about.traits[0].column == own.mean().abs().idxmax()
        for column, mean, overall, shift in about.traits:
            expected = table.loc[own.index, column].mean(), table[column].mean(), own[column].mean()
            assert (mean, overall, shift) == pytest.approx(expected)


def test_sparse_rows_are_described_as_dense_ones_are():
    points = np.kron(np.eye(2), np.random.default_rng(0).uniform(5, 9, (20, 3)))
    dense, stored = (
        gc.cluster(data, 2).summary()[0] for data in (points, sparse.csr_array(points))
    )
    assert stored.typical == dense.typical
    assert len(dense.traits) == 3
    assert np.array(stored.traits) == pytest.approx(np.array(dense.traits))


def test_a_line_through_one_blob_is_called_unclear():
    blob = np.random.default_rng(0).uniform(size=(600, 2))
    assert "no clear border between clusters 0 and 1" in gc.cluster(blob, 2).summary().brief()
    assert "no clear border" not in gc.cluster(np.vstack((blob, blob + 5)), 2).summary().brief()


def test_a_long_summary_says_what_it_leaves_out(shapes):
    assert "and 10 more clusters" in str(shapes.cut(30).summary())


def test_names_stay_text():
    names = ["<b>x</b>", "two\nlines", "\x1b[2Jclear", "a", "b", "c"]
    table = pd.DataFrame({"<i>": [0, 0.1, 0.2, 9, 9.1, 9.2]}, index=names)
    summary = gc.cluster(table, 2).summary()
    page = summary._repr_html_()
    assert "&lt;b&gt;x" in page
    assert "<b>x" not in page
    assert "<i>" not in page
    assert "two lines" in str(summary)
    assert "\x1b" not in str(summary)


def test_brief_builds_no_graph_of_the_rows(condensed):
    assert "sizes: 7000, 7000, 7000" in condensed.summary().brief()
    assert not {"row_graph", "_row_sites"} & vars(condensed).keys()


def test_brief_and_colours_import_no_heavy_library():
    script = """
import sys, numpy, graphcluster
result = graphcluster.cluster(numpy.random.default_rng(0).random((50, 5)))
before = set(sys.modules)
result.summary().brief()
from graphcluster.outputs.views import layout
layout.rgb(result.labels), layout.layout(result)
print(*{name.partition(".")[0] for name in set(sys.modules) - before})
"""
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"scipy", "sklearn", "networkx", "pandas", "matplotlib"} & set(loaded)


def test_groups_that_are_all_noise_are_not_described():
    graph = nx.disjoint_union(nx.complete_graph(5), nx.complete_graph(4))
    graph.add_nodes_from("abc")
    summary = gc.cluster(graph, noise=True).summary()
    assert summary.brief().splitlines()[1:3] == ["sizes: 5, 4", "separation: 1.00, 1.00"]
    assert gc.cluster(nx.empty_graph(3), noise=True).summary().to_frame().empty
