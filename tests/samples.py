"""Inputs and checks that several test files share."""

from pathlib import Path

import networkx as nx
import numpy as np

ROOT = Path(__file__).parent.parent
GRAPH_STRATEGIES = ["auto", "rirc", "threshold", "chameleon2", "structural"]
STRATEGIES = [*GRAPH_STRATEGIES, "nearest-pairs"]
BLOB_LABELS = np.repeat([0, 1, 2], 40)
TWIN_CLIQUES = [set(range(6)), set(range(6, 12))]


def blobs():
    points = np.random.default_rng(0).normal(0, 0.3, (120, 2))
    points[40:80, 0] += 10
    points[80:, 1] += 10
    return points


def twins():
    """Two 6-cliques joined by the edge 5-6."""
    return nx.barbell_graph(6, 0)


def nineteen():
    return np.loadtxt(ROOT / "datasets" / "nineteen.txt")[:, 1:]


def mixture(n_rows, n_columns=2, n_groups=5, spread=1.0, seed=0):
    """Gaussian groups whose centres are about 6 apart, and each row's group."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(n_groups, size=n_rows)
    centers = rng.normal(0, 0.3, (n_groups, n_columns))
    centers[:, 0] += 6 * np.arange(n_groups)
    return centers[truth] + rng.normal(0, spread, (n_rows, n_columns)), truth


def planted(n_nodes, n_groups=4, degree=10, stray=0.15, seed=0, weighted=False):
    """A graph in which node i belongs to group i % n_groups."""
    rng = np.random.default_rng(seed)
    tails, heads = rng.integers(n_nodes, size=(2, n_nodes * degree // 2))
    stays = rng.random(len(tails)) > stray
    heads = np.where(stays, heads - heads % n_groups + tails % n_groups, heads) % n_nodes
    weights = rng.uniform(0.5, 2, len(tails)) if weighted else np.ones(len(tails))
    graph = nx.empty_graph(n_nodes)
    edges = zip(tails.tolist(), heads.tolist(), weights.tolist(), strict=True)
    graph.add_weighted_edges_from(edge for edge in edges if edge[0] != edge[1])
    return graph


def shuffled(graph, seed):
    """The same graph, with its nodes and edges inserted in another order."""
    rng = np.random.default_rng(seed)
    nodes, edges = list(graph.nodes(data=True)), list(graph.edges(data=True))
    copy = type(graph)(**graph.graph)
    copy.add_nodes_from(nodes[i] for i in rng.permutation(len(nodes)))
    copy.add_edges_from(edges[i] for i in rng.permutation(len(edges)))
    return copy


def as_sets(groups):
    return {frozenset(group) for group in groups}


def assert_same_partition(labels, expected):
    __tracebackhide__ = True
    pairs = set(zip(np.asarray(labels).tolist(), np.asarray(expected).tolist(), strict=True))
    counts = len({a for a, _ in pairs}), len({b for _, b in pairs})
    assert counts == (len(pairs), len(pairs)), f"{counts} clusters overlap in {len(pairs)} ways"


def assert_nested(fine, coarse):
    """No cluster of `fine` spans two of `coarse`."""
    __tracebackhide__ = True
    assert len(set(zip(fine, coarse, strict=True))) == len(set(fine))


def assert_well_formed(result, n_rows, n_clusters=None):
    """What holds for every result."""
    from scipy.cluster.hierarchy import is_valid_linkage

    labels, tree = result.labels, result.hierarchy
    assert labels.shape == result.subclusters.shape == (n_rows,)
    assert labels.dtype.kind == "i"
    sizes = np.bincount(labels[labels >= 0])
    assert len(sizes) == result.n_clusters == (n_clusters or len(sizes))
    assert sizes.min() > 0
    assert (np.diff(sizes) <= 0).all()
    assert set(result.subclusters.tolist()) == set(range(tree.n_leaves))
    assert not len(tree) or is_valid_linkage(tree.linkage())
    assert not np.isnan(tree.scores).any()
    assert ((result.strengths >= 0) & (result.strengths <= 1)).all()
