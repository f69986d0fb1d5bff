"""The clustered data in a saved result: ids, and the rows, matrix or graph."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from graphcluster.inputs.source import Source
from graphcluster.saved.archive import Reader, Writer
from graphcluster.saved.table import read_table, write_table

SOURCE_FIELDS = ("ids", "points", "columns", "matrix", "weight", "sample_weight")
_GRAPH_KINDS = ("Graph", "DiGraph", "MultiGraph", "MultiDiGraph")


def write_source(archive: Writer, source: Source) -> None:
    write_table(archive, source.table)
    if source.table is not None and source.points is source.table.cells:
        source = replace(source, points=None)  # not twice
    archive.put_fields("source", source, SOURCE_FIELDS)
    if source.network is None:
        archive.put("network/kind", None)
    else:
        _write_network(archive, source.network, source.ids)


def read_source(archive: Reader) -> Source:
    fields = archive.get_fields("source", SOURCE_FIELDS)
    kind, table = archive.get("network/kind"), read_table(archive)
    if table is not None and fields["points"] is None:
        fields["points"] = table.cells
    network = kind and _read_network(archive, kind, fields["ids"])
    return Source(**fields, network=network, table=table)


def _write_network(archive: Writer, network: Any, ids: Sequence[Any]) -> None:
    row = {node: number for number, node in enumerate(ids)}
    keyed = {"keys": True} if network.is_multigraph() else {}
    edges = list(network.edges(data=True, **keyed))
    archive.put("network/kind", _GRAPH_KINDS[network.is_directed() + 2 * network.is_multigraph()])
    archive.put("network/tails", np.array([row[edge[0]] for edge in edges], np.int64))
    archive.put("network/heads", np.array([row[edge[1]] for edge in edges], np.int64))
    archive.put("network/keys", [edge[2] for edge in edges] if keyed else None)
    archive.put("network/graph", network.graph)
    archive.put("network/nodes", _to_columns([network.nodes[node] for node in ids]))
    archive.put("network/edges", _to_columns([edge[-1] for edge in edges]))


def _read_network(archive: Reader, kind: str, ids: Sequence[Any]) -> Any:
    import networkx as nx

    if kind not in _GRAPH_KINDS:
        raise ValueError(f"{kind!r} is no kind of graph")
    network = getattr(nx, kind)()
    network.graph.update(archive.get("network/graph"))
    node_data = _from_columns(archive.get("network/nodes"), len(ids))
    network.add_nodes_from(zip(ids, node_data, strict=True))
    ends = archive.get_fields("network", ("tails", "heads")).values()
    columns = [[ids[row] for row in rows.tolist()] for rows in ends]
    if network.is_multigraph():
        columns.append(archive.get("network/keys"))
    columns.append(_from_columns(archive.get("network/edges"), len(columns[0])))
    network.add_edges_from(zip(*columns, strict=True))
    return network


def _to_columns(records: list[dict[Any, Any]]) -> list[list[Any]]:
    """[name, holders, values] for each attribute. Holders are positions, or None for all."""
    columns: dict[Any, tuple[list[int], list[Any]]] = defaultdict(lambda: ([], []))
    for position, record in enumerate(records):
        for name, value in record.items():
            holders, values = columns[name]
            holders.append(position)
            values.append(value)
    return [
        [name, holders if len(holders) < len(records) else None, values]
        for name, (holders, values) in columns.items()
    ]


def _from_columns(columns: list[list[Any]], count: int) -> list[dict[Any, Any]]:
    records: list[dict[Any, Any]] = [{} for _ in range(count)]
    for name, holders, values in columns:
        for position, value in zip(holders or range(count), values, strict=True):
            records[position][name] = value
    return records
