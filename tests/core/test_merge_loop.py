"""The merge loop and its running totals, against a loop that recomputes everything."""

import copy
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from samples import TWIN_CLIQUES, as_sets, assert_well_formed, mixture, planted, twins

import graphcluster as gc
from graphcluster.chameleon.merging.clusters import (
    BORDER,
    LINK_WIDTH,
    SADDLE,
    SPACING_SUM,
    Clusters,
)
from graphcluster.chameleon.partitioning.metis import Bisector
from graphcluster.strategies import RIRC, Chameleon2, CutAndValley, Strategy, Threshold

INPUTS = {
    "points": lambda: mixture(260, spread=1.6)[0],
    "repeated points": lambda: mixture(200, spread=1.6)[0][np.arange(260) % 200],
    "graph": lambda: planted(160, weighted=True),
    "pieces": lambda: nx.disjoint_union_all(
        [planted(60, seed=seed, weighted=True) for seed in (1, 2)] + [nx.empty_graph(2)]
    ),
}


class NaiveClusters:
    """Offers what `Pairs` reads, worked out afresh from a dense matrix after every merge."""

    def __init__(self, model, strategy):
        self.sites, self.graph = model.learnt, strategy.weigh(model.learnt)
        self.weights = np.zeros((self.graph.n_nodes,) * 2)
        self.weights[self.graph.tails, self.graph.indices] = self.graph.weights
        self.total_volume = self.weights.sum()
        self.groups = [np.flatnonzero(model.parts == p) for p in range(model.hierarchy.n_leaves)]
        self.live = list(range(len(self.groups)))
        # The density figures start from those of the sub-clusters.
        leaves = Clusters(self.sites, self.graph, model.parts, 0)
        self.widths = leaves.widths[: len(self.groups)]
        self.peak_spacings = leaves.peak_spacings[: len(self.groups)]
        self.parts, self.leaf_spacing_sums = model.parts, np.zeros((len(self.groups),) * 2)
        ends = leaves.leaf_graph.tails, leaves.leaf_graph.indices
        self.leaf_spacing_sums[ends] = leaves.leaf_links[:, SPACING_SUM]
        self.leaf_saddles = np.full(self.leaf_spacing_sums.shape, np.inf)
        self.leaf_saddles[ends] = leaves.leaf_links[:, SADDLE]
        self.bisector = Bisector(self.graph, np.ones(self.graph.n_nodes, np.int64), 0)
        self.cuts = {}
        self.recompute()

    def recompute(self):
        member = np.array([np.isin(np.arange(self.graph.n_nodes), g) for g in self.groups]) * 1.0
        holds = (member @ np.eye(self.parts.max() + 1)[self.parts] > 0) * 1.0
        sums = [member @ values @ member.T for values in (self.weights, self.weights > 0)]
        self.sums = np.array([*sums, holds @ self.leaf_spacing_sums @ holds.T])
        self.sizes, self.volumes = member @ self.sites.masses, member @ self.weights.sum(axis=1)
        self.means = member * self.sites.masses @ self.sites.coordinates / self.sizes[:, None]
        self.inner_weights, self.inner_edges = (self.sums[i].diagonal() / 2 for i in (0, 1))

    def bisections(self, ids):
        for cluster in set(ids.ravel().tolist()) - set(self.cuts):
            nodes, self.cuts[cluster] = self.groups[cluster], (0.0, 0.0)
            if len(nodes) > 1:
                side = self.bisector.bisect(nodes)[1]
                cut = self.weights[np.ix_(nodes[side], nodes[~side])]
                self.cuts[cluster] = cut.sum(), cut.sum() / max(1, np.count_nonzero(cut))
        return tuple(np.vectorize(lambda c, i=i: self.cuts[c][i])(ids) for i in (0, 1))

    def pairs(self, couples):
        ids = np.array(couples).T
        links = np.zeros((len(couples), LINK_WIDTH))
        links[:, : SPACING_SUM + 1] = np.column_stack([*ids, *self.sums[:, ids[0], ids[1]]])
        leaves = [np.unique(self.parts[group]) for group in self.groups]
        links[:, SADDLE] = [self.leaf_saddles[leaves[a]][:, leaves[b]].min() for a, b in couples]
        links[:, BORDER] = links[:, SPACING_SUM] / np.maximum(links[:, 2], 1e-300)
        return gc.strategies.Pairs(self, ids, links)

    def merge(self, left, right):
        self.live = [c for c in self.live if c not in (left, right)] + [len(self.groups)]
        self.groups.append(np.union1d(self.groups[left], self.groups[right]))
        closed = self.sums[0, left, right]
        self.widths = np.append(self.widths, max(*self.widths[[left, right]], closed))
        self.peak_spacings = np.append(self.peak_spacings, self.peak_spacings[[left, right]].min())
        self.recompute()


def naive_merges(model, strategy):
    """(pair, score) for each merge that the strategy allows before any relaxing."""
    clusters, merges = NaiveClusters(model, strategy), []
    component = clusters.graph.components()

    def reaches(a, b):
        joined = component[clusters.groups[a][0]] == component[clusters.groups[b][0]]
        return {"adjacent": clusters.sums[1, a, b], "component": joined, "all": True}[
            strategy.reach
        ]

    def ranked(keep=lambda a, b: True):
        couples = [
            (b, a) for a, b in combinations(clusters.live, 2) if reaches(a, b) and keep(a, b)
        ]
        with np.errstate(all="ignore"):
            scores = strategy.score(clusters.pairs(couples)) if couples else []
        return sorted((-s, *c) for s, c in zip(scores, couples, strict=True) if s > -np.inf)

    def merge(loss, left, right):
        merges.append(({left, right}, -loss))
        clusters.merge(left, right)

    if strategy.schedule == "best":
        while options := ranked():
            merge(*options[0])
    elif strategy.schedule == "passes":
        while options := ranked():
            picks = {next((o for o in options if c in o[1:]), None) for c in clusters.live}
            for pick in sorted(picks - {None}):
                if set(pick[1:]) <= set(clusters.live):
                    merge(*pick)
    else:
        retired = set()
        while pending := set(clusters.live) - retired:
            grower = min(pending, key=lambda c: clusters.groups[c][0])
            if options := ranked(lambda *ends, g=grower: g in ends and not retired & set(ends)):
                merge(*options[0])
            else:
                retired.add(grower)
    return merges


class OneByOne(CutAndValley):
    schedule = "best"


class Gain(Strategy):
    """Greedy modularity, on any schedule."""

    def __init__(self, schedule, reach):
        self.schedule, self.reach = schedule, reach

    def __repr__(self):
        return f"Gain({self.schedule}, {self.reach})"

    def score(self, pairs):
        return np.where(pairs.modularity_gain > -0.002, pairs.modularity_gain, -np.inf)


@pytest.mark.parametrize("name", INPUTS)
@pytest.mark.parametrize(
    "strategy",
    [OneByOne(), RIRC(), RIRC(0.5), Threshold(), Threshold(0.1, 0.2), Chameleon2()]
    + [
        Gain(schedule, reach)
        for schedule in ("best", "passes", "grow")
        for reach in ("adjacent", "component", "all")
    ],
    ids=repr,
)
def test_the_loop_merges_as_the_naive_one_does(strategy, name):
    result = gc.cluster(INPUTS[name](), merge=strategy)
    expected = naive_merges(result.model, copy.copy(strategy))
    made = list(result.hierarchy)[: len(expected)]
    assert expected or isinstance(strategy, Threshold)
    assert [{merge.left, merge.right} for merge in made] == [pair for pair, _ in expected]
    assert [merge.score for merge in made] == pytest.approx([score for _, score in expected])


@pytest.mark.parametrize("name", INPUTS)
def test_a_round_merges_only_pairs_that_are_each_others_best(name):
    strategy = Gain("rounds", "adjacent")
    result = gc.cluster(INPUTS[name](), merge=strategy, partition="singletons")
    clusters, best = NaiveClusters(result.model, strategy), {}
    for merge in list(result.hierarchy)[:25]:
        ends = merge.left, merge.right
        if not all(best.get(end) == pytest.approx(merge.score) for end in ends):  # a new round
            couples = [c for c in combinations(clusters.live, 2) if clusters.sums[1, *c]]
            scores = strategy.score(clusters.pairs(couples))
            best = {
                c: scores[(np.array(couples) == c).any(axis=1)].max() for c in np.unique(couples)
            }
        assert [best[end] for end in ends] == pytest.approx([merge.score] * 2)
        clusters.merge(*ends)


@pytest.mark.parametrize("reach", ["adjacent", "all"])
def test_many_tied_partners(reach):
    class Smallest(Strategy):
        def score(self, pairs):
            return -pairs.sizes.sum(axis=0)

    strategy = Smallest()
    strategy.reach = reach
    result = gc.cluster(
        nx.gnp_random_graph(50, 0.6, seed=0), merge=strategy, partition="singletons"
    )
    clusters = NaiveClusters(result.model, strategy)
    for merge in result.hierarchy:
        couples = [
            c for c in combinations(clusters.live, 2) if reach == "all" or clusters.sums[1][c]
        ]
        assert tuple(sorted(merge[:2])) in couples
        assert merge.score == strategy.score(clusters.pairs(couples)).max()
        clusters.merge(merge.left, merge.right)


@pytest.mark.parametrize("name", INPUTS)
def test_each_merge_reports_the_papers_figures(name):
    result = gc.cluster(INPUTS[name](), merge=RIRC(alpha=1.5))
    clusters = NaiveClusters(result.model, RIRC())
    for merge in result.hierarchy:
        ids = np.array([merge.left, merge.right])
        cut, edges, _ = clusters.sums[:, merge.left, merge.right]
        (cuts, means), sizes = clusters.bisections(ids), clusters.sizes[ids]
        if cut and cuts.sum():
            ri, rc = 2 * cut / cuts.sum(), cut / edges * sizes.sum() / (sizes @ means)
            assert (merge.details["RI"], merge.details["RC"]) == pytest.approx((ri, rc))
            assert merge.score == pytest.approx(ri * rc**1.5)
        clusters.merge(*ids)
        shares = clusters.volumes[clusters.live] / clusters.total_volume
        inside = 2 * clusters.inner_weights[clusters.live].sum() / clusters.total_volume
        assert merge.details["Q"] == pytest.approx(inside - shares @ shares, abs=1e-12)
        assert merge.size == sizes.sum()


def test_the_chameleon2_formula():
    graph = nx.Graph()
    graph.add_weighted_edges_from(
        [(0, 1, 2), (1, 2, 4), (0, 2, 3), (3, 4, 6), (2, 3, 1), (1, 4, 2)]
    )
    result = gc.merge(graph, [{0, 1, 2}, {3, 4}], merge=Chameleon2(alpha=2, beta=3))
    assert result.hierarchy[0].score == pytest.approx(2 / 1 * (3 / 6) ** 3 * (1.5 * 4 / 15) ** 2)


def test_chameleon2_first_merges_a_cluster_without_inner_edges():
    graph = twins()
    graph.add_edge(0, "leaf", weight=1e-6)
    parts = [{0, 1, 2}, {3, 4, 5}, set(range(6, 12)), {"leaf"}]
    assert gc.merge(graph, parts, merge="chameleon2").hierarchy[0].size == 4


def test_chameleon2_splits_parts_into_components():
    parts = [{0, 1, 10, 11}, {2, 3, 4, 5}, {6, 7, 8, 9}]
    result = gc.merge(twins(), parts, 2, merge="chameleon2")
    assert as_sets(result.communities) == as_sets(TWIN_CLIQUES)


def test_thresholds_stop_without_a_count_and_relax_with_one():
    points, strategy = mixture(300)[0], Threshold(ri=1e6, rc=1e6)
    result = gc.cluster(points, merge=strategy)
    assert result.n_clusters == result.hierarchy.n_leaves
    assert_well_formed(gc.cluster(points, 5, merge=strategy), 300, 5)
    assert strategy == Threshold(ri=1e6, rc=1e6)


@pytest.mark.parametrize("name", ["graph", "pieces"])
def test_structural_equivalence_on_single_nodes(name):
    graph = INPUTS[name]()
    result = gc.cluster(graph, merge="structural", partition="singletons")
    weights = nx.to_numpy_array(graph)[np.ix_(*[np.argsort(result.subclusters)] * 2)]
    squares = ((weights[:, None] - weights) ** 2).sum(axis=2) - 2 * weights**2
    groups, ratios = [[leaf] for leaf in range(len(graph))], []
    for merge in result.hierarchy:
        mean = np.sqrt(squares[np.ix_(groups[merge.left], groups[merge.right])]).mean()
        groups.append(groups[merge.left] + groups[merge.right])
        ratios += [-merge.score / mean] if np.isfinite(merge.score) else []
    assert len(ratios) == len(graph) - nx.number_connected_components(graph)
    assert ratios == pytest.approx([ratios[0]] * len(ratios), rel=1e-4)
    assert result.modularity == pytest.approx(result.hierarchy.details["Q"].max())


def test_a_function_and_a_class_are_on_the_footing_of_the_built_in_strategies():
    class Scorer:
        def score(self, pairs):
            return (pairs.ri * pairs.rc**2).tolist()

    points = mixture(400, spread=1.5)[0]
    parts = gc.cluster(points, merge="rirc").subclusters
    expected = gc.cluster(points, merge="rirc", partition=parts).hierarchy
    for merge in Scorer(), Scorer().score:
        tree = gc.cluster(points, merge=merge, partition=parts).hierarchy
        assert np.array_equal(tree.children, expected.children)
        assert np.array_equal(tree.details["RI"], expected.details["RI"])


def test_forbidding_every_merge_still_allows_any_count():
    result = gc.cluster(mixture(200)[0], merge=lambda pairs: np.full(len(pairs), -np.inf))
    assert result.n_clusters == result.hierarchy.n_leaves
    assert_well_formed(result.cut(2), 200, 2)


def test_a_strategy_cannot_corrupt_the_totals():
    def in_place(pairs):
        cut = pairs.cut_weight
        cut /= pairs.sizes.prod(axis=0)
        return cut

    graph = planted(160, weighted=True)
    expected = gc.cluster(graph, merge=lambda pairs: pairs.cut_weight / pairs.sizes.prod(axis=0))
    assert np.array_equal(
        gc.cluster(graph, merge=in_place).hierarchy.scores, expected.hierarchy.scores
    )


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda pairs: 1.0, "one score for each"),
        (lambda pairs: None, "one score for each"),
        (lambda pairs: pairs.sizes, "one score for each"),
        (lambda pairs: pairs.cut_weight * np.nan, "NaN"),
        (Gain("fastest", "all"), "schedule='fastest'.*'best'"),
        (Gain("best", "near"), "reach='near'.*'adjacent'"),
    ],
)
def test_a_faulty_strategy_is_explained(function, message):
    with pytest.raises(ValueError, match=message):
        gc.cluster(mixture(100)[0], merge=function)


def test_a_large_bisected_cluster_can_take_in_one_that_it_does_not_touch():
    class AnyPair(Strategy):
        reach = "all"

        def score(self, pairs):
            return pairs.ri

    graph = nx.disjoint_union_all([nx.complete_graph(60), nx.path_graph(2), nx.path_graph(2)])
    parts = [set(range(60)), {60, 61}, {62, 63}]
    result = gc.cluster(graph, 3, merge=AnyPair(), partition=parts)
    assert result.communities == parts
    assert result.hierarchy.details["RI"].tolist() == [0, 0]
