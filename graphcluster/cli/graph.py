"""`graphcluster graph`: cluster the nodes of a graph."""

from argparse import Namespace
from functools import partial

from graphcluster.cli import methods
from graphcluster.cli.messages import naming
from graphcluster.cli.outputs import Output, check_outputs
from graphcluster.cli.rows import table_options
from graphcluster.data.inputs.edge_table import settle_weights
from graphcluster.data.inputs.listed import ListedGraph, as_columns
from graphcluster.data.inputs.source import NetworkSource
from graphcluster.data.readers.contents import read_contents
from graphcluster.data.readers.graphs import list_graph
from graphcluster.data.readers.graphs.node_table import add_nodes
from graphcluster.data.readers.tables import TableOptions, read_table
from graphcluster.outputs.writers.graphml import as_text
from graphcluster.support.collector import collector_paused
from graphcluster.support.names import distinct, find_name
from graphcluster.support.phrases import counted

_DRAWING = {"x", "y", "z", "r", "g", "b", "size", "graphics"}


@collector_paused()
def run(arguments: Namespace) -> None:
    methods.check_method(arguments)
    check_outputs(arguments)
    weight, distance = arguments.weight, arguments.distance
    if distance == "":
        weight, distance = "auto", weight
    with naming(arguments.file):
        contents = read_contents(arguments.file, arguments.encoding)
        listed = list_graph(contents, arguments.format, table_options(arguments))
    _read_nodes(listed, arguments)
    with naming(arguments.file):
        weight = None if weight.lower() == "none" else weight
        settle_weights(listed, weight, distance, arguments.negative)
    result = methods.fit(NetworkSource(list(listed.nodes), listed), arguments)

    n_nodes, n_edges, directed = len(listed.nodes), len(listed.tails), listed.is_directed()
    kind = "directed edge" if directed else "edge"
    notes = [f"Read {counted(n_nodes, 'node')} and {counted(n_edges, kind)}"]
    notes += listed.attributes["reading"].splitlines()
    facts = {
        "n_nodes": n_nodes,
        "n_edges": n_edges,
        "directed": directed,
        "weight": listed.attributes["weight_from"] or None,
        "method": arguments.merge,
    }
    output, given = Output(arguments, notes, facts), _node_columns(listed, arguments.all_columns)
    output.add_result(result)
    output.writers["html"] = partial(output.write_page, result, None, given)
    output.deliver(given)


def _read_nodes(graph: ListedGraph, arguments: Namespace) -> None:
    """Add the table of --nodes, and spell the names in --features as the nodes have them."""
    table = None
    if arguments.nodes:
        with naming(arguments.nodes):
            contents = read_contents(arguments.nodes, arguments.encoding)
            options = TableOptions(arguments.delimiter, arguments.decimal)
            add_nodes(graph, table := read_table(contents, options))
    if arguments.features:
        names = list(map(str, as_columns(graph.nodes.values())))
        lists = ([each] if each in names else each.split(",") for each in arguments.features)
        arguments.features = [find_name(n.strip(), names) or n for each in lists for n in each]
        if table:  # refuse numbers whose decimal mark is in doubt
            table.values([name for name in arguments.features if name in table.names])


def _node_columns(graph: ListedGraph, everything: bool) -> dict[str, list[str]]:
    """Each node's id and attributes, without those that only draw it or repeat its id."""
    ids = list(map(str, graph.nodes))
    names, columns = ["node"], [ids]
    for name, values in as_columns(graph.nodes.values()).items():
        cells = ["" if value is None else as_text(value) for value in values]
        if everything or (name not in _DRAWING and cells != ids):
            names.append(name)
            columns.append(cells)
    return dict(zip(distinct(names), columns, strict=True))
