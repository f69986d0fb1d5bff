"""A table of nodes, which Gephi writes beside the table of edges."""

from graphcluster.data.inputs.edge_table import node_ids
from graphcluster.data.inputs.features import id_column
from graphcluster.data.inputs.listed import ListedGraph
from graphcluster.data.readers.tables import Table
from graphcluster.data.tables.numbers import as_objects
from graphcluster.support.phrases import counted, listing


def add_nodes(graph: ListedGraph, table: Table) -> None:
    """Give the nodes the table's columns. A node that no edge mentions is added, with no links."""
    key = id_column(table.names) or table.names[0]
    known = list(graph.nodes)
    # Both files' names are read together, so that 7 and "7" are one node.
    ids = node_ids([*map(str, known), *table.texts([key])[key]])
    by_id, seen, added = dict(zip(ids, known, strict=False)), set(), []
    columns = {name: as_objects(table.cells[name]) for name in table.names if name != key}
    for place, (row, node) in enumerate(zip(table.cells.index, ids[len(known) :], strict=True)):
        if node is None or node in seen:
            fault = "the node has no name" if node is None else f"{node!r} is listed twice"
            raise ValueError(f"row {row}, column {key!r}: {fault}")
        seen.add(node)
        added += [node] * (node not in by_id)
        record = graph.nodes.setdefault(by_id.get(node, node), {})
        record |= {name: v[place] for name, v in columns.items() if v[place] is not None}
    if len(added) == len(seen):
        raise ValueError(
            f"column {key!r} names no node of the graph, starting with {added[0]!r}: "
            "call the column of nodes Id, or put it first"
        )
    if added:
        graph.notes.append(f"{counted(len(added), 'node')} with no edge: {listing(added, 5)}")
