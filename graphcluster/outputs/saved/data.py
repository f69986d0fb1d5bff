"""The clustered data in a saved result: its ids, and the points, table, matrix or graph."""

from collections import defaultdict
from typing import Any

from graphcluster.data.inputs import source as sources
from graphcluster.data.inputs.listed import ListedGraph
from graphcluster.data.tables.columns import ID, IGNORED, NUMBER, Column
from graphcluster.data.tables.preparation import CodedTable, Preparation
from graphcluster.data.tables.scales import Donors, Scales
from graphcluster.outputs.saved.archive import Reader, Writer

SOURCE = "source/", "ids columns sample_weight coordinates link_share"
EDGES = "network/", "tails heads keys"
TABLE = "table/", "cells counts most_clusters is_weighted"
PREPARATION = "table/", "weights measured n_levels loadings fold blur"
SCALES = "table/scales/", "origins knees centres spreads"
DONORS = "table/donors/", "values is_empty weights rates bandwidths"
COLUMN_FIELDS = "name kind is_used levels date_format filler empty_codes given_weight"


def write_source(archive: Writer, source: sources.Source) -> None:
    archive.put_fields({SOURCE: source, ("source/", "matrix weight"): source})
    points, columns, kind = getattr(source, "points", None), None, None
    if isinstance(source, sources.TableSource):
        table, preparation = source.table, source.table.preparation
        assert preparation is not None
        points = None if points is table.cells else points
        columns = [{key: getattr(c, key) for key in COLUMN_FIELDS.split()} for c in table.columns]
        archive.put_fields({TABLE: table, PREPARATION: preparation})
        archive.put_fields({SCALES: preparation.scales, DONORS: preparation.donors})
    elif isinstance(source, sources.NetworkSource):
        graph, kind = source.graph, source.graph.kind()
        archive.put_fields({EDGES: graph})
        archive.put("network/graph", graph.attributes)
        archive.put("network/nodes", _to_columns(list(graph.nodes.values())))
        archive.put("network/edges", _to_columns(graph.edge_records()))
    archive.put("source/points", points)
    archive.put("table/columns", columns)
    archive.put("network/kind", kind)


def read_source(archive: Reader) -> sources.Source:
    fields, points = archive.get_fields(SOURCE), archive.get("source/points")
    if (records := archive.get("table/columns")) is not None:
        scales, donors = Scales(**archive.get_fields(SCALES)), Donors(**archive.get_fields(DONORS))
        preparation = Preparation(scales, donors, **archive.get_fields(PREPARATION))
        columns = [Column(**record) for record in records]
        table = CodedTable(columns, preparation=preparation, **archive.get_fields(TABLE))
        points = table.cells if points is None else points
        return sources.TableSource(**fields, points=points, table=table)
    if points is not None:
        return sources.PointSource(**fields, points=points)
    if (kind := archive.get("network/kind")) is None:
        return sources.MatrixSource(**fields, matrix=archive.get("source/matrix"))
    ids, edges = fields["ids"], archive.get_fields(EDGES)
    nodes = dict(zip(ids, _from_columns(archive.get("network/nodes"), len(ids)), strict=True))
    graph = ListedGraph(nodes, **edges, columns={}, directed="Di" in kind)
    graph.attributes = archive.get("network/graph")
    graph.records = _from_columns(archive.get("network/edges"), len(graph.tails))
    return sources.NetworkSource(**fields, graph=graph, weight=archive.get("source/weight"))


def _to_columns(records: list[dict[Any, Any]]) -> list[list[Any]]:
    """[name, holders, values] for each attribute. Holders are positions, or None for all."""
    holders = defaultdict(list)
    for position, record in enumerate(records):
        for name in record:
            holders[name].append(position)
    return [
        [name, rows if len(rows) < len(records) else None, [records[row][name] for row in rows]]
        for name, rows in holders.items()
    ]


def _from_columns(columns: list[list[Any]], count: int) -> list[dict[Any, Any]]:
    records: list[dict[Any, Any]] = [{} for _ in range(count)]
    for name, holders, values in columns:
        for position, value in zip(holders or range(count), values, strict=True):
            records[position][name] = value
    return records


def columns_noted_by_the_command(metadata: Any) -> tuple[list[Column], list[Column]] | None:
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
