"""Graphs with a plain answer: planted groups should be found, and random graphs left whole."""

import argparse
from collections.abc import Iterator
from functools import partial
from itertools import count, islice
from statistics import fmean

import networkx as nx
import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array, triu
from scipy.sparse.csgraph import connected_components

from benchmarks.generated_graphs import from_edges, planted, shuffled
from benchmarks.markdown import Row, print_table
from benchmarks.methods import GRAPH_METHODS, OURS, Method
from benchmarks.scoring import ari, cluster_count

SOLVED = 0.95
_PLAIN = 0.97  # what a vote of each node's neighbours must score, given their true groups
_MOST_NODES = 40_000


def plain_graphs(seed: int) -> Iterator[tuple[str, csr_array, np.ndarray]]:
    """2 to 600 groups of 15 to 4,000 nodes; some with hubs, random weights or unequal sizes."""
    for number in count():
        rng = np.random.default_rng([seed, number])
        n_groups = round(_log_uniform(rng, 2, 600))
        size = _log_uniform(rng, 15, min(4000, _MOST_NODES / n_groups))
        has_hubs, has_weights, is_unequal = (rng.random(3) < 0.4).tolist()
        factors = 5 ** (is_unequal * rng.uniform(-1, 1, n_groups))
        sizes = np.clip(size * factors / factors.mean(), 15, 4000).astype(int)
        degree, stray = rng.uniform(8, 24), rng.uniform(0.03, 0.4)
        recipe = partial(planted, sizes=sizes.tolist(), degree=degree, mixing=stray, hubs=has_hubs)
        graph, groups = shuffled(rng, recipe)
        graph = _with_random_weights(rng, graph) if has_weights else graph
        votes = graph @ csr_array((np.ones(len(groups)), (np.arange(len(groups)), groups)))
        if ari(groups, votes.argmax(axis=1)) >= _PLAIN:
            traits = ", hubs" * has_hubs + ", weights" * has_weights
            shape = f"{n_groups} groups of {sizes.min()} to {sizes.max()}"
            yield f"{shape}, degree {degree:.0f}, {stray:.0%} stray{traits}", graph, groups


def structureless_graphs(seed: int) -> Iterator[tuple[str, csr_array]]:
    """The largest component of random graphs of 50 to 10,000 nodes and degree 3 to 40."""
    kinds = "uniform", "hubs", "regular", "preferential", "bipartite", "weighted", "complete"
    for number in count():
        rng, kind = np.random.default_rng([seed, number]), kinds[number % len(kinds)]
        n_nodes = 2 * round(_log_uniform(rng, 25, 200 if kind == "complete" else 5000))
        degree = round(_log_uniform(rng, 3, min(40, n_nodes / 4)))
        graph = _random_graph(rng, kind, n_nodes, degree)
        components = connected_components(graph)[1]
        nodes = np.flatnonzero(components == np.bincount(components).argmax())
        yield (
            f"{kind}, {len(nodes)} nodes, degree {graph.nnz / n_nodes:.0f}",
            graph[nodes][:, nodes],
        )


def _random_graph(rng: Generator, kind: str, n_nodes: int, degree: int) -> csr_array:
    if kind in ("regular", "preferential"):
        seed = int(rng.integers(2**31))
        network = (
            nx.random_regular_graph(degree, n_nodes, seed)
            if kind == "regular"
            else nx.barabasi_albert_graph(n_nodes, (degree + 1) // 2, seed)
        )
        return from_edges(n_nodes, *np.transpose(list(network.edges)))
    if kind == "bipartite":
        u, v = rng.integers(n_nodes // 2, size=(2, n_nodes * degree // 2))
        return from_edges(n_nodes, u, v + n_nodes // 2)
    if kind == "complete":
        return _with_random_weights(rng, from_edges(n_nodes, *np.triu_indices(n_nodes, 1)))
    graph = planted(rng, [n_nodes], degree, 0, hubs=kind == "hubs")[0]
    return _with_random_weights(rng, graph) if kind == "weighted" else graph


def _with_random_weights(rng: Generator, graph: csr_array) -> csr_array:
    u, v = triu(graph).nonzero()
    return from_edges(graph.shape[0], u, v, rng.lognormal(0, rng.uniform(0.2, 1), len(u)))


def _log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def _row(name: str, method: Method, seed: int, n_graphs: int) -> Row:
    solved, whole = [], []
    for title, graph, groups in islice(plain_graphs(seed), n_graphs):
        counts = [None, cluster_count(groups)] if method.with_k else [None]
        scores = [ari(groups, method.fit(graph, k)) for k in counts]
        solved.append(min(scores) >= SOLVED)
        if name == OURS and not solved[-1]:
            print(f"{title}: ARI {scores[0]:.2f} with no k, and {scores[1]:.2f} with k")
    for title, graph in islice(structureless_graphs(seed), n_graphs):
        n_clusters = len(np.unique(method.fit(graph, None)))
        whole.append(n_clusters == 1)
        if name == OURS and not whole[-1]:
            print(f"{title}: {n_clusters} clusters")
    return {"method": name, "planted, solved": fmean(solved), "random, one cluster": fmean(whole)}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.graph_sweep", description=__doc__)
    add = parser.add_argument
    add("--methods", default=OURS, help="comma-separated strategies or peers (%(default)s)")
    add("--count", type=int, default=200, help="graphs of each of the two kinds (%(default)s)")
    add("--seed", type=int, default=0, help="draws the graphs (%(default)s)")
    options = parser.parse_args()
    names = options.methods.split(",")
    if unknown := [n for n in names if n not in GRAPH_METHODS or not GRAPH_METHODS[n].without_k]:
        parser.error(f"{unknown[0]} is not a method that chooses the number of clusters")
    rows = [_row(name, GRAPH_METHODS[name], options.seed, options.count) for name in names]
    print_table(f"Share of {options.count} graphs", rows)


if __name__ == "__main__":
    main()
