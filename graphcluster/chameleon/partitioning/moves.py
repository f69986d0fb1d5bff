"""Louvain's method: moving nodes between groups to raise modularity."""

from functools import reduce

import numpy as np

from graphcluster.graph.csr import Graph
from graphcluster.support import progress
from graphcluster.support.arrays import Arrays, Floats, Ints, compact, sum_by
from graphcluster.support.runtime import kernel, unsigned

_SWEEPS = 10
_THIN_LINK = 0.5  # of the weight that a closed group holds beyond a spanning tree


def louvain(graph: Graph) -> tuple[Ints, Ints]:
    """Communities, from moving nodes, then the groups that they form, and so on; and the groups
    of the first round.

    Modularity alone would join any two small groups that touch, so a group with most of its weight
    inside ignores thin links, the more so the more cycles it has.
    """
    links, rounds, ones = graph, list[Ints](), np.ones(graph.n_nodes)
    sizes, volumes = ones, graph.degrees
    mean_weights = graph.degrees / np.maximum(np.diff(graph.indptr), 1)
    while True:
        inner = volumes - links.degrees
        in_cycles = inner / 2 - mean_weights * (1 - 1 / sizes)
        closedness = np.where(2 * inner > volumes, inner, 0) / (volumes + 1e-300)
        least_links = _THIN_LINK * in_cycles * closedness
        # Unchecked, a group in a large graph can snowball through two communities in one round.
        max_size = 2 * (sizes**2).sum() / np.cbrt(graph.n_nodes) ** 2
        labels = move_nodes(links, np.arange(len(sizes)), volumes, sizes, max_size, least_links)
        rounds.append(labels)
        if labels.max() + 1 == len(labels):
            return move_nodes(graph, reduce(np.take, rounds[::-1]), graph.degrees, ones), rounds[0]
        is_large = 2 * len(links.weights) > len(graph.weights)
        links = graph if is_large else links  # so that two large ones are never held at once
        links = links.contract(reduce(np.take, rounds[::-1]) if is_large else labels)
        sizes, volumes, mean_weights = (sum_by(labels, x) for x in (sizes, volumes, mean_weights))


def move_nodes(
    graph: Graph,
    labels: Ints,
    degrees: Floats,
    sizes: Floats,
    max_size: float = np.inf,
    least_links: Floats | None = None,
) -> Ints:
    """The labels after each node has moved to the neighbouring group where it adds most.

    With `least_links`, a node's link to its new group must weigh that much.
    """
    shares = degrees / (degrees.sum() or 1)
    tallies = np.column_stack((np.zeros(labels.max() + 1), np.bincount(labels, shares)))
    least_links = np.zeros(len(labels)) if least_links is None else least_links
    groups, leads = labels.astype(np.uint32), np.zeros(len(labels))
    touched = np.empty(np.diff(graph.indptr).max(), np.uint32)  # a place for each edge of a node
    by_group = tallies, np.bincount(labels, sizes), touched
    by_node = degrees, shares, sizes, least_links, groups, leads
    for sweep in range(_SWEEPS):
        if not _sweep(graph.arrays, by_node, by_group, float(max_size)):
            break
        progress.report((sweep + 1) / _SWEEPS)
    return compact(groups.astype(np.int64))


@kernel
def _sweep(graph: Arrays, by_node: Arrays, by_group: Arrays, max_size: float) -> bool:
    """Whether any node moved. One is tried again only if its group may have lost its lead.

    For each group, `tallies` has room for a node's link to it, and then its share of the volume.
    """
    (indptr, indices, weights), (tallies, group_sizes, touched) = graph, by_group
    degrees, shares, sizes, least_links, labels, leads = by_node
    has_moved = False
    for node in range(len(labels)):
        if leads[node] > 0:
            continue
        old, n_touched, degree = labels[node], unsigned(0), degrees[node]
        edges = range(unsigned(indptr[node]), unsigned(indptr[node + 1]))
        for edge in edges:
            touched[n_touched] = group = labels[indices[edge]]
            n_touched += unsigned(tallies[group, 0] == 0)  # a branch would often be mispredicted
            tallies[group, 0] += weights[edge]
        tallies[old, 1] -= shares[node]
        group_sizes[old] -= sizes[node]
        margin = 1e-9 * degree  # rounding must not decide a tie
        best, best_gain, next_gain = old, tallies[old, 0] - degree * tallies[old, 1] + margin, 0.0
        tallies[old, 0] = 0
        for turn in range(n_touched):
            group = touched[turn]
            link, tallies[group, 0] = tallies[group, 0], 0
            gain = link - degree * tallies[group, 1]
            if (
                gain > best_gain
                and link + margin >= least_links[node]
                and group_sizes[group] + sizes[node] <= max_size
            ):
                best, best_gain, gain = group, gain + margin, best_gain
            next_gain = gain if gain > next_gain else next_gain
        tallies[best, 1] += shares[node]
        group_sizes[best] += sizes[node]
        labels[node], leads[node] = best, max(best_gain - next_gain, 0) + margin + 1e-300
        if best != old:
            has_moved = True
            for edge in edges:
                theirs = labels[indices[edge]]
                leads[indices[edge]] -= weights[edge] * ((theirs != best) + (theirs == old))
    return has_moved
