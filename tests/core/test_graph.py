"""The CSR graph against dense matrices, in one thread and in several."""

import numpy as np
import pytest

from graphcluster.chameleon.hierarchy.tree import joining_merges
from graphcluster.chameleon.partitioning import metis, moves
from graphcluster.graph.csr import Graph
from graphcluster.support import runtime


@pytest.fixture(params=[1, 2, 5], autouse=True)
def threads(request, monkeypatch):
    monkeypatch.setattr(runtime, "_STEPS_PER_THREAD", 1)
    with runtime.using_threads(request.param):
        yield


def dense(graph):
    matrix = np.zeros((graph.n_nodes, graph.n_nodes))
    matrix[graph.tails, graph.indices] = graph.weights
    return matrix


def random_edges(seed):
    """With repeats, self-loops and isolated nodes among 40."""
    rng = np.random.default_rng(seed)
    return *rng.integers(2, 38, (2, 300)), rng.uniform(1, 2, 300)


@pytest.mark.parametrize("add", [True, False])
def test_repeats_add_up_or_the_smallest_counts(add):
    tails, heads, weights = random_edges(0)
    expected = np.full((40, 40), 0.0 if add else np.inf)
    for ends in (tails, heads), (heads, tails):
        (np.add if add else np.minimum).at(expected, ends, weights)
    expected[np.isinf(expected) | np.eye(40, dtype=bool)] = 0
    graph = Graph.from_edges(40, tails, heads, weights, add)
    assert np.allclose(dense(graph), expected)
    assert np.array_equal(graph.indices, expected.nonzero()[1])


def test_renumbering_sorts_the_rows():
    graph, numbers = (
        Graph.from_edges(40, *random_edges(1)),
        np.random.default_rng(0).permutation(40),
    )
    renumbered = graph.renumbered(numbers)
    assert np.array_equal(dense(renumbered)[np.ix_(numbers, numbers)], dense(graph))
    assert np.array_equal(renumbered.indices, dense(renumbered).nonzero()[1])


def test_sums_by_groups():
    graph, labels = Graph.from_edges(40, *random_edges(2)), np.arange(40) % 7
    between, counts, inside = graph.sum_by_groups(labels)
    member, found = np.eye(7)[labels], (between, between.with_weights(counts))
    for matrix, links, inner in zip((dense(graph), dense(graph) > 0), found, inside, strict=True):
        assert np.allclose(dense(links) + 2 * np.diag(inner), member.T @ matrix @ member)


def test_triangles():
    graph = Graph.from_edges(40, *random_edges(3))
    linked = (dense(graph) > 0) * 1
    assert np.array_equal(graph.triangle_counts(), (linked @ linked)[graph.tails, graph.indices])


def test_the_merge_that_joins_two_leaves():
    rng, groups, children = np.random.default_rng(0), {leaf: [leaf] for leaf in range(23)}, []
    expected = np.zeros((23, 23), int)
    for merge in range(22):
        children.append(rng.choice(list(groups), 2, replace=False))
        left, right = map(groups.pop, children[-1])
        expected[np.ix_(left, right)] = expected[np.ix_(right, left)] = merge
        groups[23 + merge] = left + right
    firsts, seconds = np.nonzero(1 - np.eye(23))
    found = joining_merges(np.array(children), firsts, seconds)
    assert np.array_equal(found, expected[firsts, seconds])


def test_edges_of_weight_0_move_no_node(monkeypatch):
    # Run as Python, in which a write past the end of an array is an error.
    monkeypatch.setattr(moves, "_sweep", moves._sweep.py_func)
    graph = Graph.from_edges(40, *random_edges(4))
    graph, labels = graph.with_weights(0 * graph.weights), np.arange(40) % 2
    assert np.array_equal(moves.move_nodes(graph, labels, graph.degrees, np.ones(40)), labels)


@pytest.mark.filterwarnings("error")
def test_edges_of_weight_0_can_be_bisected():
    graph = Graph.from_edges(40, *random_edges(4))
    bisector = metis.Bisector(graph.with_weights(0 * graph.weights), np.ones(40, np.int64), 0)
    assert 10 <= bisector.bisect(np.arange(40))[1].sum() <= 30
