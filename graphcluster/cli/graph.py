"""`graphcluster graph`: cluster the nodes of a graph."""

from argparse import Namespace
from functools import partial
from itertools import chain

from graphcluster.cli import methods
from graphcluster.cli.outputs import Output, naming
from graphcluster.data.inputs.edge_table import node_ids, settle_weights
from graphcluster.data.inputs.features import id_column
from graphcluster.data.inputs.listed import ListedGraph, as_columns
from graphcluster.data.inputs.source import NetworkSource
from graphcluster.data.readers.contents import read_contents
from graphcluster.data.readers.graphs import list_graph
from graphcluster.data.readers.tables import read_table
from graphcluster.data.readers.tables.table import Table, TableOptions
from graphcluster.data.tables.cells import as_objects
from graphcluster.outputs.writers.graphml import as_text
from graphcluster.support.runtime import collector_paused
from graphcluster.support.text import counted, distinct, find_name, listing

_DRAWING = {"x", "y", "z", "r", "g", "b", "size", "graphics"}


@collector_paused()
def run(arguments: Namespace) -> None:
    methods.check_method(arguments)
    weight, distance = arguments.weight, arguments.distance
    if distance == "":
        weight, distance = "auto", weight
    with naming(arguments.file):
        listed = list_graph(*methods.open_input(arguments), arguments.format)
    _read_nodes(listed, arguments)
    with naming(arguments.file):
        weight = None if weight.lower() == "none" else weight
        settle_weights(listed, weight, distance, arguments.negative)
    is_attribute = any(arguments.known in values for values in listed.nodes.values())
    source = NetworkSource(list(listed.nodes), listed)
    result = methods.fit(source, arguments, arguments.known if is_attribute else None)

    n_nodes, n_edges, directed = len(listed.nodes), len(listed.tails), listed.is_directed()
    edges = counted(n_edges, "directed edge" if directed else "edge")
    notes = f"Read {counted(n_nodes, 'node')} and {edges}\n{listed.attributes['reading']}"
    facts: dict = {"n_nodes": n_nodes, "n_edges": n_edges, "directed": directed}
    facts["weight"] = listed.attributes["weight_from"] or None
    output = Output(arguments, notes.splitlines(), facts)
    carried = _node_columns(listed, arguments.all_columns)
    output.add_result(result)
    output.writers["html"] = partial(output.write_page, result, None, carried)
    output.deliver(carried)


def _read_nodes(graph: ListedGraph, arguments: Namespace) -> None:
    """Add the table of --nodes, and spell the names in --features as the nodes have them."""
    table = None
    if arguments.nodes:
        with naming(arguments.nodes):
            contents = read_contents(arguments.nodes, arguments.encoding)
            table = read_table(contents, TableOptions(arguments.delimiter, arguments.decimal))
            _add_nodes(graph, table)
    if arguments.features:
        names = list(map(str, dict.fromkeys(chain(*graph.nodes.values()))))
        lists = ([each] if each in names else each.split(",") for each in arguments.features)
        arguments.features = [find_name(n.strip(), names) or n for each in lists for n in each]
        if table:  # refuse numbers whose decimal mark is in doubt
            table.values([name for name in arguments.features if name in table.names])


def _add_nodes(graph: ListedGraph, table: Table) -> None:
    """Give the nodes the table's columns. A node that no edge mentions is added, with no links."""
    key, linked = id_column(table.names) or table.names[0], list(graph.nodes)
    # Both files' names are read together, so that 7 and "7" are one node.
    ids = node_ids([*map(str, linked), *table.texts([key])[key]])
    by_id, seen = dict(zip(ids, linked, strict=False)), set()
    columns = {name: as_objects(table.cells[name]) for name in table.names if name != key}
    for place, node in enumerate(ids[len(linked) :]):
        if node is None or node in seen:
            fault = "the node has no name" if node is None else f"{node!r} is listed twice"
            raise ValueError(f"row {table.cells.index[place]}, column {key!r}: {fault}")
        seen.add(node)
        record = graph.nodes.setdefault(by_id.get(node, node), {})
        record |= {name: v[place] for name, v in columns.items() if v[place] is not None}
    if seen.isdisjoint(by_id):
        remedy = "call the column of nodes Id, or put it first"
        raise ValueError(f"column {key!r} names no node of the graph: {remedy}")
    if added := list(graph.nodes)[len(linked) :]:
        graph.notes.append(f"{counted(len(added), 'node')} with no edge: {listing(added, 5)}")


def _node_columns(graph: ListedGraph, everything: bool) -> dict[str, list[str]]:
    """Each node's id and attributes, without those that only draw it or repeat its id."""
    ids, columns = list(map(str, graph.nodes)), {}
    for name, values in as_columns(graph.nodes.values()).items():
        show = str if set(map(type, values)) <= {str, int, float, type(None)} else as_text
        cells = ["" if value is None else show(value) for value in values]
        if everything or (name not in _DRAWING and cells != ids):
            columns[name] = cells
    return dict(zip(distinct(["node", *columns]), [ids, *columns.values()], strict=True))
