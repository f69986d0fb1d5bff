"""Modularity-guided node moves, and gathering a given graph's nodes into groups with them."""

import numpy as np

from graphcluster.graph.csr import Graph
from graphcluster.support import progress
from graphcluster.support.arrays import Floats, Ints, compact, sum_by
from graphcluster.support.runtime import kernel, unsigned

_GATHER_SWEEPS = 3
_MOST_STEPS = 2.5e6  # in a large graph, later sweeps only trade nodes within a community
_THIN_LINK = 0.3  # of the weight that a group holds beyond a spanning tree
_LEAST_PROGRESS = 0.97  # groups after a round, for each group before it


def gather(
    graph: Graph, groups: Ints, links: Graph, max_size: float = np.inf, target: int = 1
) -> tuple[Ints, Graph]:
    """Join `groups` of nodes by Louvain's rounds, until `target` are left or none will move.

    `links` is the graph of the groups, and is returned for the new ones. Modularity alone would
    join any two small groups that touch, so a group that is knit by many cycles ignores thin links.
    """
    unweighted = graph.with_weights(np.ones(len(graph.weights)))
    while links.n_nodes > target:
        sizes, volumes = sum_by(groups, np.ones(len(groups))), sum_by(groups, graph.degrees)
        in_cycles = (volumes - links.degrees) / 2
        if links is not graph:
            n_edges = sum_by(groups, unweighted.weight_inside(groups)) / 2
            in_cycles *= 1 - (sizes - 1) / np.maximum(n_edges, np.maximum(sizes - 1, 1))
        labels = np.arange(links.n_nodes)
        move_nodes(links, labels, _GATHER_SWEEPS, volumes, sizes, max_size, _THIN_LINK * in_cycles)
        labels = compact(labels)
        if labels.max() + 1 > _LEAST_PROGRESS * len(labels):
            break
        groups, links = labels[groups], links.contract(labels)
    return groups, links


def move_nodes(
    graph: Graph,
    labels: Ints,
    sweeps: int,
    degrees: Floats,
    sizes: Floats,
    max_size: float,
    least_links: Floats | None = None,
) -> None:
    """Move each node, in place, to the neighbouring group where it adds most to modularity.

    With `least_links`, a node's link to its new group must weigh that much.
    """
    sweeps = int(np.clip(_MOST_STEPS / max(1, len(graph.weights)), 2, sweeps))
    shares = degrees / (degrees.sum() or 1)
    volumes, group_sizes = np.bincount(labels, shares), np.bincount(labels, sizes)
    least_links = np.zeros(len(labels)) if least_links is None else least_links
    groups = labels.astype(np.uint32)  # looked up at random, so worth keeping in the cache
    for sweep in range(sweeps):
        moved = _sweep(
            graph.indptr, graph.indices, graph.weights, degrees, shares, sizes,
            groups, volumes, group_sizes, float(max_size), least_links,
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
    least_links: Floats,
) -> int:
    links = np.zeros(len(volumes), np.float64)
    touched = np.empty(len(volumes) + 1, np.uint32)
    moved = 0
    for node in range(len(labels)):
        old, n_touched = labels[node], unsigned(0)
        for edge in range(unsigned(indptr[node]), unsigned(indptr[node + 1])):
            group = labels[unsigned(indices[edge])]
            touched[n_touched] = group  # a branch here would often be mispredicted
            n_touched += unsigned(links[group] == 0)
            links[group] += weights[edge]
        volumes[old] -= shares[node]
        group_sizes[old] -= sizes[node]
        margin = 1e-9 * degrees[node]  # rounding must not decide a tie
        best, best_gain = old, links[old] - degrees[node] * volumes[old] + margin
        for group in touched[:n_touched]:
            link, links[group] = links[group], 0
            gain = link - degrees[node] * volumes[group]
            if (
                gain > best_gain
                and link + margin >= least_links[node]
                and group_sizes[group] + sizes[node] <= max_size
            ):
                best, best_gain = group, gain + margin
        volumes[best] += shares[node]
        group_sizes[best] += sizes[node]
        labels[node] = best
        moved += best != old
    return moved
