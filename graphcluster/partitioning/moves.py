"""Modularity-guided node moves, and condensing a given graph with them."""

import numpy as np

from graphcluster.graph.csr import Graph
from graphcluster.support import progress
from graphcluster.support.arrays import Floats, Ints, compact, sum_by
from graphcluster.support.runtime import kernel, unsigned

_CONDENSE_SWEEPS = 3
_MOST_STEPS = 2.5e6  # in a large graph, later sweeps only trade nodes within a community


def tight_groups(graph: Graph, target: int) -> Ints:
    """Group the nodes, level by level, into about `target` small and tightly knit groups."""
    groups, degrees = np.arange(graph.n_nodes), graph.degrees
    sizes: Floats = np.ones(graph.n_nodes)
    max_size = 2 * graph.n_nodes / target
    while len(sizes) > target:
        labels = np.arange(len(sizes))
        move_nodes(graph, labels, _CONDENSE_SWEEPS, degrees, sizes, max_size)
        labels = compact(labels)
        if labels.max() > 0.9 * len(labels):
            break
        groups, graph = labels[groups], graph.contract(labels)
        sizes, degrees = sum_by(labels, sizes), sum_by(labels, degrees)
    return groups


def move_nodes(
    graph: Graph,
    labels: Ints,
    sweeps: int,
    degrees: Floats,
    sizes: Floats,
    max_size: float,
) -> None:
    """Move each node, in place, to the neighbouring group where it adds most to modularity."""
    sweeps = int(np.clip(_MOST_STEPS / max(1, len(graph.weights)), 2, sweeps))
    shares = degrees / (degrees.sum() or 1)
    volumes, group_sizes = np.bincount(labels, shares), np.bincount(labels, sizes)
    groups = labels.astype(np.uint32)  # looked up at random, so worth keeping in the cache
    for sweep in range(sweeps):
        moved = _sweep(
            graph.indptr, graph.indices, graph.weights, degrees, shares, sizes,
            groups, volumes, group_sizes, float(max_size),
        )  # fmt: skip
        progress.report((sweep + 1) / sweeps)
        if moved <= len(labels) // 1000:
            break
    labels[:] = groups


@kernel
def _sweep(
    indptr: Ints,
    indices: Ints,
    weights: Floats,
    degrees: Floats,
    shares: Floats,
    sizes: Floats,
    labels: np.ndarray,
    volumes: Floats,
    group_sizes: Floats,
    max_size: float,
) -> int:
    links = np.zeros(len(volumes), np.float64)
    touched = np.empty(len(volumes) + 1, np.uint32)
    moved = 0
    for node in range(len(labels)):
        old, n_touched = labels[node], unsigned(0)
        for edge in range(unsigned(indptr[node]), unsigned(indptr[node + 1])):
            group = labels[unsigned(indices[edge])]
            touched[n_touched] = group  # with no branch, which could not be predicted
            n_touched += unsigned(links[group] == 0)
            links[group] += weights[edge]
        volumes[old] -= shares[node]
        group_sizes[old] -= sizes[node]
        margin = 1e-9 * degrees[node]  # rounding must not decide a tie
        best, best_gain = old, links[old] - degrees[node] * volumes[old] + margin
        for group in touched[:n_touched]:
            gain = links[group] - degrees[node] * volumes[group]
            links[group] = 0
            if gain > best_gain and group_sizes[group] + sizes[node] <= max_size:
                best, best_gain = group, gain + margin
        volumes[best] += shares[node]
        group_sizes[best] += sizes[node]
        labels[node] = best
        moved += best != old
    return moved
