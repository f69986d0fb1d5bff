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
    def reverse_edges(self) -> np.ndarray:
        """Where each edge is stored the other way. Needs sorted rows, as `from_edges` makes."""
        kind = np.promote_types(np.uint32, np.min_scalar_type(len(self.indices)))
        return _reverse_edges(self.indptr, self.indices, np.empty(len(self.indices), kind))

    @cached_property
    def component_labels(self) -> Ints:
        return self.components()

    def normalized(self) -> Graph:
        """With weights up to 1 that are the same, to the last bit, in whatever unit they came."""
        if (self.weights == 1).all():
            return self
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
        for name in {"tails", "reverse_edges", "component_labels"} & vars(self).keys():
            vars(graph)[name] = vars(self)[name]
        return graph

    def scaled(self, factors: Floats) -> Graph:
        """Multiply each weight by the factors of its two ends."""
        return self.with_weights(_scaled(self.indptr, self.indices, self.weights, factors))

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
def _reverse_edges(indptr: Ints, indices: Ints, reverse: np.ndarray) -> np.ndarray:
    filled = np.zeros(len(indptr), np.int64)
    for edge in range(len(indices)):
        head = unsigned(indices[edge])
        reverse[edge] = indptr[head] + filled[head]
        filled[head] += 1
    return reverse


@kernel
def _scaled(indptr: Ints, indices: Ints, weights: Floats, factors: Floats) -> Floats:
    scaled = np.empty(len(weights), np.float64)
    for node in range(len(factors)):
        for edge in range(unsigned(indptr[node]), unsigned(indptr[node + 1])):
            scaled[edge] = factors[unsigned(indices[edge])] * factors[node] * weights[edge]
    return scaled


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
def _components(indptr: Ints, indices: Ints, within: Ints) -> Ints:
    """By union-find, which reads the edges in order. A root is the first node of its component."""
    parents = np.arange(len(within))
    for node in range(len(within)):
        root = node
        for edge in range(unsigned(indptr[node]), unsigned(indptr[node + 1])):
            other = indices[edge]
            if other < node and within[unsigned(other)] == within[node]:
                while parents[unsigned(other)] != other:
                    parents[unsigned(other)] = parents[unsigned(parents[unsigned(other)])]
                    other = parents[unsigned(other)]
                parents[unsigned(max(root, other))] = root = min(root, other)
    count = 0
    for node in range(len(within)):  # each parent comes earlier, and so has its label by now
        is_root = parents[node] == node
        parents[node] = count if is_root else parents[parents[node]]
        count += is_root
    return parents
