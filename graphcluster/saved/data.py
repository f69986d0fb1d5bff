"""The clustered data in a saved result: ids, and the rows, matrix or graph."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from graphcluster.inputs.listed import LazyNetwork, ListedGraph, from_networkx
from graphcluster.inputs.source import Source
from graphcluster.saved.archive import Reader, Writer
from graphcluster.saved.table import read_table, write_table

SOURCE_FIELDS = ("ids", "points", "columns", "matrix", "weight", "sample_weight")


def write_source(archive: Writer, source: Source) -> None:
    write_table(archive, source.table)
    if source.table is not None and source.points is source.table.cells:
        source = replace(source, points=None)  # not twice
    archive.put_fields("source", source, SOURCE_FIELDS)
    if (network := source.network) is None:
        archive.put("network/kind", None)
        return
    graph = network.listed if isinstance(network, LazyNetwork) else from_networkx(network, None)
    archive.put("network/kind", graph.kind())
    archive.put_fields("network", graph, ("tails", "heads", "keys"))
    archive.put("network/graph", graph.attributes)
    archive.put("network/nodes", _to_columns(list(graph.nodes.values())))
    archive.put("network/edges", _to_columns(graph.edge_records()))


def read_source(archive: Reader) -> Source:
    fields = archive.get_fields("source", SOURCE_FIELDS)
    ids, kind, table = fields["ids"], archive.get("network/kind"), read_table(archive)
    if table is not None and fields["points"] is None:
        fields["points"] = table.cells
    if kind is None:
        return Source(**fields, table=table)
    graph = ListedGraph(
        dict(zip(ids, _from_columns(archive.get("network/nodes"), len(ids)), strict=True)),
        columns={},
        directed="Di" in kind,
        attributes=archive.get("network/graph"),
        **archive.get_fields("network", ("tails", "heads", "keys")),
    )
    graph.records = _from_columns(archive.get("network/edges"), len(graph.tails))
    return Source(**fields, network=graph.to_networkx())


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
