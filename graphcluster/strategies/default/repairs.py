"""Mending the communities of a network after refinement: none in pieces, and none tiny."""

import numpy as np

from graphcluster.graph.csr import Graph
from graphcluster.support.arrays import Ints, Mask, compact, heaviest, sum_by, sum_by_pairs

TINY = 4  # so few nodes are no community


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


def without_fragments(graph: Graph, labels: Ints, min_size: int) -> Ints:
    """Dissolve communities under `min_size`, and tiny ones with most of their weight outside."""
    sizes = np.bincount(labels)
    if sizes.min() > max(TINY, min_size):
        return labels
    excess = 2 * graph.weight_inside(labels) - graph.degrees
    is_loose = np.bincount(labels, excess) < -1e-9 * np.bincount(labels, graph.degrees)
    dissolved = (sizes < min_size) | (is_loose & (sizes <= TINY))
    return connected(graph, labels, dissolved) if dissolved.any() else labels
