"""A graph from a format that gives its nodes and edges one at a time."""

import itertools
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from graphcluster.data.inputs.listed import Attributes, ListedGraph
from graphcluster.support.phrases import listing

Nodes = dict[Hashable, Attributes]
Edges = list[tuple[Any, Any, Attributes]]


def collect(
    nodes: Iterable[tuple], edges: Edges, directed: bool | None = None, by_label: bool = False
) -> ListedGraph:
    """A node may be listed twice, or only as the end of an edge.

    With `by_label`, the nodes' labels replace their ids, provided that each has one of its own.
    """
    listed: Nodes = {}
    for number, (node, values) in enumerate(nodes, 1):
        if node is None:
            raise ValueError(f"node number {number} has no id")
        listed.setdefault(node, {}).update(values)
    ends = [end for edge in edges for end in edge[:2]]
    unlisted: Nodes = {end: {} for end in dict.fromkeys(ends) if end not in listed}
    if None in unlisted:
        raise ValueError(f"edge number {ends.index(None) // 2 + 1} lacks its source or its target")
    every = listed | unlisted
    position = dict(zip(every, itertools.count()))
    numbers = np.fromiter(map(position.__getitem__, ends), np.int64, len(ends))
    labels = [values.get("label") for values in every.values()] if by_label else []
    if len({label for label in labels if isinstance(label, str | int)} - {""}) == len(every):
        every = dict(zip(labels, every.values(), strict=True))
    graph = ListedGraph(every, numbers[::2], numbers[1::2], {}, directed)
    graph.records = [values for _, _, values in edges]
    if listed and unlisted:
        graph.notes.append(f"Added nodes that only the edges mention: {listing(unlisted, 3)}")
    return graph


def number_or_text(text: str) -> Any:
    if "_" not in text:  # Python would read 1_2 as 12.
        for kind in (int, float):
            try:
                return kind(text)
            except ValueError:
                continue
    return text
