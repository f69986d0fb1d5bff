"""What every graph reader returns: nodes and edges exactly as the file lists them."""

import itertools
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

import networkx as nx
import numpy as np

from graphcluster.support.arrays import Ints
from graphcluster.support.names import folded
from graphcluster.support.phrases import listing

Attributes = dict[str, Any]

MAX_UNLISTED_NODES = 1_000_000


@dataclass
class Draft:
    nodes: dict[Hashable, Attributes] = field(default_factory=dict)
    edges: list[tuple[Hashable, Hashable, Attributes]] = field(default_factory=list)
    directed: bool | None = None  # None if the file does not say.
    attributes: Attributes = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)  # Other names for edge attributes.
    notes: list[str] = field(default_factory=list)

    def add_node(self, node: Hashable, attributes: Attributes) -> None:
        if node is None:
            raise ValueError(f"node number {len(self.nodes) + 1} has no id")
        self.nodes.setdefault(node, {}).update(attributes)

    def add_edge(self, source: Hashable, target: Hashable, attributes: Attributes) -> None:
        if source is None or target is None:
            raise ValueError(f"edge number {len(self.edges) + 1} lacks its source or its target")
        self.edges.append((source, target, attributes))

    def name_nodes_by(self, attribute: str) -> None:
        """Replace serial numbers by names, provided that every node has one of its own."""
        names = {node: values.get(attribute) for node, values in self.nodes.items()}
        if not all(isinstance(name, str | int) and name != "" for name in names.values()):
            return
        ends = {end for edge in self.edges for end in edge[:2]}
        if len(set(names.values())) < len(names) or not ends <= names.keys():
            return
        self.nodes = {names[node]: values for node, values in self.nodes.items()}
        self.edges = [(names[u], names[v], values) for u, v, values in self.edges]

    def doubts(self, graph: nx.Graph) -> list[str]:
        """Signs that one node has been spelled in two ways in the finished `graph`."""
        doubts = []
        if self.nodes and (unlisted := [node for node in graph if node not in self.nodes]):
            doubts.append(f"Added nodes that only the edges mention: {listing(unlisted, 3)}")
        first: dict[str, str] = {}
        alike = [
            f"{first[key]!r} and {node!r}"
            for node in graph
            if isinstance(node, str)
            and first.setdefault(key := folded(node).rstrip("."), node) != node
        ]
        if alike:
            doubts.append(f"Kept apart, though their names are alike: {listing(alike, 3)}")
        return doubts

    def to_networkx(self) -> nx.Graph:
        """The simplest kind of graph that loses no edge."""
        graph = self._kind()()
        graph.graph.update(self.attributes)
        graph.add_nodes_from(self.nodes.items())
        graph.add_edges_from(self.edges)
        return graph

    def _kind(self) -> type[nx.Graph]:
        numbers: dict[Hashable, int] = defaultdict(itertools.count().__next__)
        tails, heads = (
            np.fromiter(map(numbers.__getitem__, map(itemgetter(end), self.edges)), np.int64)
            for end in (0, 1)
        )
        if _has_repeats(tails, heads):
            return nx.MultiDiGraph if self.directed else nx.MultiGraph
        if self.directed:
            return nx.DiGraph
        if not _has_repeats(np.minimum(tails, heads), np.maximum(tails, heads)):
            return nx.Graph
        return nx.DiGraph if self.directed is None else nx.MultiGraph


def _has_repeats(tails: Ints, heads: Ints) -> bool:
    return not np.diff(np.sort(tails << 32 | heads)).all()


def numbered_nodes(count: int, text: str) -> dict[Hashable, Attributes]:
    """Nodes 1 to `count`, unless a header claims far more than its file could describe."""
    if not 0 <= count <= len(text) + MAX_UNLISTED_NODES:
        raise ValueError(
            f"the header claims {count:,} nodes in a file of {len(text):,} characters; "
            f"the limit is one for each character, plus {MAX_UNLISTED_NODES:,}"
        )
    return {node: {} for node in range(1, count + 1)}


def number_or_text(text: str) -> int | float | str:
    if "_" not in text:  # Python would read 1_2 as 12.
        for kind in (int, float):
            try:
                return kind(text)
            except ValueError:
                continue
    return text
