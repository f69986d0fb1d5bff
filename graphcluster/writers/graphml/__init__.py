"""A result as GraphML that NetworkX, igraph and Gephi all read."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from graphcluster.clustering import Clustering
from graphcluster.support.atomic import StrPath
from graphcluster.support.names import displaced
from graphcluster.tables.columns import NUMERIC_KINDS
from graphcluster.views.colors import colors_with_noise
from graphcluster.views.layout import positions
from graphcluster.views.network import cluster_graph
from graphcluster.writers.graphml.document import Columns, Values, write_document

if TYPE_CHECKING:
    import networkx as nx

_DEFAULTS = ("node_default", "edge_default")  # Where NetworkX keeps a GraphML file's defaults.


def write_graphml(result: Clustering, path: StrPath, columns: Columns | None = None) -> None:
    """Write the clustered graph. `columns` are more values for the points."""
    network = result.source.network
    if network is not None:
        given: Columns = _node_columns(network, result.source.ids)
    else:
        given = {**(columns or {}), **_point_columns(result)}
    added: dict[str, Values] = {"cluster": result.labels, "subcluster": result.subclusters}
    if not all(_is_position(given.get(axis)) for axis in "xy"):
        added["x"], added["y"] = positions(result).T
    node_columns = _joined(given, added | _colors(result, result.labels))
    if network is None:
        *ends, weights = result.row_graph.edges()
        write_document(path, result.source.ids, node_columns, np.array(ends), {"weight": weights})
    else:
        _write_network(path, network, result.source.ids, node_columns, result.source.weight)


def write_cluster_graph(result: Clustering, path: StrPath) -> None:
    """Write the graph with one node for each cluster, placed at the middle of its members."""
    graph = cluster_graph(result)
    clusters = np.array(list(graph), dtype=np.int64)
    slots = result.labels + 1  # Noise is -1.
    sizes = np.maximum(np.bincount(slots), 1)
    x, y = ((np.bincount(slots, axis) / sizes)[clusters + 1] for axis in positions(result).T)
    columns = {**_node_columns(graph, list(graph)), "x": x, "y": y, **_colors(result, clusters)}
    _write_network(path, graph, list(graph), columns, "weight")


def _colors(result: Clustering, labels: np.ndarray) -> dict[str, Values]:
    palette = colors_with_noise(result).astype(np.int16)
    return dict(zip("rgb", palette[labels].T, strict=True))


def _is_position(values: Values | None) -> bool:
    """Whether the input places every node. Some programs store its numbers as text."""
    try:
        return values is not None and bool(np.isfinite(np.asarray(values, dtype=float)).all())
    except (TypeError, ValueError, OverflowError):
        return False


def _joined(given: Columns, added: Columns) -> dict[Any, Values]:
    """Both sets of columns, with the added ones last so that Gephi draws from them."""
    kept = {displaced(name, given) if name in added else name: v for name, v in given.items()}
    return {**kept, **added}


def _point_columns(result: Clustering) -> Columns:
    points, names, table = result.source.points, result.source.columns, result.source.table
    if table is not None:
        return {
            column.name: cells
            if column.kind in NUMERIC_KINDS and not np.isnan(cells).any()
            else list(map(column.value, cells.tolist()))
            for column, cells in zip(table.used, table.cells.T, strict=True)
        }
    if points is None or names is None or hasattr(points, "toarray"):
        return {}
    return dict(zip(names, np.asarray(points).T, strict=True))


def _write_network(
    path: StrPath, graph: nx.Graph, nodes: Sequence[Any], node_columns: Columns, weight: Any
) -> None:
    position = {node: number for number, node in enumerate(nodes)}
    edges = list(graph.edges(data=True))
    records = [values for *_, values in edges]
    given = _columns(records, graph.graph.get("edge_default"))
    if weight == "weight":
        given.pop("weight", None)
    weights = [None if weight is None else values.get(weight) for values in records]
    columns = _joined(given, {"weight": np.array([1 if w is None else w for w in weights], float)})
    ends = np.array([[position[edge[side]] for edge in edges] for side in (0, 1)], np.int64)
    graph_values = {name: value for name, value in graph.graph.items() if name not in _DEFAULTS}
    write_document(path, nodes, node_columns, ends, columns, graph.is_directed(), graph_values)


def _node_columns(graph: nx.Graph, nodes: Sequence[Any]) -> dict[Any, list[Any]]:
    return _columns([graph.nodes[node] for node in nodes], graph.graph.get("node_default"))


def _columns(records: list[Mapping[Any, Any]], defaults: Any) -> dict[Any, list[Any]]:
    defaults = defaults if isinstance(defaults, dict) else {}
    names = dict.fromkeys(name for record in [*records, defaults] for name in record)
    return {name: [record.get(name, defaults.get(name)) for record in records] for name in names}
