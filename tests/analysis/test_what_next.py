"""Splitting a cluster, keeping numbers across fits, unfamiliar rows, and hot spots."""

import warnings

import dask.array as da
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from mixed import customers
from samples import assert_same_partition
from scipy.sparse import csr_matrix

import graphcluster as gc

CENTRES = {"a": (0, 0), "b": (30, 0), "c": (0, 30), "d": (60, 60), "e": (30, 30)}


def draw(seed=0, **sizes):
    """Points, and the name of the group of each."""
    names = np.repeat(list(sizes), list(sizes.values()))
    return np.random.default_rng(seed).normal([CENTRES[name] for name in names]), names


def numbers(result, names):
    return {str(name): int(np.median(result.labels[names == name])) for name in set(names)}


def reloaded(result, folder):
    result.save(folder / "m.gcl")
    return gc.load(folder / "m.gcl")


def assert_only_one_was_split(before, after, cluster, count):
    others = before.labels != cluster
    assert np.array_equal(after.labels[others], before.labels[others])
    assert len(set(after.labels[~others]) - set(after.labels[others])) == count
    assert after.n_clusters == before.n_clusters + count - 1


@pytest.mark.parametrize("n_rows", [600, 30_000])
@pytest.mark.parametrize("options", [{}, {"noise": True}, {"merge": "rirc"}])
def test_split_leaves_the_others_alone(n_rows, options, tmp_path):
    points = np.random.default_rng(0).normal(size=(n_rows, 2))
    before = gc.cluster(points, 3, **options)
    after = before.split(1, 4)
    assert_only_one_was_split(before, after, 1, 4)
    assert_only_one_was_split(after, after.split(0, 2), 0, 2)
    assert np.array_equal(reloaded(after, tmp_path).predict(points), after.labels)


def test_split_finds_the_groups_inside():
    points, names = draw(a=200, b=150, c=100, d=80)
    assert_same_partition(gc.cluster(points, 2).split(0).labels, names)
    assert gc.cluster(points, 4).split(0).n_clusters == 5
    cliques = gc.cluster(nx.ring_of_cliques(6, 8), 2)
    assert sorted(cliques.split(0).split(1).sizes) == [8] * 6


@pytest.mark.parametrize(
    ("cluster", "count", "message"),
    [(2, None, "no cluster 2"), (-1, 2, "no cluster -1"), (0, 1, "n=1"), (1, 3, "2 distinct")],
)
def test_splits_that_cannot_be(cluster, count, message):
    with pytest.raises(ValueError, match=message):
        gc.cluster([[0], [1], [2], [50], [51]], 2).split(cluster, count)


def test_numbers_survive_a_change_of_sizes():
    (old, old_names), (new, names) = draw(a=300, b=200, c=100), draw(1, c=400, a=150, b=250)
    earlier, fresh = gc.cluster(old), gc.cluster(new)
    result = fresh.matched_to(earlier)
    assert numbers(result, names) == numbers(earlier, old_names) != numbers(fresh, names)
    assert_same_partition(result.labels, fresh.labels)
    assert result.changes == ([], [], {}, {})
    assert np.array_equal(result.predict(new), result.labels)


def test_new_and_gone_clusters(tmp_path):
    first = gc.cluster(draw(a=300, b=200, c=100)[0])
    points, names = draw(1, d=400, a=200, b=100)
    second = reloaded(gc.cluster(points, noise=True).matched_to(first), tmp_path)
    assert numbers(second, names) == {"a": 0, "b": 1, "d": 3}
    assert second.changes == ([3], [2], {}, {})
    assert (second.n_clusters, second.sizes[2], len(second.communities)) == (3, 0, 3)
    assert list(second.summary().to_frame().index) == list(second.cluster_graph) == [0, 1, 3]
    assert "new: 3; gone: 2" in str(second.summary())
    assert (second.stability() > 0.9).tolist() == [True, True, False, True]
    for kind in "clusters", "stages", "dendrogram":
        second.plot(kind, path=tmp_path / "p.png")
    second.write_html(tmp_path / "p.html")
    second.write_graphml(tmp_path / "p.graphml")
    second.write_cluster_graph(tmp_path / "c.graphml")
    assert set(second.split(3, 2).labels) - {-1} == {0, 1, 3, 4}

    third = gc.cluster(draw(2, a=200, b=100)[0]).matched_to(second)
    points, names = draw(3, a=200, b=100, e=300)
    assert numbers(gc.cluster(points).matched_to(third), names)["e"] == 4  # 2 and 3 stay free


def test_split_and_joined_clusters():
    points, _ = draw(a=300, b=200, d=150)
    coarse, fine = gc.cluster(points, 2), gc.cluster(draw(1, a=300, b=200, d=250)[0], 3)
    assert fine.matched_to(coarse).changes == ([], [], {0: [0, 2]}, {})
    assert coarse.matched_to(fine).changes == ([], [], {}, {0: [0, 2]})


def test_tables_are_matched_by_their_ids_or_else_by_their_values():
    table = customers()[0].set_index("customer_id")
    earlier = gc.cluster(table)
    by_id = gc.cluster(table[["joined"]][::-1], 3).matched_to(earlier)
    assert (by_id.labels[::-1] == earlier.labels).mean() > 0.99
    other, segments = customers(2000, seed=1, empty=0.05)
    other = other[(segments == 2) | (other.index % 4 == 0)]
    result = gc.cluster(other).matched_to(earlier)
    assert (result.labels == earlier.predict(other)).mean() > 0.99


def test_graphs_are_matched_by_their_nodes():
    graph = nx.ring_of_cliques(3, 8)
    earlier = gc.cluster(graph, 3)
    graph = nx.compose(graph, nx.complete_graph([f"new {node}" for node in range(12)]))
    result = gc.cluster(graph, 4).matched_to(earlier)
    assert result.labels.tolist() == [*earlier.labels, *[3] * 12]
    with pytest.raises(ValueError, match="neither ids nor columns"):
        gc.cluster(nx.les_miserables_graph()).matched_to(earlier)


def test_dask_data():
    (old, _), (new, _) = draw(a=300, b=200), draw(1, d=400, b=300, a=100)
    earlier, rows = gc.cluster(old), da.from_array(new, (200, 2))
    result, expected = gc.cluster(rows).matched_to(earlier), gc.cluster(new).matched_to(earlier)
    assert np.array_equal(result.labels.compute(), expected.labels)
    assert np.array_equal(result.sizes, expected.sizes)
    assert np.array_equal(result.split(2, 2).labels.compute(), expected.split(2, 2).labels)
    assert np.array_equal(result.stability(), expected.stability())
    assert np.array_equal(result.predict_strengths(rows).compute(), expected.strengths)


@pytest.mark.parametrize("n_columns", [2, 60])
def test_rows_unlike_anything_fitted(n_columns):
    rng = np.random.default_rng(0)
    centres = 12 * np.eye(3, n_columns)
    points, alike = (rng.normal(centres.repeat(300, axis=0)) for _ in range(2))
    result = gc.cluster(points)
    assert np.array_equal(result.predict_strengths(points), result.strengths)
    assert np.median(result.predict_strengths(alike)) > 0.6
    strangers = rng.normal(-centres[0], size=(100, n_columns))
    assert result.predict_strengths(strangers).max() < 0.05


def test_an_unusual_customer():
    table = customers()[0]
    usual, odd = gc.cluster(table).predict_strengths(table[:2].assign(age=[table["age"][0], 140]))
    assert odd < 0.05 < usual


def test_hot_spots():
    rng = np.random.default_rng(0)
    corners = rng.uniform(0, 100, (25, 2))
    points = np.vstack(
        (rng.normal(corners.repeat(60, axis=0), 0.03), rng.uniform(0, 100, (28_500, 2)))
    )
    result = gc.cluster(points, noise=0.955)
    assert result.n_clusters == 25
    assert (result.labels < 0).mean() == pytest.approx(0.955, abs=0.002)
    assert sorted(result.predict(corners)) == list(range(25))
    assert (result.predict(corners + 2) == -1).all()
    assert not result.predict_strengths(corners + 2).any()
    assert np.array_equal(result.cut(4).labels, gc.cluster(points, 4, noise=0.955).labels)
    assert result.cut(4).n_clusters == 4


@pytest.mark.parametrize("count", [None, 3])
@pytest.mark.parametrize("share", [0.05, 0.5])
def test_a_share_of_noise_leaves_the_cores(share, count, tmp_path):
    points, names = draw(a=400, b=400, c=400)
    result = reloaded(gc.cluster(pd.DataFrame(points), count, noise=share), tmp_path)
    kept = result.labels >= 0
    assert kept.mean() == pytest.approx(1 - share, abs=0.01)
    assert_same_partition(result.labels[kept], names[kept])
    offsets = np.hypot(*(points - [CENTRES[name] for name in names]).T)
    assert np.median(offsets[kept]) < np.quantile(offsets[~kept], 0.1)


def test_a_share_of_a_graph():
    graph = nx.ring_of_cliques(3, 8)
    graph.add_edges_from((node, f"leaf {node}") for node in range(24))
    assert (gc.cluster(graph, noise=0.5).labels < 0).tolist() == [False] * 24 + [True] * 24


def cells_of(points, names):
    cells = pytest.importorskip("anndata").AnnData(points)
    cells.obs_names, cells.var_names = names, ["CD4", "CD8A", "MS4A1"]
    return cells


@pytest.mark.parametrize("store", [np.asarray, csr_matrix])
def test_matching_finds_genes_by_name(store):
    groups = np.repeat([0, 1, 2], [90, 60, 30])
    points = np.random.default_rng(0).normal(9 * np.eye(3)[groups]).astype(np.float32)
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        earlier = gc.cluster(cells_of(store(points), [f"a{n}" for n in range(180)]), 3)
    later = cells_of(store(points), [f"b{n}" for n in range(180)])[:, [2, 0, 1]].copy()
    assert gc.cluster(later, 3).matched_to(earlier).labels.tolist() == groups.tolist()


@pytest.mark.filterwarnings("ignore:Observation names")
def test_repeated_names_of_cells_have_a_remedy():
    result = gc.cluster(cells_of(np.random.default_rng(0).random((20, 3)), ["a", "b"] * 10))
    with pytest.raises(ValueError, match=r"obs_names_make_unique\(\)"):
        _ = result.communities
