"""`graphcluster graph`: cluster the nodes of a graph."""

from argparse import Namespace

import networkx as nx

from graphcluster.cli import methods, outputs
from graphcluster.cli.messages import naming
from graphcluster.cli.report import Report
from graphcluster.readers.graphs import read_graph
from graphcluster.support.collector import collector_paused
from graphcluster.support.names import distinct
from graphcluster.support.phrases import counted
from graphcluster.writers.graphml.document import as_text

_DRAWING = {"x", "y", "z", "r", "g", "b", "size", "graphics"}
_READING_OPTIONS = [
    *("format", "negative", "source", "target"),
    *("header", "delimiter", "decimal", "sheet", "encoding"),
]


@collector_paused()
def run(arguments: Namespace) -> None:
    methods.check_method(arguments)
    outputs.check_outputs(arguments)
    weight, distance = arguments.weight, arguments.distance
    if distance == "":
        weight, distance = "auto", weight
    with naming(arguments.file):
        graph = read_graph(
            arguments.file,
            weight=None if weight.lower() == "none" else weight,
            distance=distance,
            **{option: getattr(arguments, option) for option in _READING_OPTIONS},
        )
    result = methods.fit(graph, arguments)

    n_nodes, n_edges = len(graph), graph.number_of_edges()
    kind = "directed edge" if graph.is_directed() else "edge"
    notes = [f"Read {counted(n_nodes, 'node')} and {counted(n_edges, kind)}"]
    notes += graph.graph["reading"].splitlines()
    facts = {
        "n_nodes": n_nodes,
        "n_edges": n_edges,
        "directed": graph.is_directed(),
        "weight": graph.graph["weight_from"] or None,
        "method": arguments.merge,
    }
    outputs.deliver(
        arguments,
        _node_columns(graph, arguments.all_columns),
        Report(result.labels, notes, result, details=facts),
        outputs.result_writers(result, arguments),
    )


def _node_columns(graph: nx.Graph, everything: bool) -> dict[str, list[str]]:
    """Each node's id and attributes, without those that only draw it or repeat its id."""
    ids = list(map(str, graph))
    records = [values for _, values in graph.nodes(data=True)]
    names, columns = ["node"], [ids]
    for name in dict.fromkeys(name for record in records for name in record):
        cells = ["" if (v := record.get(name)) is None else as_text(v) for record in records]
        if everything or (name not in _DRAWING and cells != ids):
            names.append(name)
            columns.append(cells)
    return dict(zip(distinct(names), columns, strict=True))
