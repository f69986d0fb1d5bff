"""What the default method promises of a network, and what the published ones manage on one."""

import networkx as nx
import numpy as np
import pytest
from samples import as_sets, assert_same_partition, planted
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

import graphcluster as gc
from graphcluster.chameleon.hierarchy.cut import label_leaves
from graphcluster.chameleon.partitioning.metis import Bisector
from graphcluster.graph.csr import Graph
from graphcluster.strategies.default import NetworkMethod
from graphcluster.strategies.default.chance import compression

pytestmark = pytest.mark.filterwarnings("error")
PUBLISHED = ["rirc", "threshold", "chameleon2"]


def blocks(sizes, degree, strays, seed=0):
    """A matrix, and each node's group. An edge ends in its own group, unless it is stray."""
    rng, groups = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    tails = rng.integers(len(groups), size=len(groups) * degree // 2)
    ends = np.cumsum(sizes)[groups[tails]]
    heads = rng.integers(ends - np.take(sizes, groups[tails]), ends)
    is_stray = rng.random(len(tails)) < strays
    heads[is_stray] = rng.integers(len(groups), size=is_stray.sum())
    return sparse.coo_array((np.ones(len(tails)), (tails, heads)), (len(groups),) * 2), groups


def assert_found(matrix, groups, least=0.95):
    result = gc.cluster(matrix, metric="adjacency")
    assert adjusted_rand_score(groups, result.labels) >= least
    assert adjusted_rand_score(groups, result.cut(groups.max() + 1).labels) >= least
    return result


def assert_connected(graph, result):
    for community in result.communities:
        assert nx.is_connected(graph.subgraph(community))


def baskets(seed):
    """Products bought together: a few in many baskets, most in one, with heavy-tailed counts."""
    rng, graph = np.random.default_rng(seed), nx.barabasi_albert_graph(900, 1, seed)
    graph.add_edges_from((900 * rng.random((300, 2)) ** 3).astype(int).tolist())
    for _, _, data in graph.edges(data=True):
        data["weight"] = 1 + rng.pareto(1.5)
    return graph


def roads(seed):
    """A grid with a third of its streets closed."""
    graph, rng = nx.grid_2d_graph(25, 25), np.random.default_rng(seed)
    graph.remove_edges_from([edge for edge in graph.edges if rng.random() < 1 / 3])
    return graph.subgraph(max(nx.connected_components(graph), key=len))


SHAPES = {
    "baskets": baskets,
    "roads": roads,
    "tree": lambda seed: nx.barabasi_albert_graph(300, 1, seed),
    "hubs": lambda seed: nx.powerlaw_cluster_graph(500, 2, 0.4, seed),
    "small world": lambda seed: nx.connected_watts_strogatz_graph(200, 4, 0.2, seed=seed),
    "planted": lambda seed: planted(300, degree=14, stray=0.5, seed=seed, weighted=True),
    "star": lambda seed: nx.star_graph(60 + seed),
    "bipartite": lambda seed: nx.complete_bipartite_graph(5 + seed, 60),
    "components": lambda seed: nx.disjoint_union_all(
        [baskets(seed), nx.path_graph(5), nx.complete_graph(6), nx.cycle_graph(40)]
    ),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shape", SHAPES)
def test_every_community_is_connected(shape, seed):
    graph = SHAPES[shape](seed)
    result = gc.cluster(graph, seed=seed)
    assert_connected(graph, result)
    for count in 2, 4, 5, 11, 50:
        if count >= nx.number_connected_components(graph):
            cut = result.cut(count)
            assert cut.n_clusters == count
            assert_connected(graph, cut)


@pytest.mark.parametrize(
    ("graph", "count"),
    [(nx.path_graph(10), 2), (nx.path_graph(100), None), (nx.balanced_tree(3, 3), None)],
)
def test_paths_and_trees_have_no_tiny_communities(graph, count):
    result = gc.cluster(graph, count)
    assert_connected(graph, result)
    assert result.n_clusters > 1
    assert result.sizes.min() >= 3


def test_roads_fall_into_districts():
    assert gc.cluster(roads(0)).modularity > 0.6


@pytest.mark.parametrize(("count", "size"), [(50, 5), (1000, 10), (3000, 4)])
def test_a_ring_of_cliques_has_no_ceiling(count, size):
    result = gc.cluster(nx.ring_of_cliques(count, size))
    assert as_sets(result.communities) == as_sets(np.arange(count * size).reshape(count, -1))


@pytest.mark.parametrize(("count", "size", "strays"), [(200, 50, 0.1), (1000, 100, 0.3)])
def test_many_planted_groups(count, size, strays):
    result = assert_found(*blocks([size] * count, 16, strays), least=0.98)
    assert abs(result.n_clusters - count) <= count / 100


@pytest.mark.parametrize("seed", range(3))
def test_small_groups_beside_large_ones(seed):
    matrix, groups = blocks([3000, 1000] + [25] * 30, 16, 0.1, seed)
    labels = assert_found(matrix, groups).labels
    assert adjusted_rand_score(groups[4000:], labels[4000:]) > 0.98


def test_a_spanning_forest_is_no_evidence_of_groups_however_heavy():
    """Greedy moves find such groups in any large sparse graph, once hubs are discounted."""
    nodes, rng = np.arange(100_000), np.random.default_rng(0)
    in_path = nodes[nodes % 20 > 0]
    ends = np.hstack(([in_path, in_path - 1], rng.integers(len(nodes), size=(2, 400_000))))
    graph = Graph.from_edges(len(nodes), *ends, np.repeat([3.0, 1.0], [len(in_path), 400_000]))
    assert 0.5 < compression(graph, nodes // 20, cautious=True) < 1


@pytest.mark.parametrize("seed", range(8))
def test_large_faint_groups_do_not_fuse(seed):
    assert_found(*blocks([4000] * 5, 12, 0.45, seed), least=0.9)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("strays", [0.1, 0.3])
def test_no_appendage_takes_the_place_of_a_group(strays, seed):
    graph = planted(600, degree=14, stray=strays, seed=seed)
    for appendage in nx.path_graph(6), nx.complete_graph(5), nx.star_graph(7):
        graph = nx.disjoint_union(graph, appendage)
        graph.add_edge(len(graph) - 1, seed)
    graph = nx.disjoint_union_all([graph, nx.empty_graph(seed), nx.path_graph(2)])
    assert adjusted_rand_score(np.arange(600) % 4, gc.cluster(graph, 4).labels[:600]) > 0.95


def test_partition_keeps_communities_that_fit():
    parts = gc.partition(nx.ring_of_cliques(12, 6), max_size=6)
    assert as_sets(parts) == {frozenset(range(start, start + 6)) for start in range(0, 72, 6)}


def test_a_heap_of_small_components_changes_no_group():
    graph = nx.disjoint_union_all([planted(800)] + [nx.path_graph(2 + n % 6) for n in range(150)])
    for count in None, 4:
        labels = gc.cluster(graph, count).labels
        assert adjusted_rand_score(np.arange(800) % 4, labels[:800]) > 0.95


STRUCTURELESS = {
    "sparse": lambda seed: nx.gnm_random_graph(2000, 3000, seed),
    "dense": lambda seed: nx.gnp_random_graph(200, 0.3, seed),
    "regular": lambda seed: nx.random_regular_graph(6, 500, seed),
    "hubs": lambda seed: nx.barabasi_albert_graph(1000, 3, seed),
    "bipartite": lambda seed: nx.bipartite.gnmk_random_graph(200, 400, 3000, seed),
    "weighted": lambda seed: planted(500, n_groups=1, seed=seed, weighted=True),
    "complete": lambda seed: nx.Graph(np.random.default_rng(seed).uniform(1, 2, (80, 80))),
    "twice": lambda seed: nx.disjoint_union_all([nx.gnm_random_graph(300, 1500, seed)] * 2),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", STRUCTURELESS)
def test_a_component_without_structure_is_one_cluster(kind, seed):
    graph = STRUCTURELESS[kind](seed)
    assert as_sets(gc.cluster(graph).communities) == as_sets(nx.connected_components(graph))


@pytest.mark.parametrize(("inside", "between"), [(0.9, 0.6), (0.99, 0.93)])
def test_blocks_in_a_complete_graph(inside, between):
    groups, rng = np.arange(60) // 15, np.random.default_rng(0)
    weights = np.where(groups[:, None] == groups, inside, between)
    assert_found(np.triu(weights + rng.uniform(-0.03, 0.03, (60, 60))), groups, least=1)


def test_correlations_with_a_common_factor():
    groups, rng = np.arange(150) // 25, np.random.default_rng(0)
    series = rng.normal(size=300) + 0.7 * rng.normal(size=(6, 300))[groups]
    assert_found((1 + np.corrcoef(series + rng.normal(size=(150, 300)))) / 2, groups)


def test_a_bipartite_graph_has_communities_of_both_kinds_of_node():
    matrix, groups = blocks([60] * 8, 24, 0.15)
    nothing = sparse.coo_array(matrix.shape)
    assert_found(sparse.bmat([[None, matrix], [nothing, None]]), np.tile(groups, 2))


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(
    ("graph", "least"), [(nx.davis_southern_women_graph(), 0.3), (nx.les_miserables_graph(), 0.5)]
)
def test_small_classics_for_every_seed(graph, least, seed):
    assert gc.cluster(graph, seed=seed).modularity > least


@pytest.mark.parametrize(("n_coarse", "n_fine"), [(4, 20), (3, 12), (6, 120)])
def test_both_scales_of_nested_groups_are_offered(n_coarse, n_fine):
    fine, groups = blocks([40] * n_fine, 14, 0)
    coarse, _ = blocks([40 * n_fine // n_coarse] * n_coarse, 6, 0.15, seed=1)
    result = gc.cluster(fine + coarse, metric="adjacency")
    assert {result.n_clusters, *result.alternatives[:2]} >= {n_coarse, n_fine}
    assert adjusted_rand_score(groups, result.cut(n_fine).labels) > 0.95


def test_a_least_size_leaves_communities_connected():
    graph = roads(0)
    result = gc.cluster(graph, min_cluster_size=100)
    assert result.n_clusters > 1
    assert result.sizes.min() >= 100
    assert_connected(graph, result)


def citations(seed):
    """Six fields, in each of which papers cite the popular ones; and a few links across."""
    graph = nx.disjoint_union_all(
        nx.powerlaw_cluster_graph(400, 2, 0.5, seed + n) for n in range(6)
    )
    graph.add_edges_from(np.random.default_rng(seed).integers(2400, size=(300, 2)).tolist())
    return graph, np.arange(2400) // 400


@pytest.mark.parametrize("seed", range(3))
def test_a_sparse_graph_is_not_cut_finer_than_its_fields(seed):
    graph, fields = citations(seed)
    assert adjusted_rand_score(fields, gc.cluster(graph).labels) > 0.85


@pytest.mark.parametrize("merge", PUBLISHED)
def test_a_published_method_does_not_snowball(merge):
    graph, fields = citations(0)
    result = gc.cluster(graph, 6, merge=merge)
    assert result.sizes[0] < 1000
    assert adjusted_rand_score(fields, result.labels) > 0.6


def test_tiers_change_the_order_but_not_the_formula():
    untiered = gc.strategies.Chameleon2()
    untiered.tiers = (0,)
    result, plain = (gc.cluster(citations(0)[0], merge=each) for each in ("chameleon2", untiered))
    assert np.array_equal(result.subclusters, plain.subclusters)
    assert not np.array_equal(result.hierarchy.children, plain.hierarchy.children)
    graph, parts = result.graph, result.subclusters
    groups = [set(np.flatnonzero(parts == part).tolist()) for part in range(parts.max() + 1)]
    tiers = []
    for merge in result.hierarchy:
        sides = groups[merge.left], groups[merge.right]
        by_chance = np.prod([nx.volume(graph, side) for side in sides]) / (2 * graph.size())
        tiers.append(np.digitize(nx.cut_size(graph, *sides) / by_chance, (0.25, 0.5, 1, 2, 4, 8)))
        groups.append(sides[0] | sides[1])
        if fewest := min(graph.subgraph(side).number_of_edges() for side in sides):
            assert merge.score == pytest.approx(nx.cut_size(graph, *sides) / fewest)  # no weights
    assert tiers == sorted(tiers, reverse=True)
    assert len(set(tiers)) > 3


def test_the_callers_subclusters_merge_best_pair_first():
    graph = citations(0)[0]
    parts = gc.cluster(graph, merge="chameleon2").subclusters
    plain = gc.merge(graph, parts, 6, merge=gc.strategies.Chameleon2().score)
    assert_same_partition(gc.merge(graph, parts, 6, merge="chameleon2").labels, plain.labels)


@pytest.mark.parametrize("merge", ["rirc", "threshold"])
def test_bisecting_is_near_linear_around_hubs(merge, monkeypatch):
    bisect, work = Bisector.bisect, []

    def counted(self, nodes):
        work[-1] += len(nodes)
        return bisect(self, nodes)

    monkeypatch.setattr(Bisector, "bisect", counted)
    for n_nodes in 2000, 16_000:
        odds = np.arange(1, n_nodes + 1) ** -0.8
        ends = np.random.default_rng(0).choice(n_nodes, (2, 3 * n_nodes), p=odds / odds.sum())
        matrix = sparse.coo_array((np.ones(3 * n_nodes), tuple(ends)), (n_nodes, n_nodes))
        work.append(0)
        gc.cluster(matrix, 5, metric="adjacency", merge=merge)
    assert work[1] < 2 * 8 * work[0]


def test_an_extended_bisection_is_a_real_cut():
    graph = planted(1200, n_groups=1, degree=8, weighted=True)
    parts, seen = np.maximum(np.arange(1200) // 20, 53), []

    class Watched(gc.strategies.RIRC):
        def start(self, clusters):
            self.clusters = clusters

        def merged(self, left, right, new):
            if (clusters := self.clusters).sizes[new] > 1000:
                total = clusters.bisections(np.array([new]))[0][0]
                part = clusters.graph.subgraph(members := clusters.members(new))
                side = clusters._sides[members]
                seen.append((total, part.weights[side[part.tails] & ~side[part.indices]].sum()))

    gc.merge(graph, parts, merge=Watched())
    assert seen
    assert np.allclose(*np.transpose(seen))


@pytest.mark.parametrize("shape", [nx.path_graph, nx.cycle_graph])
@pytest.mark.parametrize("n_clusters", [2, 3, 4])
def test_a_line_is_cut_into_stretches_and_not_single_nodes(shape, n_clusters):
    for length in 10, 35, 50, 60:
        assert gc.cluster(shape(length), n_clusters).sizes.min() >= length / n_clusters / 4


@pytest.mark.parametrize("seed", range(4))
def test_split_does_not_shave_a_node_off_a_community(seed):
    graph = nx.planted_partition_graph(3, 40, 0.3, 0.02, seed=seed)
    assert gc.cluster(graph).split(0).sizes.min() > 4


@pytest.mark.parametrize("weight", [1e3, 1e5, 1e9])
def test_one_heavy_edge_hides_no_group(weight):
    graph = nx.planted_partition_graph(6, 50, 0.25, 0.01, seed=0)
    graph.add_edge(0, 1, weight=weight)
    assert_found(nx.to_scipy_sparse_array(graph), np.arange(300) // 50)


def test_a_weight_that_no_edge_has_is_pointed_out():
    with pytest.warns(UserWarning, match="no edge has the attribute 'wieght'"):
        gc.cluster(nx.karate_club_graph(), weight="wieght")


def modules_with_shared_hubs(n_modules, size, n_hubs, chance, seed):
    """Each node is linked to two earlier ones of its module, and to each hub by chance."""
    rng, n_nodes = np.random.default_rng(seed), n_modules * size
    graph = nx.empty_graph(n_nodes + n_hubs)
    for node in range(n_nodes):
        earlier = node - 1 - rng.permutation(node % size)[:2]
        hubs = n_nodes + np.flatnonzero(rng.random(n_hubs) < chance)
        graph.add_edges_from((node, other) for other in [*earlier.tolist(), *hubs.tolist()])
    return graph, np.arange(n_nodes) // size


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    "shape", [(6, 15, 5, 0.7), (4, 30, 3, 0.9), (12, 10, 8, 0.5), (20, 40, 4, 1)]
)
def test_shared_hubs_hide_no_module(shape, seed):
    graph, modules = modules_with_shared_hubs(*shape, seed)
    result = gc.cluster(graph)
    for labels in result.labels, result.cut(shape[0]).labels:
        assert adjusted_rand_score(modules, labels[: len(modules)]) > 0.95


@pytest.mark.parametrize("count", [None, 4])
def test_a_subclass_refines_with_and_without_a_count(count):
    seen = []

    class Watched(gc.strategies.CutAndValley):
        def refine_borders(self, sites, labels):
            seen.append(labels.max() + 1)
            return super().refine_borders(sites, labels)

    assert gc.cluster(planted(400), count, merge=Watched()).n_clusters == 4
    assert seen == [4]


def borders(result):
    model = result.model
    labels = np.empty_like(result.labels)
    labels[model.sites.of_row] = result.labels
    return NetworkMethod(model.learnt).borders(model.hierarchy, model.parts, labels)


def test_the_borders_of_communities_are_real():
    firsts, seconds, separations = borders(gc.cluster(nx.ring_of_cliques(5, 8)))
    assert len(set(zip(firsts, seconds, strict=True))) == 5
    assert (firsts < seconds).all()
    assert (separations > 0).all()


@pytest.mark.parametrize("count", [2, 4])
@pytest.mark.parametrize("graph", [nx.complete_graph(40), nx.gnm_random_graph(500, 5000, 0)])
def test_every_forced_cluster_has_a_border_that_is_not_real(graph, count):
    firsts, seconds, separations = borders(gc.cluster(graph, count))
    is_slice = separations <= 0
    assert {*firsts[is_slice], *seconds[is_slice]} == set(range(count))


def test_a_border_has_the_separation_of_its_merge():
    model = gc.cluster(planted(300, n_groups=2, weighted=True)).model
    hierarchy = model.hierarchy
    labels = label_leaves(hierarchy, np.array([len(hierarchy) - 1]))[model.parts]
    separations = NetworkMethod(model.learnt).borders(hierarchy, model.parts, labels)[2]
    assert separations == pytest.approx(hierarchy.separations[-1:])
