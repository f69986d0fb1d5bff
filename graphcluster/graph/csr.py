"""An undirected weighted graph in compressed sparse rows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphcluster.graph.assembly import assemble
from graphcluster.graph.grouping import sum_by_groups
from graphcluster.support.arrays import Floats, Ints, Mask, without_rounding_noise
from graphcluster.support.runtime import kernel, map_shares, unsigned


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
        return cls(*assemble(n_nodes, tails, heads, weights, add))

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

    @cached_property
    def component_labels(self) -> Ints:
        return self.components()

    @cached_property
    def normalized(self) -> Graph:
        """With weights up to 1 that are the same, to the last bit, in whatever unit they came."""
        return self.with_weights(without_rounding_noise(self.weights / self.weights.max(initial=0)))

    def neighbor_sums(self, values: Floats) -> Floats:
        """For each node, the weighted sum of its neighbours' values."""
        return self._by_node(_multiply, values)

    def local_mean(self, values: Floats) -> Floats:
        """Average each node's value, at weight 1, with its neighbours'."""
        return (values + self.neighbor_sums(values)) / (1 + self.degrees)

    def weight_inside(self, labels: Ints) -> Floats:
        """For each node, the weight of its edges to nodes with the same label."""
        return self._by_node(_weight_inside, labels)

    def _by_node(self, fill: Callable[..., None], values: np.ndarray) -> Floats:
        arrays, sums = (self.indptr, self.indices, self.weights, values), np.zeros(self.n_nodes)
        map_shares(lambda first, last: fill(*arrays, first, last, sums), self.indptr)
        return sums

    def with_weights(self, weights: Floats) -> Graph:
        graph = Graph(self.indptr, self.indices, weights)
        for name in {"tails", "reverse_edges"} & vars(self).keys():
            vars(graph)[name] = vars(self)[name]
        return graph

    def scaled(self, factors: Floats) -> Graph:
        """Multiply each weight by the factors of its two ends."""
        weights = factors.take(self.indices)
        weights *= np.repeat(factors, np.diff(self.indptr))
        weights *= self.weights
        return self.with_weights(weights)

    def edges(self) -> tuple[Ints, Ints, Floats]:
        """Each edge once."""
        forward = self.tails < self.indices
        return self.tails[forward], self.indices[forward], self.weights[forward]

    def weights_across(self, side: Mask) -> Floats:
        """Of each edge between one `side` and the other nodes."""
        return self.weights[side[self.tails] & ~side[self.indices]]

    def renumbered(self, new_number: Ints) -> Graph:
        tails, heads, weights = self.edges()
        return Graph.from_edges(self.n_nodes, new_number[tails], new_number[heads], weights)

    def subgraph(self, nodes: Ints, scratch: Ints | None = None) -> Graph:
        """The graph among `nodes`. Repeated calls can share `scratch`: -1 for every node."""
        scratch = np.full(self.n_nodes, -1) if scratch is None else scratch
        return Graph(*_subgraph(self.indptr, self.indices, self.weights, nodes, scratch))

    def inside(self, labels: Ints) -> Graph:
        """Without the edges between differently labelled nodes."""
        return Graph(*_inside(self.indptr, self.indices, self.weights, labels))

    def components(self, within: Ints | None = None) -> Ints:
        """Label the connected components, ignoring edges between the groups of `within`."""
        within = np.zeros(self.n_nodes, np.int64) if within is None else within
        return _components(self.indptr, self.indices, within)

    def contract(self, labels: Ints) -> Graph:
        """The graph of the labelled groups; edges inside a group are dropped."""
        indptr, indices, sums, _ = self.sum_by_groups(labels, self.weights)
        return Graph(indptr, indices, sums[:, 0])

    def sum_by_groups(self, labels: Ints, *values: Floats) -> tuple[Ints, Ints, Floats, Floats]:
        """Add up per-edge `values`, each into a column.

        Returns the CSR structure of the groups, the sums between groups, and the sums inside
        each group, where an edge counts in both directions.
        """
        return sum_by_groups(
            self.indptr, self.indices, tuple(map(np.ascontiguousarray, values)), labels
        )

    def modularity(self, labels: Ints) -> float:
        """Weighted modularity Q; 0 without edges. Each node labelled -1 is a cluster of its own."""
        labels = np.where(labels < 0, labels.max() + 1 + np.arange(len(labels)), labels)
        total = self.degrees.sum()
        if total == 0:
            return 0.0
        inside = self.weight_inside(labels).sum()
        return float(inside / total - ((np.bincount(labels, self.degrees) / total) ** 2).sum())


@kernel
def _reverse_edges(indptr: Ints, indices: Ints) -> Ints:
    reverse, filled = np.empty(len(indices), np.int64), np.zeros(len(indptr), np.int64)
    for edge in range(len(indices)):
        head = indices[edge]
        reverse[edge] = indptr[head] + filled[head]
        filled[head] += 1
    return reverse


@kernel
def _multiply(
    indptr: Ints,
    indices: Ints,
    weights: Floats,
    values: Floats,
    first: int,
    last: int,
    sums: Floats,
) -> None:
    for node in range(first, last):
        total = 0.0
        for edge in range(unsigned(indptr[node]), unsigned(indptr[node + 1])):
            total += weights[edge] * values[unsigned(indices[edge])]
        sums[node] = total


@kernel
def _weight_inside(
    indptr: Ints, indices: Ints, weights: Floats, labels: Ints, first: int, last: int, sums: Floats
) -> None:
    for node in range(first, last):
        total = 0.0
        for edge in range(unsigned(indptr[node]), unsigned(indptr[node + 1])):
            total += weights[edge] * (labels[unsigned(indices[edge])] == labels[node])
        sums[node] = total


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
    count = unsigned(0)
    for index in range(len(nodes)):
        for edge in range(unsigned(indptr[nodes[index]]), unsigned(indptr[nodes[index] + 1])):
            other = position[unsigned(indices[edge])]
            new_indices[count], new_weights[count] = other, weights[edge]
            count += unsigned(other >= 0)
        new_indptr[index + 1] = count
    for node in nodes:
        position[node] = -1
    return new_indptr, new_indices[:count], new_weights[:count]


@kernel
def _inside(
    indptr: Ints, indices: Ints, weights: Floats, labels: Ints
) -> tuple[Ints, Ints, Floats]:
    new_indptr = np.zeros(len(indptr), np.int64)
    new_indices, new_weights = np.empty(len(indices), np.int64), np.empty(len(indices), np.float64)
    count = unsigned(0)
    for node in range(len(labels)):
        for edge in range(unsigned(indptr[node]), unsigned(indptr[node + 1])):
            new_indices[count], new_weights[count] = indices[edge], weights[edge]
            count += unsigned(labels[unsigned(indices[edge])] == labels[node])
        new_indptr[node + 1] = count
    return new_indptr, new_indices[:count], new_weights[:count]


@kernel
def _components(indptr: Ints, indices: Ints, within: Ints) -> Ints:
    labels = np.zeros(len(within), np.int64)  # numbered from 1 until the end; 0 is unvisited
    stack = np.empty(len(within) + 1, np.int64)
    count = 0
    for seed in range(len(within)):
        if labels[seed] == 0:
            count += 1
            labels[seed], stack[0], depth = count, seed, 1
            while depth:
                depth -= 1
                node = stack[depth]
                for edge in range(unsigned(indptr[node]), unsigned(indptr[node + 1])):
                    other = unsigned(indices[edge])
                    is_new = (labels[other] == 0) & (within[other] == within[node])
                    labels[other] += count * is_new  # a branch would often be mispredicted
                    stack[depth] = other
                    depth += is_new
    for node in range(len(within)):
        labels[node] -= 1
    return labels
