"""Collecting a graph from a format that gives its nodes and edges one at a time."""

import itertools
from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np

from graphcluster.data.inputs.listed import Attributes, ListedGraph
from graphcluster.support.phrases import listing

MAX_UNLISTED_NODES = 1_000_000


@dataclass
class Draft:
    nodes: dict[Hashable, Attributes] = field(default_factory=dict)
    edges: list[tuple[Hashable, Hashable, Attributes]] = field(default_factory=list)
    directed: bool | None = None  # None if the file does not say.
    attributes: Attributes = field(default_factory=dict)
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

    def finish(self) -> ListedGraph:
        ends = [end for edge in self.edges for end in edge[:2]]
        unlisted: dict[Hashable, Attributes] = {
            n: {} for n in dict.fromkeys(ends) if n not in self.nodes
        }
        nodes, notes = self.nodes | unlisted, list(self.notes)
        if self.nodes and unlisted:
            notes.append(f"Added nodes that only the edges mention: {listing(unlisted, 3)}")
        position = dict(zip(nodes, itertools.count()))
        numbers = np.fromiter(map(position.__getitem__, ends), np.int64, len(ends))
        graph = ListedGraph(nodes, numbers[::2], numbers[1::2], {}, self.directed, self.attributes)
        graph.notes, graph.records = notes, [values for _, _, values in self.edges]
        return graph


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
