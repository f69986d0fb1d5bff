"""The clustered data in a saved result: its ids, and the points, table, matrix or graph."""

from collections import defaultdict
from typing import Any

from graphcluster.data.inputs.listed import ListedGraph
from graphcluster.data.inputs.source import (
    MatrixSource,
    NetworkSource,
    PointSource,
    Source,
    TableSource,
)
from graphcluster.data.tables.columns import ID, IGNORED, NUMBER, Column
from graphcluster.data.tables.filling import Donors
from graphcluster.data.tables.preparation import CodedTable, Preparation
from graphcluster.data.tables.scales import Scales
from graphcluster.outputs.saved.archive import Reader, Writer

SOURCE_FIELDS = ("ids", "columns", "sample_weight", "coordinates", "link_share")
EDGE_FIELDS = ("tails", "heads", "keys")
_OF_ONE_KIND = ("source/points", "source/matrix", "source/weight", "table/columns", "network/kind")
COLUMN_FIELDS = (
    "name",
    "kind",
    "is_used",
    "levels",
    "date_format",
    "filler",
    "empty_codes",
    "given_weight",
)
TABLE_FIELDS = ("cells", "counts", "most_clusters", "is_weighted")
PREPARATION_FIELDS = ("weights", "measured", "n_levels", "loadings", "fold", "blur")
SCALE_FIELDS = ("origins", "knees", "centres", "spreads")
DONOR_FIELDS = ("values", "is_empty", "weights", "rates", "bandwidths")


def write_source(archive: Writer, source: Source) -> None:
    archive.put_fields("source", source, SOURCE_FIELDS)
    archive.values |= dict.fromkeys(_OF_ONE_KIND)
    if isinstance(source, TableSource):
        _write_table(archive, source.table)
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
    if table := _read_table(archive):
        return TableSource(**fields, points=table.cells if points is None else points, table=table)
    if points is not None:
        return PointSource(**fields, points=points)
    if (kind := archive.get("network/kind")) is None:
        return MatrixSource(**fields, matrix=archive.get("source/matrix"))
    ids = fields["ids"]
    graph = ListedGraph(
        dict(zip(ids, _from_columns(archive.get("network/nodes"), len(ids)), strict=True)),
        columns={},
        directed="Di" in kind,
        attributes=archive.get("network/graph"),
        **archive.get_fields("network", EDGE_FIELDS),
    )
    graph.records = _from_columns(archive.get("network/edges"), len(graph.tails))
    return NetworkSource(**fields, graph=graph, weight=archive.get("source/weight"))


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


def _write_table(archive: Writer, table: CodedTable) -> None:
    assert table.preparation is not None
    records = [{field: getattr(c, field) for field in COLUMN_FIELDS} for c in table.columns]
    archive.put("table/columns", records)
    archive.put_fields("table", table, TABLE_FIELDS)
    archive.put_fields("table", table.preparation, PREPARATION_FIELDS)
    archive.put_fields("table/scales", table.preparation.scales, SCALE_FIELDS)
    archive.put_fields("table/donors", table.preparation.donors, DONOR_FIELDS)


def columns_noted_by_the_command(
    metadata: dict[str, Any],
) -> tuple[list[Column], list[Column]] | None:
    """Up to version 3 a result held no table, and the command noted the columns in its metadata.

    Returns all the columns, and the used ones in the order of the points.
    """
    try:
        note = metadata["table"]
        every = [Column(n, ID if n == note["id"] else IGNORED, False) for n in note["all_columns"]]
        pairs = zip(note["columns"], note["medians"], strict=True)
        return every, [Column(name, NUMBER, filler=median) for name, median in pairs]
    except (KeyError, TypeError):  # It was saved from Python.
        return None


def _read_table(archive: Reader) -> CodedTable | None:
    if (records := archive.get("table/columns")) is None:
        return None
    preparation = Preparation(
        Scales(**archive.get_fields("table/scales", SCALE_FIELDS)),
        Donors(**archive.get_fields("table/donors", DONOR_FIELDS)),
        **archive.get_fields("table", PREPARATION_FIELDS),
    )
    columns = [Column(**record) for record in records]
    return CodedTable(columns, preparation=preparation, **archive.get_fields("table", TABLE_FIELDS))
