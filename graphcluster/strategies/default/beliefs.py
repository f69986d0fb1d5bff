"""Refining the clusters of a given graph by belief propagation.

The model: with probability `trust` an edge stays inside its cluster, and otherwise it lands on any
node in proportion to degree. A message is one label and its certainty beyond the prior, so the
cost does not grow with the number of clusters.
"""

import numpy as np

from graphcluster.graph.csr import Graph
from graphcluster.support import progress
from graphcluster.support.arrays import Floats, Ints, compact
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
    is_loose = 2 * graph.weight_inside(labels) < (1 + 1e-9) * degrees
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
    heard = np.empty(np.diff(graph.indptr).max())
    residuals, tolerances = np.where(is_free, np.inf, -np.inf), _TOLERANCE * degrees * per_edge
    for sweep in range(_SWEEPS):
        priors = counts / (n_linked + 1)
        damping = trust * len(graph.weights) / np.maximum(volumes, 1e-12) * keep_count
        moved = _sweep(
            graph.indptr, graph.indices, graph.weights, graph.reverse_edges, per_edge, shares,
            residuals, tolerances, labels, counts, volumes, volumes.copy(), priors,
            damping, said, certainty, trust, keep_count, heard,
        )  # fmt: skip
        progress.report((sweep + 1) / _SWEEPS)
        if moved**2 < n_linked and sweep > 2:
            break
    return compact(labels)


@kernel(fastmath=True)
def _sweep(
    indptr: Ints,
    indices: Ints,
    weights: Floats,
    reverse: np.ndarray,
    per_edge: float,
    shares: Floats,
    residuals: Floats,
    tolerances: Floats,
    labels: Ints,
    counts: Floats,
    volumes: Floats,
    volumes_before: Floats,
    priors: Floats,
    damping: Floats,
    said: np.ndarray,
    certainty: np.ndarray,
    trust: float,
    keep_count: bool,
    heard: Floats,
) -> int:
    evidence, beliefs = np.zeros(len(counts), np.float64), np.empty(len(counts), np.float64)
    named, named_at = np.empty(len(counts) + 1, np.uint32), np.zeros(len(counts), np.int64)
    moved = 0
    for node in range(len(labels)):
        if residuals[node] <= tolerances[node]:
            continue
        residuals[node], old, share = 0, labels[node], shares[node]
        first, last = unsigned(indptr[node]), unsigned(indptr[node + 1])

        # Listen to the neighbours. These loops avoid branches, which would be mispredicted.
        n_named = unsigned(0)
        for edge in range(first, last):
            label = said[edge]
            named[n_named] = label
            n_named += unsigned(named_at[label] != node + 1)
            named_at[label] = node + 1
            follows = trust * certainty[edge] * (counts[label] > 0)
            heard[edge - first] = 1 + follows / ((1 - follows) * max(volumes[label], share))
        for label in named[:n_named]:
            others = volumes[label] - share * (label == old)
            evidence[label] = damping[label] * share * (volumes_before[label] - others)
        for edge in range(first, last):
            power = weights[edge] * per_edge
            strength = power * np.log(np.float32(heard[edge - first]))
            evidence[said[edge]] += strength
            # The next step needs the factor that removes this message from a belief.
            heard[edge - first] = 1 / heard[edge - first] if power == 1 else np.exp(-strength)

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

        # A hub that is linked to every cluster belongs to one, but is no witness for it.
        agreeing = whole = 0.0
        for edge in range(first, last):
            agreeing += weights[edge] * (said[edge] == top)
            whole += weights[edge]
        most = min(1.0, agreeing / whole / trust) if keep_count else 1.0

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
            residuals[unsigned(indices[edge])] += abs(sure - before) * weights[edge] * per_edge
            said[back], certainty[back] = label, sure

        if best != old and counts[best] and (counts[old] > 1 or not keep_count):
            counts[old] -= 1
            counts[best] += 1
            volumes[old] -= shares[node]
            volumes[best] += shares[node]
            labels[node] = best
            moved += 1
    return moved
