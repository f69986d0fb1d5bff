"""Louvain's method: moving nodes between groups to raise modularity."""

import numpy as np

from graphcluster.graph.csr import Graph
from graphcluster.support import progress
from graphcluster.support.arrays import Floats, Ints, Mask, compact, sum_by
from graphcluster.support.runtime import kernel, unsigned

_SWEEPS = 10
_THIN_LINK = 0.5  # of the weight that a closed group holds beyond a spanning tree


def louvain(graph: Graph) -> Ints:
    """Communities, from moving nodes, then the groups that they form, and so on.

    Modularity alone would join any two small groups that touch, so a group ignores thin links,
    the more so the more cycles it has and the more of its weight is inside.
    """
    groups, links, ones = np.arange(graph.n_nodes), graph, np.ones(graph.n_nodes)
    mean_weights = graph.degrees / np.maximum(np.diff(graph.indptr), 1)
    while True:
        sizes, volumes = sum_by(groups, ones), sum_by(groups, graph.degrees)
        inner = volumes - links.degrees
        in_cycles = inner / 2 - sum_by(groups, mean_weights) * (1 - 1 / sizes)
        least_links = _THIN_LINK * in_cycles * inner / np.maximum(volumes, 1e-300)
        # Unchecked, a group in a large graph can snowball through two communities in one round.
        max_size = 2 * (sizes**2).sum() / np.cbrt(graph.n_nodes) ** 2
        labels = move_nodes(links, np.arange(len(sizes)), volumes, sizes, max_size, least_links)
        if labels.max() + 1 == len(labels):
            return move_nodes(graph, groups, graph.degrees, ones, np.inf)
        groups, links = labels[groups], links.contract(labels)


def move_nodes(
    graph: Graph,
    labels: Ints,
    degrees: Floats,
    sizes: Floats,
    max_size: float,
    least_links: Floats | None = None,
) -> Ints:
    """The labels after each node has moved to the neighbouring group where it adds most.

    With `least_links`, a node's link to its new group must weigh that much.
    """
    shares = degrees / (degrees.sum() or 1)
    volumes, group_sizes = np.bincount(labels, shares), np.bincount(labels, sizes)
    least_links = np.zeros(len(labels)) if least_links is None else least_links
    groups = labels.astype(np.uint32)  # looked up at random, so worth keeping in the cache
    is_due = np.ones(len(labels), bool)
    for sweep in range(_SWEEPS):
        _sweep(
            graph.indptr, graph.indices, graph.weights, degrees, shares, sizes,
            groups, volumes, group_sizes, float(max_size), least_links, is_due,
        )  # fmt: skip
        progress.report((sweep + 1) / _SWEEPS)
    return compact(groups.astype(np.int64))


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
    is_due: Mask,
) -> None:
    """As in Leiden, a node is due again only once a neighbour has moved to another group."""
    links = np.zeros(len(volumes), np.float64)
    touched = np.empty(len(volumes) + 1, np.uint32)
    for node in range(len(labels)):
        if not is_due[node]:
            continue
        old, n_touched, is_due[node] = labels[node], unsigned(0), False
        edges = range(unsigned(indptr[node]), unsigned(indptr[node + 1]))
        for edge in edges:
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
        if best != old:
            for edge in edges:
                is_due[unsigned(indices[edge])] |= labels[unsigned(indices[edge])] != best
