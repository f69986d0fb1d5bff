"""An undirected weighted graph in compressed sparse rows."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphcluster.arrays import Floats, Ints, Mask, group_by
from graphcluster.runtime import kernel


@dataclass(frozen=True, eq=False)
class Graph:
    """Node u's neighbours are `indices[indptr[u]:indptr[u + 1]]`.

    Every edge is stored in both directions, and there are no self-loops.
    """

    indptr: Ints
    indices: Ints
    weights: Floats

    @classmethod
    def from_edges(
        cls, n_nodes: int, tails: Ints, heads: Ints, weights: Floats, *, add: bool = True
    ) -> Graph:
        """Build from edges in any order and direction. Repeats add up, or the smallest counts."""
        tails, heads = (np.require(ends, np.int64, ["C", "W"]) for ends in (tails, heads))
        return cls(*_symmetrize(n_nodes, tails, heads, np.require(weights, np.float64, ["C", "W"]), add))

    @property
    def n_nodes(self) -> int:
        return len(self.indptr) - 1

    @cached_property
    def tails(self) -> Ints:
        """The node at which each stored edge starts."""
        return np.repeat(np.arange(self.n_nodes), np.diff(self.indptr))

    @cached_property
    def degrees(self) -> Floats:
        """The total weight at each node."""
        return self.neighbor_sums(np.ones(self.n_nodes))

    @cached_property
    def reverse_edges(self) -> Ints:
        """Where each edge is stored the other way. Needs sorted rows, as `from_edges` makes."""
        return _reverse_edges(self.indptr, self.indices)

    def neighbor_sums(self, values: Floats) -> Floats:
        """For each node, the weighted sum of its neighbours' values."""
        return _multiply(self.indptr, self.indices, self.weights, values)

    def local_mean(self, values: Floats) -> Floats:
        """Average each node's value, at weight 1, with its neighbours'."""
        return (values + self.neighbor_sums(values)) / (1 + self.degrees)

    def weight_inside(self, labels: Ints) -> Floats:
        """For each node, the weight of its edges to nodes with the same label."""
        return _weight_inside(self.indptr, self.indices, self.weights, labels)

    def with_weights(self, weights: Floats) -> Graph:
        graph = Graph(self.indptr, self.indices, weights)
        for name in {"tails", "reverse_edges"} & vars(self).keys():
            vars(graph)[name] = vars(self)[name]
        return graph

    def scaled(self, factors: Floats) -> Graph:
        """Multiply each weight by the factors of its two ends."""
        return self.with_weights(self.weights * (factors[self.tails] * factors[self.indices]))

    def keep_edges(self, keep: Mask) -> Graph:
        kept_before = np.concatenate(([0], np.cumsum(keep)))
        return Graph(kept_before[self.indptr], self.indices[keep], self.weights[keep])

    def edges(self) -> tuple[Ints, Ints, Floats]:
        """Each edge once."""
        forward = self.tails < self.indices
        return self.tails[forward], self.indices[forward], self.weights[forward]

    def renumbered(self, new_number: Ints, n_nodes: int | None = None) -> Graph:
        tails, heads, weights = self.edges()
        n_nodes = self.n_nodes if n_nodes is None else n_nodes
        return Graph.from_edges(n_nodes, new_number[tails], new_number[heads], weights)

    def subgraph(self, nodes: Ints, scratch: Ints | None = None) -> Graph:
        """The graph among `nodes`. Repeated calls can share `scratch`: -1 for every node."""
        scratch = np.full(self.n_nodes, -1) if scratch is None else scratch
        return Graph(*_subgraph(self.indptr, self.indices, self.weights, nodes, scratch))

    def components(self, within: Ints | None = None) -> Ints:
        """Label the connected components, ignoring edges between the groups of `within`."""
        within = np.zeros(self.n_nodes, np.int64) if within is None else within
        return _components(self.indptr, self.indices, within)

    def contract(self, labels: Ints) -> Graph:
        """The graph of the labelled groups; edges inside a group are dropped."""
        indptr, indices, sums, _ = self.sum_by_groups(labels, self.weights[:, None])
        return Graph(indptr, indices, sums[:, 0])

    def sum_by_groups(self, labels: Ints, values: Floats) -> tuple[Ints, Ints, Floats, Floats]:
        """Add up rows of per-edge `values`.

        Returns the CSR structure of the groups, the sums between groups, and the sums inside
        each group, where an edge counts in both directions.
        """
        values = np.ascontiguousarray(values)
        return _sum_by_groups(self.indptr, self.indices, values, labels, *group_by(labels))

    def modularity(self, labels: Ints) -> float:
        """Weighted modularity Q of non-negative labels; 0 for a graph without edges."""
        total = self.degrees.sum()
        if total == 0:
            return 0.0
        inside = self.weight_inside(labels).sum()
        return float(inside / total - ((np.bincount(labels, self.degrees) / total) ** 2).sum())


@kernel
def _symmetrize(
    n_nodes: int, tails: Ints, heads: Ints, weights: Floats, add: bool
) -> tuple[Ints, Ints, Floats]:
    starts = np.zeros(n_nodes + 1, np.int64)
    for edge in range(len(tails)):
        if tails[edge] != heads[edge]:
            starts[tails[edge] + 1] += 1
            starts[heads[edge] + 1] += 1
    ends = np.zeros(n_nodes, np.int64)
    for node in range(n_nodes):
        starts[node + 1] += starts[node]
        ends[node] = starts[node]
    unsorted = np.empty(starts[-1], np.int64)
    unsorted_weights = np.empty(starts[-1], np.float64)
    for edge in range(len(tails)):
        tail, head = tails[edge], heads[edge]
        if tail != head:
            unsorted[ends[tail]], unsorted[ends[head]] = head, tail
            unsorted_weights[ends[tail]] = unsorted_weights[ends[head]] = weights[edge]
            ends[tail] += 1
            ends[head] += 1

    # Transposing sorts each row, and so brings repeats together.
    indices = np.empty(starts[-1], np.int64)
    values = np.empty(starts[-1], np.float64)
    for node in range(n_nodes):
        ends[node] = starts[node]
    for node in range(n_nodes):
        for edge in range(starts[node], starts[node + 1]):
            other, weight = unsorted[edge], unsorted_weights[edge]
            last = ends[other] - 1
            if last >= starts[other] and indices[last] == node:
                values[last] = values[last] + weight if add else min(values[last], weight)
            else:
                indices[last + 1], values[last + 1] = node, weight
                ends[other] += 1

    indptr = np.zeros(n_nodes + 1, np.int64)
    count = 0
    for node in range(n_nodes):
        for edge in range(starts[node], ends[node]):
            indices[count], values[count] = indices[edge], values[edge]
            count += 1
        indptr[node + 1] = count
    return indptr, indices[:count], values[:count]


@kernel
def _reverse_edges(indptr: Ints, indices: Ints) -> Ints:
    reverse, filled = np.empty(len(indices), np.int64), np.zeros(len(indptr), np.int64)
    for edge in range(len(indices)):
        head = indices[edge]
        reverse[edge] = indptr[head] + filled[head]
        filled[head] += 1
    return reverse


@kernel
def _multiply(indptr: Ints, indices: Ints, weights: Floats, values: Floats) -> Floats:
    sums = np.empty(len(values), np.float64)
    for node in range(len(values)):
        total = 0.0
        for edge in range(indptr[node], indptr[node + 1]):
            total += weights[edge] * values[indices[edge]]
        sums[node] = total
    return sums


@kernel
def _weight_inside(indptr: Ints, indices: Ints, weights: Floats, labels: Ints) -> Floats:
    sums = np.zeros(len(labels), np.float64)
    for node in range(len(labels)):
        for edge in range(indptr[node], indptr[node + 1]):
            if labels[indices[edge]] == labels[node]:
                sums[node] += weights[edge]
    return sums


@kernel
def _subgraph(
    indptr: Ints, indices: Ints, weights: Floats, nodes: Ints, position: Ints
) -> tuple[Ints, Ints, Floats]:
    capacity = 0
    for index in range(len(nodes)):
        position[nodes[index]] = index
        capacity += indptr[nodes[index] + 1] - indptr[nodes[index]]
    new_indptr = np.zeros(len(nodes) + 1, np.int64)
    new_indices = np.empty(capacity, np.int64)
    new_weights = np.empty(capacity, np.float64)
    count = 0
    for index in range(len(nodes)):
        for edge in range(indptr[nodes[index]], indptr[nodes[index] + 1]):
            if position[indices[edge]] >= 0:
                new_indices[count], new_weights[count] = position[indices[edge]], weights[edge]
                count += 1
        new_indptr[index + 1] = count
    for node in nodes:
        position[node] = -1
    return new_indptr, new_indices[:count], new_weights[:count]


@kernel
def _components(indptr: Ints, indices: Ints, within: Ints) -> Ints:
    labels = np.zeros(len(within), np.int64)  # numbered from 1 until the end; 0 is unvisited
    stack = np.empty(len(within), np.int64)
    count = 0
    for seed in range(len(within)):
        if labels[seed] == 0:
            count += 1
            labels[seed], stack[0], depth = count, seed, 1
            while depth:
                depth -= 1
                node = stack[depth]
                for edge in range(indptr[node], indptr[node + 1]):
                    other = indices[edge]
                    if labels[other] == 0 and within[other] == within[node]:
                        labels[other], stack[depth] = count, other
                        depth += 1
    for node in range(len(within)):
        labels[node] -= 1
    return labels


@kernel
def _sum_by_groups(
    indptr: Ints, indices: Ints, values: Floats, labels: Ints, order: Ints, starts: Ints
) -> tuple[Ints, Ints, Floats, Floats]:
    n_groups, width = len(starts) - 1, values.shape[1]
    capacity = min(len(indices), n_groups * n_groups)
    new_indptr = np.zeros(n_groups + 1, np.int64)
    new_indices = np.empty(capacity, np.int64)
    between = np.empty((capacity, width), np.float64)
    inside = np.zeros((n_groups, width), np.float64)
    slot_end = np.zeros(n_groups, np.int64)
    count = 0
    for group in range(n_groups):
        for node in order[starts[group] : starts[group + 1]]:
            for edge in range(indptr[node], indptr[node + 1]):
                other = labels[indices[edge]]
                if other == group:
                    for column in range(width):
                        inside[group, column] += values[edge, column]
                elif slot_end[other] > new_indptr[group]:
                    for column in range(width):
                        between[slot_end[other] - 1, column] += values[edge, column]
                else:
                    new_indices[count] = other
                    for column in range(width):
                        between[count, column] = values[edge, column]
                    count += 1
                    slot_end[other] = count
        new_indptr[group + 1] = count
    return new_indptr, new_indices[:count], between[:count], inside
