"""Refining the communities of a given graph: by belief propagation, and then mending them.

The model: with probability `trust` an edge stays inside its cluster, and otherwise it lands on any
node in proportion to degree. A message is one label and its certainty beyond the prior, so the
cost does not grow with the number of clusters.
"""

import numpy as np

from graphcluster.graph.csr import Graph
from graphcluster.support import progress
from graphcluster.support.arrays import (
    Arrays,
    Ints,
    Mask,
    compact,
    heaviest,
    sum_by,
    sum_by_pairs,
    without_rounding_noise,
)
from graphcluster.support.runtime import kernel, unsigned

_MOST_TRUST = 0.5
_TRUST_MARGIN = 2  # times the least trust at which beliefs spread, 1 / sqrt(mean degree)
_SWEEPS = 12
_TOLERANCE = 0.05  # a node is updated once its messages have changed by this, on average


def refine_by_beliefs(graph: Graph, labels: Ints, keep_count: bool) -> Ints:
    """New labels. With `keep_count`, changes of volume are damped and no cluster empties."""
    if not len(graph.weights):
        return labels
    labels, degrees = labels.copy(), graph.degrees
    # Beliefs fade around short cycles and would dissolve a triangle, so a cluster whose every
    # member has most of its weight inside is left whole.
    leads = 2 * graph.weight_inside(labels) - degrees
    is_loose = leads < 1e-9 * degrees
    is_free = (np.bincount(labels, is_loose) > 0)[labels] & (degrees > 0)
    n_linked = np.count_nonzero(degrees)
    trust = min(_MOST_TRUST, _TRUST_MARGIN / np.sqrt(len(graph.weights) / n_linked))
    shares, per_edge = degrees / degrees.sum(), 1 / graph.weights.mean()
    counts, volumes = np.bincount(labels, degrees > 0), np.bincount(labels, shares)
    # For each edge, the label that its far end tells, and how certain that is. They are written
    # at random, so they share a cache line.
    messages = np.ones((len(graph.weights), 2), np.float32)
    said, certainty = messages.view(np.uint32)[:, 0], messages[:, 1]
    said[:] = labels.astype(np.uint32)[graph.indices]
    # A node whose cluster leads by several edges is sure of it, until its neighbours waver.
    residuals = np.where(is_free, np.where(leads * per_edge > 2 + 1e-6, 0, np.inf), -np.inf)
    by_node = residuals, _TOLERANCE * degrees * per_edge, shares, labels
    by_edge = *graph.arrays, graph.reverse_edges, said, certainty
    heard, named = np.empty(np.diff(graph.indptr).max()), np.empty(len(counts) + 1, np.uint32)
    room = heard, named, 0 * counts, 0 * counts, np.ones(len(counts))
    for sweep in range(_SWEEPS):
        damping = trust * len(graph.weights) / np.maximum(volumes, 1e-12) * keep_count
        by_label = counts, volumes, volumes.copy(), counts / (n_linked + 1), damping
        moved = _sweep(by_edge, by_node, by_label, room, (per_edge, trust, keep_count))
        progress.report((sweep + 1) / _SWEEPS)
        if moved**2 < n_linked and sweep > 2:
            break
    return compact(labels)


@kernel(fastmath=True)
def _sweep(
    by_edge: Arrays, by_node: Arrays, by_label: Arrays, room: Arrays, settings: tuple[float, ...]
) -> int:
    indptr, indices, weights, reverse, said, certainty = by_edge
    residuals, tolerances, shares, labels = by_node
    counts, volumes, volumes_before, priors, damping = by_label
    heard, named, linked, evidence, beliefs = room
    per_edge, trust, keep_count = settings
    moved = 0
    for node in range(len(labels)):
        if residuals[node] <= tolerances[node]:
            continue
        residuals[node], old, share = 0, labels[node], shares[node]
        first, last = unsigned(indptr[node]), unsigned(indptr[node + 1])

        # Listen to the neighbours. Their factors are multiplied up, as logarithms are slow.
        n_named, whole = unsigned(0), 0.0
        for edge in range(first, last):
            named[n_named] = label = said[edge]
            n_named += unsigned(linked[label] == 0)  # a branch would often be mispredicted
            linked[label] += weights[edge]
            whole += weights[edge]
            follows, power = trust * certainty[edge] * (counts[label] > 0), weights[edge] * per_edge
            doubt = (1 - follows) * max(volumes[label], share)
            # `heard` is the factor that removes this message from a belief.
            heard[edge - first] = factor = doubt / (doubt + follows)
            if power == 1 and beliefs[label] > 1e-100:
                beliefs[label] *= factor
            else:
                strength = -power * np.log(np.float32(factor + 1e-35))
                evidence[label] += strength
                heard[edge - first] = np.exp(-strength)

        # Form beliefs. Clusters that no neighbour names keep their prior.
        peak = 0.0
        for label in named[:n_named]:
            others = volumes[label] - share * (label == old)
            evidence[label] += damping[label] * share * (volumes_before[label] - others)
            peak = max(peak, evidence[label])
        total = silent = np.exp(-peak)
        best = top = second = named[0]
        top_gain = second_gain = -2.0
        for label in named[:n_named]:
            beliefs[label] = priors[label] * np.exp(evidence[label] - peak) / beliefs[label]
            gain = beliefs[label] - priors[label] * silent
            total += gain
            if beliefs[label] > beliefs[best] * (1 + 1e-9):
                best = label
            if gain > top_gain:
                second, second_gain, top, top_gain = top, top_gain, label, gain
            elif gain > second_gain:
                second, second_gain = label, gain

        # A hub that is linked to every cluster belongs to one, but is no witness for it.
        most = min(1.0, linked[top] / whole / trust) if keep_count else 1.0

        # Tell each neighbour what is believed without its own message.
        scale_top, scale_second = 1 / (1 - priors[top]), 1 / (1 - priors[second])
        for edge in range(first, last):
            own = said[edge]
            without = beliefs[own] * heard[edge - first]
            scale = 1 / (max(total - beliefs[own], 0.0) + without + 1e-300)
            for_top = ((without if own == top else beliefs[top]) * scale - priors[top]) * scale_top
            for_second = (without if own == second else beliefs[second]) * scale - priors[second]
            for_second *= scale_second
            label = second if for_second > max(for_top, 0) else top
            sure, back = min(max(for_top, for_second, 0.0), most), unsigned(reverse[edge])
            before = certainty[back] if said[back] == label else -certainty[back]
            residuals[indices[edge]] += abs(sure - before) * weights[edge] * per_edge
            said[back], certainty[back] = label, sure
        for label in named[:n_named]:
            linked[label], evidence[label], beliefs[label] = 0, 0, 1

        if best != old and counts[best] and (counts[old] > 1 or not keep_count):
            counts[old] -= 1
            counts[best] += 1
            volumes[old] -= shares[node]
            volumes[best] += shares[node]
            labels[node] = best
            moved += 1
    return moved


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
    return compact(filled(links, np.where(is_placed, label_of, -1))[pieces])


def filled(graph: Graph, labels: Ints) -> Ints:
    """Each -1 takes the label that it is most linked to, as far as edges lead."""
    labels, waiting = labels.copy(), np.flatnonzero(labels[graph.tails] < 0)
    while len(offers := waiting[labels[graph.indices[waiting]] >= 0]):
        ends = graph.tails[offers], labels[graph.indices[offers]]
        nodes, offered, pulls = sum_by_pairs(*ends, graph.weights[offers])
        best = heaviest(nodes, without_rounding_noise(pulls))
        labels[nodes[best]] = offered[best]
        waiting = waiting[labels[graph.tails[waiting]] < 0]
    return labels
