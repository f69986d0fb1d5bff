"""The clustered data in a saved result: ids, and the rows, matrix or graph."""

from collections import defaultdict
from typing import Any

from graphcluster.inputs.listed import ListedGraph
from graphcluster.inputs.source import MatrixSource, NetworkSource, PointSource, Source, TableSource
from graphcluster.saved.archive import Reader, Writer
from graphcluster.saved.table import read_table, write_table

SOURCE_FIELDS = ("ids", "columns", "sample_weight")
EDGE_FIELDS = ("tails", "heads", "keys")
_OF_ONE_KIND = ("source/points", "source/matrix", "source/weight", "table/columns", "network/kind")


def write_source(archive: Writer, source: Source) -> None:
    archive.put_fields("source", source, SOURCE_FIELDS)
    archive.values |= dict.fromkeys(_OF_ONE_KIND)
    if isinstance(source, TableSource):
        write_table(archive, source.table)
        archive.put("source/points", None if source.points is source.table.cells else source.points)
    elif isinstance(source, NetworkSource):
        graph = source.graph
        archive.put("source/weight", source.weight)
        archive.put("network/kind", graph.kind())
        archive.put_fields("network", graph, EDGE_FIELDS)
        archive.put("network/graph", graph.attributes)
        archive.put("network/nodes", _to_columns(list(graph.nodes.values())))
        archive.put("network/edges", _to_columns(graph.edge_records()))
    elif isinstance(source, PointSource):
        archive.put("source/points", source.points)
    else:
        archive.put("source/matrix", source.data)


def read_source(archive: Reader) -> Source:
    fields, points = archive.get_fields("source", SOURCE_FIELDS), archive.get("source/points")
    if table := read_table(archive):
        return TableSource(**fields, points=table.cells if points is None else points, table=table)
    if points is not None:
        return PointSource(**fields, points=points)
    if (kind := archive.get("network/kind")) is None:
        return MatrixSource(**fields, matrix=archive.get("source/matrix"))
    ids, weight = fields["ids"], archive.get("source/weight")
    graph = ListedGraph(
        dict(zip(ids, _from_columns(archive.get("network/nodes"), len(ids)), strict=True)),
        columns={},
        directed="Di" in kind,
        attributes=archive.get("network/graph"),
        **archive.get_fields("network", EDGE_FIELDS),
    )
    graph.records = _from_columns(archive.get("network/edges"), len(graph.tails))
    if weight in graph.edge_attributes():
        graph.columns[weight] = graph.values(weight)
    return NetworkSource(**fields, graph=graph, weight=weight)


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
