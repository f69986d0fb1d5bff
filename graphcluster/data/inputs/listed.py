"""A graph exactly as a file, a table or another library lists it, with its edges as columns."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress
from operator import methodcaller
from typing import TYPE_CHECKING, Any

import numpy as np

from graphcluster.data.inputs.edges import Edges, checked_arcs
from graphcluster.support.arrays import Ints

if TYPE_CHECKING:
    import networkx as nx


Attributes = dict[str, Any]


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
    records: list[Attributes] | None = None  # Each edge's attributes, which `columns` override.
    keys: list[Hashable] | None = None  # Of a multigraph's edges, if they have their own.

    def edge_attributes(self) -> list[Any]:
        return list(dict.fromkeys(chain(self.columns, *self.records or ())))

    def values(self, name: Any) -> list[Any]:
        """Of one attribute of the edges."""
        if name in self.columns:
            return self.columns[name]
        return [record.get(name) for record in self.records or ()]

    def is_directed(self) -> bool:
        """If the file does not say, whether it lists some edge both ways and none twice."""
        if self.directed is not None:
            return bool(self.directed)
        return self._has_repeats(either_way=True) and not self._has_repeats(either_way=False)

    def kind(self) -> str:
        """The simplest of NetworkX's classes that loses no edge."""
        is_directed = self.is_directed()
        is_multi = self.keys is not None or self._has_repeats(either_way=not is_directed)
        return "Multi" * is_multi + ("DiGraph" if is_directed else "Graph")

    def edge_records(self) -> list[Attributes]:
        return _with_columns(self.records or [{} for _ in range(len(self.tails))], self.columns)

    def to_networkx(self) -> nx.Graph:
        import networkx as nx

        graph, records = getattr(nx, self.kind())(), self.edge_records()
        ids = np.fromiter(self.nodes, object, len(self.nodes))
        graph.graph.update(self.attributes)
        graph.add_nodes_from(self.nodes.items())
        keys = () if self.keys is None else (self.keys,)
        graph.add_edges_from(zip(ids[self.tails], ids[self.heads], *keys, records, strict=True))
        return graph

    def arcs(self, weight: Any) -> Edges:
        """Every edge with its checked weight, which is 1 if it has none."""
        if weight is not None and (weight in self.columns or weight in self.edge_attributes()):
            return checked_arcs(self.tails, self.heads, self.values(weight), list(self.nodes))
        if weight not in ("weight", None) and len(self.tails):
            warnings.warn(f"no edge has the attribute {weight!r}, so all weigh 1", stacklevel=2)
        return Edges(self.tails, self.heads, np.ones(len(self.tails)))

    def _has_repeats(self, either_way: bool) -> bool:
        ends = self.tails, self.heads
        tails, heads = (np.minimum(*ends), np.maximum(*ends)) if either_way else ends
        return not np.diff(np.sort(tails << 32 | heads)).all()


def _with_columns(records: list[Attributes], columns: dict[str, list[Any]]) -> list[Attributes]:
    """In place. A value of None removes the attribute."""
    for name, values in columns.items():
        for record, value in zip(records, values, strict=True):
            if value is not None:
                record[name] = value
            else:
                record.pop(name, None)
    return records


def as_columns(records: Collection[Attributes], defaults: Any = None) -> dict[Any, list[Any]]:
    """The values of each attribute, with its default, or else None, where a record lacks it."""
    defaults = defaults if isinstance(defaults, dict) else {}
    names = dict.fromkeys(chain(*records, defaults))
    return {n: list(map(methodcaller("get", n, defaults.get(n)), records)) for n in names}


def from_networkx(network: nx.Graph, weight: Any) -> ListedGraph:
    """A copy, at a fraction of the cost of `network.copy()`: C-level iterators walk the edges."""
    nodes = {node: dict(values) for node, values in network.nodes(data=True)}
    adjacency, ids = dict(network.adjacency()), list(nodes)
    rows = [adjacency[node] for node in ids]
    tails = np.repeat(np.arange(len(ids)), [len(row) for row in rows])
    neighbors: Any = chain.from_iterable(rows)
    if ids != list(range(len(ids))):
        neighbors = map(dict(zip(ids, range(len(ids)), strict=True)).__getitem__, neighbors)
    heads = np.fromiter(neighbors, np.int64, len(tails))
    found: Any = chain.from_iterable(row.values() for row in rows)
    if not network.is_directed():
        once = tails <= heads
        tails, heads, found = tails[once], heads[once], compress(found, once.tobytes())
    records, keys = list(found), None
    if network.is_multigraph():
        repeats, keys = [len(bundle) for bundle in records], list(chain.from_iterable(records))
        tails, heads = np.repeat(tails, repeats), np.repeat(heads, repeats)
        records = [record for bundle in records for record in bundle.values()]
    names = set(chain.from_iterable(records))
    columns = {weight: [record.get(weight) for record in records]} if weight in names else {}
    others = list(map(dict, records)) if names - {weight} else None
    directed, attributes = network.is_directed(), dict(network.graph)
    return ListedGraph(
        nodes, tails, heads, columns, directed, attributes, records=others, keys=keys
    )


def igraph_ids(graph: Any) -> Sequence[Any]:
    """The vertices' names if all differ, and otherwise their numbers."""
    names = graph.vs["name"] if "name" in graph.vs.attributes() else []
    return names if len(set(names) - {None}) == graph.vcount() else range(graph.vcount())


def from_igraph(graph: Any) -> ListedGraph:
    def columns(items: Any) -> dict[str, list[Any]]:
        """igraph's readers leave NaN where a number is absent."""
        return {
            name: [None if isinstance(v, float) and v != v else v for v in items[name]]
            for name in items.attributes()
        }

    records = _with_columns([{} for _ in range(graph.vcount())], columns(graph.vs))
    nodes = dict(zip(igraph_ids(graph), records, strict=True))
    ends = np.fromiter(chain.from_iterable(graph.get_edgelist()), np.int64, 2 * graph.ecount())
    directed, attributes = graph.is_directed(), {name: graph[name] for name in graph.attributes()}
    return ListedGraph(nodes, ends[::2], ends[1::2], columns(graph.es), directed, attributes)
