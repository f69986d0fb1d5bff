"""Refining the clusters of a given graph by belief propagation.

The model: with probability `trust` an edge stays inside its cluster, and otherwise it lands on any
node in proportion to degree. A message is one label and its certainty beyond the prior, so the
cost does not grow with the number of clusters.
"""

import numpy as np

from graphcluster.graph.csr import Graph
from graphcluster.support import progress
from graphcluster.support.arrays import Floats, Ints, compact
from graphcluster.support.runtime import kernel

_MOST_TRUST = 0.5
_TRUST_MARGIN = 2  # times the least trust at which beliefs spread, 1 / sqrt(mean degree)
_SWEEPS = 20
_WAKING_CHANGE = 0.02
_DOUBT = 0.005


def refine_by_beliefs(graph: Graph, labels: Ints, keep_count: bool) -> Ints:
    """New labels. With `keep_count`, changes of volume are damped and no cluster empties."""
    if not len(graph.weights):
        return labels
    labels, degrees = labels.copy(), graph.degrees
    # Beliefs fade around short cycles and would dissolve a triangle, so a cluster whose every
    # member has most of its weight inside is left whole.
    is_loose = graph.weight_inside(labels) < (0.5 + 1e-9) * degrees
    is_free = (np.bincount(labels, is_loose) > 0)[labels] & (degrees > 0)
    n_linked = np.count_nonzero(degrees)
    trust = min(_MOST_TRUST, _TRUST_MARGIN / np.sqrt(len(graph.weights) / n_linked))
    shares, per_edge = degrees / degrees.sum(), 1 / graph.weights.mean()
    counts, volumes = np.bincount(labels, degrees > 0), np.bincount(labels, shares)
    said, certainty, is_awake = labels[graph.indices], np.ones(len(graph.indices)), is_free.copy()
    is_sure = np.ones(len(labels), bool)
    for sweep in range(_SWEEPS):
        priors = np.minimum(counts, n_linked - 0.5) / n_linked
        damping = trust * len(graph.weights) / np.maximum(volumes, 1e-12) * keep_count
        moved = _sweep(
            graph.indptr, graph.indices, graph.weights, graph.reverse_edges, per_edge, shares,
            is_free, is_awake, is_sure, labels, counts, volumes, volumes.copy(), priors, damping,
            said, certainty, trust, keep_count, np.empty(np.diff(graph.indptr).max()),
        )  # fmt: skip
        progress.report((sweep + 1) / _SWEEPS)
        if moved <= n_linked // 1000 and sweep > 2:
            break
    return compact(labels)


@kernel(fastmath=True)
def _sweep(
    indptr: Ints,
    indices: Ints,
    weights: Floats,
    reverse: Ints,
    per_edge: float,
    shares: Floats,
    is_free: np.ndarray,
    is_awake: np.ndarray,
    is_sure: np.ndarray,
    labels: Ints,
    counts: Floats,
    volumes: Floats,
    volumes_before: Floats,
    priors: Floats,
    damping: Floats,
    said: Ints,
    certainty: Floats,
    trust: float,
    keep_count: bool,
    heard: Floats,
) -> int:
    evidence, beliefs = np.zeros(len(counts), np.float64), np.empty(len(counts), np.float64)
    named, named_at = np.empty(len(counts), np.int64), np.zeros(len(counts), np.int64)
    last_certainty, last_log = np.empty(len(counts), np.float64), np.empty(len(counts), np.float64)
    moved = 0
    for node in range(len(labels)):
        if not (is_awake[node] and is_free[node]):
            continue
        is_awake[node] = False
        first, old, n_named, loudest = indptr[node], labels[node], 0, 0.0

        # Listen to the neighbours.
        for edge in range(first, indptr[node + 1]):
            label = said[edge]
            if named_at[label] != node + 1:
                named_at[label], named[n_named] = node + 1, label
                n_named += 1
                others = volumes[label] - (shares[node] if label == old else 0.0)
                evidence[label] = damping[label] * shares[node] * (volumes_before[label] - others)
                last_certainty[label] = -1
            if certainty[edge] != last_certainty[label]:  # most messages are alike: spare the log
                follows = trust * certainty[edge] if counts[label] else 0.0
                odds = follows / ((1 - follows) * max(volumes[label], shares[node]))
                last_certainty[label], last_log[label] = certainty[edge], np.log(1 + odds)
            heard[edge - first] = weights[edge] * per_edge * last_log[label]
            loudest = max(loudest, heard[edge - first])
            evidence[label] += heard[edge - first]

        # Form beliefs. Clusters that no neighbour names keep their prior.
        peak = 0.0
        for label in named[:n_named]:
            peak = max(peak, evidence[label])
        total = silent = np.exp(-peak)
        best = top = second = named[0]
        top_gain = second_gain = -2.0
        for label in named[:n_named]:
            beliefs[label] = priors[label] * np.exp(evidence[label] - peak)
            gain = beliefs[label] - priors[label] * silent
            total += gain
            if beliefs[label] > beliefs[best] * (1 + 1e-9):
                best = label
            if gain > top_gain:
                second, second_gain, top, top_gain = top, top_gain, label, gain
            elif gain > second_gain:
                second, second_gain = label, gain

        # A node that is sure even without its loudest neighbour, as it was, has nothing to tell.
        was_sure = is_sure[node]
        is_sure[node] = total - beliefs[best] < _DOUBT * beliefs[best] * np.exp(-loudest)
        if was_sure and is_sure[node] and best == old:
            continue

        # Tell each neighbour what is believed without its own message.
        for edge in range(first, indptr[node + 1]):
            without = beliefs[said[edge]] * np.exp(-heard[edge - first])
            norm = max(total - beliefs[said[edge]], 0.0) + without + 1e-300
            label, sure = top, 0.0
            for option in (top, second):
                chance = (without if option == said[edge] else beliefs[option]) / norm
                excess = (chance - priors[option]) / (1 - priors[option])
                if excess > sure:
                    label, sure = option, min(excess, 1.0)
            back = reverse[edge]
            if said[back] != label or abs(certainty[back] - sure) > _WAKING_CHANGE:
                said[back], certainty[back], is_awake[indices[edge]] = label, sure, True

        if best != old and counts[best] and (counts[old] > 1 or not keep_count):
            counts[old] -= 1
            counts[best] += 1
            volumes[old] -= shares[node]
            volumes[best] += shares[node]
            labels[node] = best
            moved += 1
    return moved
