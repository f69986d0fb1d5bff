"""What users know goes into the fit: a range, known labels, edits and an earlier result."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits, make_moons
from sklearn.metrics import adjusted_rand_score

import graphcluster as gc

CENTRES = np.array([(0, 0), (9, 0), (0, 9), (9, 9), (25, 25)])


def blobs(sizes=(400, 300, 200, 100), seed=0):
    truth = np.repeat(np.arange(len(sizes)), sizes)
    return np.random.default_rng(seed).normal(CENTRES[truth]), truth


def table(points):
    return pd.DataFrame(points * [1000, 1], columns=["spend", "visits"])


def network(sizes=(80, 60, 40, 30), seed=0):
    graph = nx.empty_graph(sum(sizes))
    graph.add_edges_from(nx.random_partition_graph(sizes, 0.3, 0.005, seed=seed).edges)
    return graph, np.repeat(np.arange(len(sizes)), sizes)


KINDS = {
    "points": lambda: (*blobs(), {}),
    "condensed": lambda: (*blobs((8000, 6000, 4000, 2000)), {}),
    "table": lambda: (table(blobs()[0]), blobs()[1], {}),
    "distances": lambda: (cdist(blobs()[0], blobs()[0]), blobs()[1], {"metric": "precomputed"}),
    "graph": lambda: (*network(), {}),
    "classic": lambda: (*blobs(), {"merge": "rirc"}),
}


@pytest.fixture(params=KINDS)
def case(request):
    return KINDS[request.param]()


def reloaded(result, tmp_path):
    result.save(tmp_path / "model.gcl")
    return gc.load(tmp_path / "model.gcl")


def row_of(truth, group, place=0):
    return int(np.flatnonzero(truth == group)[place])


@pytest.mark.parametrize(("counts", "expected"), [((3, 10), 4), ((4, 4), 4), ((2, 2), 2)])
def test_the_best_count_in_a_range(case, counts, expected):
    data, _, options = case
    result = gc.cluster(data, counts, **options)
    assert result.n_clusters == expected
    assert np.array_equal(result.cut(counts).labels, result.labels)


def test_a_range_gives_segments_of_one_cloud_as_the_summary_suggests():
    cloud = np.random.default_rng(0).normal(size=(1000, 3))
    assert "n_clusters=(3, 10)" in repr(gc.cluster(cloud).summary())
    assert 3 <= gc.Chameleon((3, 10)).fit(cloud).n_clusters_ <= 10


@pytest.mark.parametrize("counts", [(5, 3), (0, 3), (2, 3, 4), (2.5, 4), (2, None)])
def test_a_bad_range(counts):
    with pytest.raises(ValueError, match="a range is two whole numbers"):
        gc.cluster(blobs()[0], counts)


@pytest.mark.parametrize("n_clusters", [None, 4])
def test_known_labels_name_their_clusters_and_others_are_discovered(case, n_clusters, tmp_path):
    data, truth, options = case
    known = {row_of(truth, 1): "gold", row_of(truth, 1, 5): "gold", row_of(truth, 3): "new"}
    result = reloaded(gc.cluster(data, n_clusters, known=known, **options), tmp_path)
    assert adjusted_rand_score(truth, result.labels) > 0.98
    assert result.names == {1: "gold", 3: "new"}
    assert result.summary().names[1] == "gold"
    assert set(result.cut(6).names.values()) == {"gold", "new"}


def test_the_same_label_joins_groups_and_different_labels_part_one(case):
    data, truth, options = case
    known = {row_of(truth, group, place): "both" for group in (2, 3) for place in range(3)}
    known |= {row_of(truth, 0): "left", row_of(truth, 0, 1): "right"}
    result = gc.cluster(data, known=known, **options)
    assert result.n_clusters == 4
    assert [result.names[result.labels[row]] for row in known] == list(known.values())
    assert np.mean(result.labels[truth > 1] == result.labels[row_of(truth, 2)]) > 0.98


@pytest.mark.parametrize("n_clusters", [None, 4])
def test_a_corrected_row_does_not_drag_its_neighbours(case, n_clusters, tmp_path):
    data, truth, options = case
    wrong, plain = row_of(truth, 1, 9), gc.cluster(data, n_clusters, **options)
    known = {row_of(truth, 0, place): "a" for place in range(2)} | {wrong: "a"}
    result = gc.cluster(data, n_clusters, known=known, **options)
    assert np.flatnonzero(result.labels != plain.labels).tolist() == [wrong]
    assert result.memberships[[wrong]].toarray().tolist() == [[1, 0, 0, 0]]
    if not options and not isinstance(data, nx.Graph):
        assert np.array_equal(reloaded(result, tmp_path).predict(data), result.labels)


def test_a_few_labels_improve_real_clusters():
    pixels, digit = load_digits(return_X_y=True)
    known = np.full(len(digit), -1)
    for each in range(10):
        known[np.flatnonzero(digit == each)[[10, 70, 130]]] = each
    alone, helped = (gc.cluster(pixels, 10, known=labels).labels for labels in (None, known))
    assert adjusted_rand_score(digit, helped) > max(adjusted_rand_score(digit, alone), 0.8)


def test_every_way_of_giving_labels_is_the_same():
    rows = table(blobs()[0]).set_axis([f"c{number}" for number in range(1000)])
    labels = pd.Series({"c500": "b", "c3": "a"})
    column = labels.reindex(rows.index)
    results = [gc.cluster(rows, known=each) for each in (labels, dict(labels), column.tolist())]
    results.append(gc.cluster(rows.assign(tier=column), known="tier"))
    results.append(gc.Chameleon().fit(rows, known=labels).result_)
    assert [result.names for result in results] == [{0: "a", 1: "b"}] * 5
    assert len({result.labels.tobytes() for result in results}) == 1
    club = gc.cluster(nx.karate_club_graph(), known="club")
    assert set(club.names.values()) == {"Mr. Hi", "Officer"}


def test_y_is_ignored():
    points, _ = blobs()
    labels = gc.Chameleon().fit(points, np.arange(1000) % 2).labels_
    assert np.array_equal(labels, gc.cluster(points).labels)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"known": {0: "a", 1000: "b"}}, "rows 0 and 1000 have the known labels 'a' and 'b'"),
        ({"known": {1: "a", 2: "b", 3: "c"}, "n_clusters": 2}, r"3 labels \(a, b, c\).* only 2"),
        ({"known": {1: "a", 2: "b", 3: "c"}, "n_clusters": (1, 2)}, r"3 labels .* only 2"),
        ({"known": {5000: "a"}}, "5000, which is not in the data"),
        ({"known": ["a", "b"]}, "each of the 1001 rows"),
        ({"known": "tier"}, "names no column"),
        ({"start": [0, 1]}, "needs an earlier Result"),
    ],
)
def test_labels_that_cannot_hold(options, message):
    points = blobs()[0]
    with pytest.raises(ValueError, match=message):
        gc.cluster(np.vstack([points, points[:1]]), **options)


def test_edits_leave_other_numbers_alone_and_are_saved(case, tmp_path):
    data, _, options = case
    result = gc.cluster(data, 4, **options)
    edited = result.rename({0: "large", 2: "third"}).split(0, 2).join(3, 1)
    edited = reloaded(edited, tmp_path)
    assert set(edited.labels[result.labels == 0]) == {0, 4}
    rest = result.labels > 0
    assert np.array_equal(edited.labels[rest], np.array([0, 1, 2, 1])[result.labels[rest]])
    assert edited.names == {0: "large", 2: "third"}
    assert edited.sizes.tolist() == np.bincount(edited.labels).tolist()
    assert [about.cluster for about in edited.summary()] == [0, 1, 2, 4]
    assert np.array_equal(edited.memberships.toarray().argmax(axis=1), edited.labels)
    assert result.names == {}
    if not options and not isinstance(data, nx.Graph):
        assert np.array_equal(edited.predict(data), edited.labels)


@pytest.mark.parametrize(
    "edit", [lambda r: r.join(1), lambda r: r.join(1, 9), lambda r: r.rename({7: "a"})]
)
def test_an_edit_of_no_cluster(edit):
    with pytest.raises(ValueError, match="no cluster|two or more"):
        edit(gc.cluster(blobs()[0]))


@pytest.mark.parametrize("n_rows", [600, 4000])
def test_monthly_refits_of_one_cloud_stay_put(n_rows, tmp_path):
    rows = table(np.random.default_rng(0).gamma(2, size=(4 * n_rows, 2)))
    result = gc.cluster(rows[:n_rows], 6).rename({2: "keen"})
    for month in 2, 3, 4:
        earlier = reloaded(result, tmp_path)
        result = gc.cluster(rows[: month * n_rows], 6, start=earlier)
        assert np.mean(result.labels[: len(earlier.labels)] == earlier.labels) > 0.97
        assert (result.names, str(result.changes)) == ({2: "keen"}, "every cluster continues")


@pytest.mark.parametrize("store", [np.asarray, table])
@pytest.mark.parametrize("n_clusters", [None, 4])
def test_a_new_group_appears_and_a_gone_one_is_dropped(store, n_clusters):
    earlier = gc.cluster(store(blobs()[0])).rename({0: "gone", 1: "kept"})
    points, truth = blobs((0, 100, 200, 300, 400), seed=1)
    result = gc.cluster(store(points), n_clusters, start=earlier)
    assert np.mean(result.labels == truth) > 0.99
    assert (result.changes.new, result.changes.gone, result.names) == ([4], [0], {1: "kept"})


def test_a_graph_goes_on_with_new_nodes_and_a_new_community():
    graph, truth = network((80, 60, 40, 30, 100))
    old = np.flatnonzero((truth < 4) & (np.arange(len(truth)) % 10 > 0)).tolist()
    result = gc.cluster(graph, start=gc.cluster(graph.subgraph(old)))
    assert np.array_equal(result.labels, truth)
    assert result.changes.new == [4]


@pytest.mark.parametrize("n_clusters", [2, 6])
def test_a_refit_at_another_count(case, n_clusters):
    data, _, options = case
    result = gc.cluster(data, n_clusters, start=gc.cluster(data, 4, **options), **options)
    assert result.n_clusters == n_clusters
    assert result.changes.joined if n_clusters == 2 else result.changes.split


def test_a_correction_on_top_of_a_refit():
    points, _ = blobs()
    earlier = gc.cluster(points, 7).rename({0: "first"})
    members = np.flatnonzero(earlier.labels == 0)
    wrong = int(np.flatnonzero(earlier.labels == 5)[0])
    known = dict.fromkeys([*members[:2].tolist(), wrong], "first")
    result = gc.cluster(points, start=earlier, known=known)
    assert np.flatnonzero(result.labels != earlier.labels).tolist() == [wrong]


@pytest.mark.parametrize("shape", [(1000, 1), (800, 2), (30_000, 2), (2000, 10), (3000, 50)])
def test_memberships_are_the_posterior_of_overlapping_gaussians(shape):
    rng = np.random.default_rng(0)
    points, new = rng.normal(size=(2, *shape))
    for rows in points, new:
        rows[::2, 0] += 3
    result = gc.cluster(points, 2)
    far = result.labels[points[:, 0].argmax()]
    for rows, shares in (points, result.memberships), (new, result.predict_memberships(new)):
        posterior = 1 / (1 + np.exp(-3 * (rows[:, 0] - 1.5)))
        assert np.abs(shares.toarray()[:, far] - posterior).mean() < 0.05
        assert shares.sum(axis=1) == pytest.approx(1)


def test_thin_shapes_are_sure_and_noise_belongs_nowhere():
    moons = np.vstack([make_moons(1000, noise=0.04, random_state=0)[0], [[9, 9]]])
    shares = gc.cluster(moons, 2, noise=True).memberships.toarray()
    assert np.quantile(shares[:-1].max(axis=1), 0.05) > 0.99
    assert not shares[-1].any()


def test_memberships_of_a_graph_show_its_bridges():
    graph = nx.disjoint_union(nx.complete_graph(8), nx.complete_graph(8))
    graph.add_edges_from([(16, 0), (16, 1), (16, 2), (16, 8)])
    shares = gc.cluster(graph, 2).memberships.toarray()
    assert shares[[16, 5, 8]] == pytest.approx(
        np.array([[0.75, 0.25], [1, 0], [1 / 8, 7 / 8]]), 1e-4
    )


def test_memberships_stay_sparse():
    rng = np.random.default_rng(0)
    points = rng.normal(6 * np.argwhere(np.ones((12, 12))).repeat(40, axis=0))
    assert gc.cluster(points, 144).memberships.nnz < 3 * len(points)


def test_dask_takes_ranges_and_edits_and_refuses_the_rest_by_name():
    points, truth = blobs()
    lazy = pytest.importorskip("dask.array").from_array(points, chunks=(300, 2))
    result = gc.cluster(lazy, (3, 10)).join(1, 2).rename({1: "both"})
    assert np.mean(result.labels.compute() == np.array([0, 1, 1, 3])[truth]) > 0.99
    for name, value in {"known": {0: "a"}, "start": result}.items():
        with pytest.raises(ValueError, match=f"{name} does not work with Dask"):
            gc.cluster(lazy, **{name: value})
    with pytest.raises(ValueError, match="memberships needs every row"):
        _ = result.memberships
    assert gc.cluster(points, start=result).names == {1: "both"}


def test_a_join_does_not_unsettle_the_other_clusters():
    graph = nx.ring_of_cliques(5, 8)
    joined = gc.cluster(graph).join(0, 1)
    for result in joined, gc.cluster(graph, start=joined):
        assert result.stability()[2:].min() > 0.8


def test_start_does_not_match_by_position_when_a_column_has_gone():
    rng, groups = np.random.default_rng(0), np.repeat(range(3), 60)
    table = pd.DataFrame(rng.normal(10 * groups, size=(3, 180)).T, columns=["age", "pay", "debt"])
    earlier, order = gc.cluster(table), rng.permutation(180)
    later = gc.cluster(table.iloc[order, :2].reset_index(drop=True), start=earlier)
    assert later.labels.tolist() == earlier.labels[order].tolist()


@pytest.mark.parametrize("scale", [1, 40])
def test_a_network_with_features_can_be_steered(scale, tmp_path):
    sizes = np.array([80, 60, 40, 30]) * scale
    rng, truth = np.random.default_rng(0), np.repeat(np.arange(4), sizes)
    tails = np.arange(len(truth)).repeat(6)
    heads = (np.cumsum(sizes) - sizes)[truth[tails]] + rng.integers(sizes[truth[tails]])
    graph = nx.empty_graph(len(truth))
    graph.add_edges_from(zip(tails.tolist(), heads.tolist(), strict=True))
    features, wrong = rng.normal(CENTRES[truth]), row_of(truth, 1, 9)
    known = {0: "a", 1: "a", wrong: "a"}
    result = reloaded(gc.cluster(graph, 4, features=features, known=known), tmp_path)
    assert np.flatnonzero(result.labels != truth).tolist() == [wrong]
    assert result.names == {0: "a"}
    assert np.array_equal(result.memberships.toarray().argmax(axis=1), result.labels)
    again = gc.cluster(graph, features=features, start=result.join(2, 3))
    assert np.array_equal(again.labels, np.minimum(result.labels, 2))


@pytest.mark.parametrize("seed", [0, 2])
def test_known_labels_spread_alike_in_any_order_of_rows(seed):
    rng = np.random.default_rng(seed)
    points, known = rng.normal(size=(1500, 3)), np.full(1500, -1)
    known[rng.choice(1500, 9, replace=False)] = np.arange(9) % 3
    order = rng.permutation(1500)
    labels = gc.cluster(points, known=known).labels
    assert np.array_equal(gc.cluster(points[order], known=known[order]).labels, labels[order])


@pytest.mark.parametrize("unit", [1e-60, 1, 1e60])
def test_known_labels_spread_in_components_of_any_size_and_weight(unit):
    graph, truth = network()
    nx.set_edge_attributes(graph, unit, "weight")
    graph.add_edges_from(nx.complete_graph(range(210, 215)).edges, weight=unit * 1e-6)
    graph.add_node(215)
    known = {215: "alone", 210: "apart"} | {row_of(truth, group): group for group in range(4)}
    labels = gc.cluster(graph, known=known).labels
    assert adjusted_rand_score([*truth, 4, 4, 4, 4, 4, 5], labels) == 1
