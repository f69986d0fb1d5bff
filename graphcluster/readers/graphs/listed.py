"""A graph exactly as its file lists it, with the edges held as columns."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from graphcluster.inputs.source import DIMENSION_KEY, Edges, Source
from graphcluster.support.arrays import Ints
from graphcluster.support.names import folded
from graphcluster.support.phrases import listing

if TYPE_CHECKING:
    import networkx as nx


Attributes = dict[str, Any]

NULL = object()  # JSON's null in a column, where None is taken.


@dataclass
class ListedGraph:
    nodes: dict[Hashable, Attributes]
    tails: Ints  # Positions among the nodes.
    heads: Ints
    columns: dict[str, list[Any]]  # The edges' attributes. None is an absent value.
    directed: bool | None = None  # None if the file does not say.
    attributes: Attributes = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)  # Other names for the columns.
    notes: list[str] = field(default_factory=list)

    def edge(self, position: int) -> tuple[Hashable, Hashable]:
        ids = list(self.nodes)
        return ids[self.tails[position]], ids[self.heads[position]]

    def doubts(self) -> list[str]:
        """Signs that one node has been spelled in two ways."""
        first: dict[str, str] = {}
        alike = [
            f"{first[key]!r} and {node!r}"
            for node in self.nodes
            if isinstance(node, str)
            and first.setdefault(key := folded(node).rstrip("."), node) != node
        ]
        return [f"Kept apart, though their names are alike: {listing(alike, 3)}"] if alike else []

    def is_directed(self) -> bool:
        """If the file does not say, whether it lists some edge both ways and none twice."""
        if self.directed is not None:
            return bool(self.directed)
        return self._repeats_either_way() and not _has_repeats(self.tails, self.heads)

    def to_networkx(self) -> nx.Graph:
        """The simplest kind of graph that loses no edge."""
        import networkx as nx

        if self.is_directed():
            graph = nx.MultiDiGraph() if _has_repeats(self.tails, self.heads) else nx.DiGraph()
        else:
            graph = nx.MultiGraph() if self._repeats_either_way() else nx.Graph()
        records: list[Attributes] = [{} for _ in range(len(self.tails))]
        for name, values in self.columns.items():
            for record, value in zip(records, values, strict=True):
                if value is not None:
                    record[name] = None if value is NULL else value
        ids = np.fromiter(self.nodes, object, len(self.nodes))
        graph.graph.update(self.attributes)
        graph.add_nodes_from(self.nodes.items())
        graph.add_edges_from(zip(ids[self.tails], ids[self.heads], records, strict=True))
        return graph

    def to_source(self, with_network: bool) -> Source:
        """Data to cluster. The NetworkX graph costs more than the fit, which seldom needs it."""
        weights = np.ones(len(self.tails))
        if "weight" in self.columns:
            weights = np.nan_to_num(np.array(self.columns["weight"], np.float64), nan=1)
        network = self.to_networkx() if with_network or DIMENSION_KEY in self.attributes else None
        return Source(
            list(self.nodes), network=network, arcs=Edges(self.tails, self.heads, weights)
        )

    def _repeats_either_way(self) -> bool:
        return _has_repeats(np.minimum(self.tails, self.heads), np.maximum(self.tails, self.heads))


def _has_repeats(tails: Ints, heads: Ints) -> bool:
    return not np.diff(np.sort(tails << 32 | heads)).all()
