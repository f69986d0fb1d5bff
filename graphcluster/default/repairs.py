"""Mending the communities of a network after refinement: none in pieces, and none tiny.

A *remnant* is a community that refinement has worn down. A *scrap* has only a few nodes.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from graphcluster.default.chance import separation
from graphcluster.graph.csr import Graph
from graphcluster.partitioning.metis import Bisector
from graphcluster.support.arrays import (
    Ints,
    Mask,
    compact,
    heaviest,
    members,
    sum_by,
    sum_by_pairs,
)

_REMNANT_SHARE = 0.04  # of an average community's volume
MOST_IN_A_SCRAP = 4  # a component of so few nodes is no group


def connected(graph: Graph, labels: Ints, dissolved: Mask | None = None) -> Ints:
    """Each community keeps its largest piece; the others join those that they are most linked to.

    The `dissolved` communities keep none. A component in which no piece is kept has no neighbour
    to join: it stays with its community, or goes to the lightest one if its own is dissolved.
    """
    pieces, n_labels = graph.components(within=labels), labels.max() + 1
    if dissolved is None:
        if pieces.max() + 1 == n_labels:
            return labels
        dissolved = np.zeros(n_labels, bool)
    links, volumes = graph.contract(pieces), sum_by(pieces, graph.degrees)
    label_of, is_placed = np.empty(links.n_nodes, np.int64), np.zeros(links.n_nodes, bool)
    label_of[pieces] = labels
    is_placed[heaviest(label_of, volumes)] = ~dissolved

    components = links.components()
    adrift = heaviest(components, volumes)[np.bincount(components, is_placed) == 0]
    lightest = np.where(dissolved, np.inf, sum_by(label_of, volumes)).argmin()
    label_of[adrift[dissolved[label_of[adrift]]]], is_placed[adrift] = lightest, True

    while not is_placed.all():
        offers = np.flatnonzero(~is_placed[links.tails] & is_placed[links.indices])
        waiting, offered, pulls = sum_by_pairs(
            links.tails[offers], label_of[links.indices[offers]], links.weights[offers]
        )
        best = heaviest(waiting, pulls)
        label_of[waiting[best]], is_placed[waiting[best]] = offered[best], True
    return compact(label_of[pieces])


def without_scraps(graph: Graph, labels: Ints, min_size: int) -> Ints:
    """Dissolve the communities under `min_size`, and scraps with most of their weight outside."""
    sizes, excess = np.bincount(labels), 2 * graph.weight_inside(labels) - graph.degrees
    is_loose = np.bincount(labels, excess) < -1e-9 * np.bincount(labels, graph.degrees)
    dissolved = (sizes < min_size) | (is_loose & (sizes <= MOST_IN_A_SCRAP))
    return connected(graph, labels, dissolved) if dissolved.any() else labels


def with_remnants_traded(graph: Graph, labels: Ints, largest_first: bool) -> Ints | None:
    """Give each remnant's place to a real border in another community; None if nothing changes."""
    sizes, volumes = np.bincount(labels), np.bincount(labels, graph.degrees)
    least = _REMNANT_SHARE * volumes.mean()
    remnants = np.flatnonzero(volumes < least)
    if len(remnants):  # a whole component may be a community, unless it is a scrap
        has_neighbors = graph.contract(labels).degrees > 0
        remnants = remnants[(has_neighbors | (sizes <= MOST_IN_A_SCRAP))[remnants]]
    if not len(remnants):
        return None
    communities = sorted(members(labels), key=len, reverse=largest_first)
    halves = list(islice(_real_halves(graph, communities, least), len(remnants)))
    if not halves:
        return None
    dissolved = np.zeros(len(sizes) + len(halves), bool)
    dissolved[remnants[np.argsort(volumes[remnants], kind="stable")[: len(halves)]]] = True
    labels = labels.copy()
    for label, nodes in enumerate(halves, len(sizes)):
        labels[nodes] = label
    return connected(graph, labels, dissolved)


def _real_halves(graph: Graph, communities: list[Ints], least_volume: float) -> Iterator[Ints]:
    """One side of each bisection that is a real border."""
    bisector = Bisector(graph, np.ones(graph.n_nodes, np.int64), seed=0)
    for nodes in communities:
        if len(nodes) <= MOST_IN_A_SCRAP:
            continue
        part, side = bisector.bisect(nodes)
        inner_volumes = np.bincount(side, part.weight_inside(side.astype(np.int64)))
        cut = part.weights_across(side).sum()
        apart = separation(cut, inner_volumes / 2, len(part.weights) / len(nodes))
        if apart > 0 and inner_volumes.min() >= least_volume:
            yield nodes[side]
