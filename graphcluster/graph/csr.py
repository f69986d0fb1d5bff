"""An undirected weighted graph in compressed sparse rows."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from graphcluster.graph import loops
from graphcluster.graph.loops import Nodes
from graphcluster.support.arrays import (
    Floats,
    Ints,
    group_by,
    inverse,
    run_starts,
    without_rounding_noise,
)
from graphcluster.support.runtime import map_shares

_STEPS_PER_EDGE = 300  # the most that counting triangles may take


@dataclass(frozen=True, eq=False)
class Graph:
    """Node u's neighbours are `indices[indptr[u]:indptr[u + 1]]`.

    Every edge is stored in both directions, and there are no self-loops.
    """

    indptr: Ints
    indices: Nodes
    weights: Floats

    @classmethod
    def from_edges(
        cls, n_nodes: int, tails: np.ndarray, heads: np.ndarray, weights: Floats, add: bool = True
    ) -> Graph:
        """Build from edges in any order and direction. Repeats add up, or the smallest counts."""
        lengths = np.bincount(tails, minlength=n_nodes) + np.bincount(heads, minlength=n_nodes)
        graph, values = cls._empty(run_starts(lengths)), np.require(weights, float, ["C", "W"])
        ends = tails.astype(np.uint32), heads.astype(np.uint32)
        loops.scatter(*ends, values, (graph.indptr.copy(), graph.indices, graph.weights))
        graph = graph.renumbered(np.arange(n_nodes))
        loops.join_repeats(*graph.arrays, add)
        return graph._trimmed()

    @classmethod
    def _empty(cls, indptr: Ints) -> Graph:
        return cls(indptr, np.empty(indptr[-1], np.uint32), np.empty(indptr[-1]))

    def _trimmed(self) -> Graph:
        return Graph(self.indptr, self.indices[: self.indptr[-1]], self.weights[: self.indptr[-1]])

    @property
    def arrays(self) -> tuple[Ints, Nodes, Floats]:
        """As a kernel takes them."""
        return self.indptr, self.indices, self.weights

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
        reverse = np.empty(len(self.indices), kind)
        loops.reverse_edges(self.indices, self.indptr.copy(), reverse)
        return reverse

    @cached_property
    def component_labels(self) -> Ints:
        return self.components()

    def unweighted(self) -> Graph:
        """With weights of 1, which take no memory."""
        return self.with_weights(np.broadcast_to(1.0, len(self.indices)))

    def normalized(self) -> Graph:
        """With weights up to 1 that are the same, to the last bit, in whatever unit they came."""
        if (self.weights == 1).all():
            return self
        return self.with_weights(without_rounding_noise(self.weights / self.weights.max(initial=0)))

    def neighbor_sums(self, values: Floats) -> Floats:
        """For each node, the weighted sum of its neighbours' values."""
        return self._by_node(values, only_alike=False)

    def local_mean(self, values: Floats) -> Floats:
        """Average each node's value, at weight 1, with its neighbours'."""
        return (values + self.neighbor_sums(values)) / (1 + self.degrees)

    def weight_inside(self, labels: Ints) -> Floats:
        """For each node, the weight of its edges to nodes with the same label."""
        return self._by_node(labels, only_alike=True)

    def _by_node(self, values: np.ndarray, only_alike: bool) -> Floats:
        sums, values = np.empty(self.n_nodes), values.astype(float)
        map_shares(partial(loops.sum_neighbors, self.arrays, values, only_alike, sums), self.indptr)
        return sums

    def with_weights(self, weights: Floats) -> Graph:
        graph = Graph(self.indptr, self.indices, weights)
        for name in {"tails", "reverse_edges", "component_labels"} & vars(self).keys():
            vars(graph)[name] = vars(self)[name]
        return graph

    def scaled(self, factors: Floats, in_place: bool = False) -> Graph:
        """Multiply each weight by the factors of its two ends."""
        graph = self.with_weights(self.weights if in_place else np.empty_like(self.weights))
        loops.scale(*self.arrays, factors, graph.weights)
        return graph

    def edges(self) -> tuple[Ints, Ints, Floats]:
        """Each edge once."""
        forward = np.flatnonzero(self.tails < self.indices)
        return self.tails[forward], self.indices[forward].astype(np.int64), self.weights[forward]

    def renumbered(self, new_number: Ints) -> Graph:
        """With sorted rows."""
        order = inverse(new_number)
        graph = Graph._empty(run_starts(np.diff(self.indptr)[order]))

        def fill_share(first: int, last: int) -> None:
            """One thread fills the rows from the front, and the other from the back."""
            ends = graph.indptr[new_number + 1] - 1 if first else graph.indptr[new_number]
            places = (last - 1, first - 1, -1) if first else (first, last, 1)
            loops.transpose(self.arrays, order, (ends, graph.indices, graph.weights), *places)

        map_shares(fill_share, graph.indptr, most=2)
        return graph

    def subgraph(self, nodes: Ints, scratch: Ints | None = None) -> Graph:
        """The graph among `nodes`. Repeated calls can share `scratch`: -1 for every node."""
        places = np.full(self.n_nodes, -1) if scratch is None else scratch
        places[nodes] = np.arange(len(nodes))
        graph = Graph._empty(run_starts(self.indptr[nodes + 1] - self.indptr[nodes]))
        loops.select(self.arrays, nodes, places, graph.arrays)
        places[nodes] = -1
        return graph._trimmed()

    def components(self, within: Ints | None = None) -> Ints:
        """Label the connected components, ignoring edges between the groups of `within`."""
        labels = np.arange(self.n_nodes)
        within = np.zeros_like(labels) if within is None else within
        loops.label_components(self.indptr, self.indices, within, labels)
        return labels

    def contract(self, labels: Ints) -> Graph:
        """The graph of the labelled groups; edges inside a group are dropped."""
        return self.sum_by_groups(labels, count_edges=False)[0]

    def sum_by_groups(self, labels: Ints, count_edges: bool = True) -> tuple[Graph, Floats, Floats]:
        """The graph of the labelled groups, and the number of edges in each of its edges.

        Last come two rows: the weight inside each group, and the number of edges.
        """
        order, starts = group_by(labels)
        n_groups, edges_before = len(starts) - 1, run_starts(np.diff(self.indptr)[order])[starts]
        lengths, inside = np.empty(n_groups, np.int64), np.empty((n_groups, 2))
        groups = labels.astype(np.uint32), order, starts
        # Each thread fills its own stretch of these. What stays unused is never touched.
        room = run_starts(np.minimum(np.diff(edges_before), n_groups + 1))
        columns = *Graph._empty(room).arrays[1:], np.empty(room[-1] * count_edges)

        def sum_share(first: int, last: int) -> slice:
            out = lengths, inside, *(column[room[first] :] for column in columns)
            used = loops.sum_groups(self.arrays, groups, out, np.zeros((n_groups, 2)), first, last)
            return slice(room[first], room[first] + used)

        end = 0
        for filled in map_shares(sum_share, edges_before):
            start, end = end, end + filled.stop - filled.start
            for column in columns:
                column[start:end] = column[filled]
        return Graph(run_starts(lengths), *columns[:2])._trimmed(), columns[2][:end], inside.T

    def triangle_counts(self) -> Nodes | None:
        """Triangles on each stored edge, or None if there are too many to count in linear time.

        Needs sorted rows, and is quickest if the nodes with the most edges come first.
        """
        counts, steps = np.empty(len(self.indices), np.uint32), np.zeros(self.n_nodes, np.int64)
        loops.count_steps(self.indptr, self.indices, steps)
        if 2 * steps.sum() > _STEPS_PER_EDGE * len(counts):
            return None
        count = partial(loops.count_triangles, *self.arrays[:2], counts)
        map_shares(lambda *rows: count(np.zeros(self.n_nodes, np.uint8), *rows), run_starts(steps))
        return counts

    def modularity(self, labels: Ints) -> float:
        """Weighted modularity Q; 0 without edges. Each node labelled -1 is a cluster of its own."""
        labels = np.where(labels < 0, labels.max() + 1 + np.arange(len(labels)), labels)
        total = self.degrees.sum()
        if total == 0:
            return 0.0
        inside = self.weight_inside(labels).sum()
        return float(inside / total - ((np.bincount(labels, self.degrees) / total) ** 2).sum())
