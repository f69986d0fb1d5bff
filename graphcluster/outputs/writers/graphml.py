"""A result as GraphML that NetworkX, igraph and Gephi all read."""

from __future__ import annotations

import json
import numbers
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from graphcluster.analysis.clustering import Clustering
from graphcluster.data.inputs.listed import as_columns
from graphcluster.data.inputs.source import NetworkSource, PointSource, Source
from graphcluster.data.tables.columns import NUMERIC_KINDS
from graphcluster.outputs.views.colors import colors_with_noise
from graphcluster.outputs.views.layout import positions
from graphcluster.outputs.views.network import cluster_links
from graphcluster.support.arrays import is_sparse
from graphcluster.support.atomic import StrPath, writing_text
from graphcluster.support.names import displaced, distinct

Values = Sequence[Any] | np.ndarray  # None is an absent value.
Columns = Mapping[Any, Values]

_CELLS_PER_BLOCK = 100_000
# Parsers would normalise tabs and line breaks, and XML cannot hold the other control codes.
_FORBIDDEN = [*range(32), *range(0xD800, 0xE000), 0xFFFE, 0xFFFF]
_ESCAPES = dict.fromkeys(_FORBIDDEN, "\ufffd") | {ord(c): f"&#{ord(c)};" for c in '&<>"\t\n\r'}
_DEFAULTS = ("node_default", "edge_default")  # Where NetworkX keeps a GraphML file's defaults.
_NOT_FINITE = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}


def write_graphml(result: Clustering, path: StrPath, columns: Columns | None = None) -> None:
    """Write the clustered graph. `columns` are more values for the points."""
    source = result.source
    if isinstance(source, NetworkSource):
        graph, weight = source.graph, source.weight
        given: Columns = as_columns(graph.nodes.values(), graph.attributes.get("node_default"))
    else:
        given = {**(columns or {}), **_point_columns(source)}
    added: dict[str, Values] = {"cluster": result.labels, "subcluster": result.subclusters}
    added |= result.name_column
    if not all(_is_position(given.get(axis)) for axis in "xy"):
        added["x"], added["y"] = positions(result).T
    node_columns = _joined(given, added | _colors(result, result.labels))
    if not isinstance(source, NetworkSource):
        *ends, weights = result.row_graph.edges()
        return _write_document(path, source.ids, node_columns, np.array(ends), {"weight": weights})
    edges: dict[Any, Any] = as_columns(graph.edge_records(), graph.attributes.get("edge_default"))
    if weight == "weight":
        edges.pop("weight", None)
    edges = _joined(edges, {"weight": graph.arcs(weight).weights})
    values = {name: value for name, value in graph.attributes.items() if name not in _DEFAULTS}
    pairs, is_directed = np.array((graph.tails, graph.heads)), graph.is_directed()
    return _write_document(path, source.ids, node_columns, pairs, edges, is_directed, values)


def write_cluster_graph(result: Clustering, path: StrPath) -> None:
    """Write the graph with one node for each cluster, placed at the middle of its members."""
    clusters, (*ends, cuts) = np.flatnonzero(result.sizes), cluster_links(result)
    slots = result.labels + 1  # Noise is -1.
    sizes = np.maximum(np.bincount(slots), 1)
    x, y = ((np.bincount(slots, axis) / sizes)[clusters + 1] for axis in positions(result).T)
    columns = {"size": result.sizes[clusters], "x": x, "y": y, **_colors(result, clusters)}
    columns |= {"name": result.names_of(clusters)} if result.names else {}
    _write_document(path, clusters, columns, np.searchsorted(clusters, ends), {"weight": cuts})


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


def _point_columns(source: Source) -> Columns:
    if not isinstance(source, PointSource) or source.columns is None or is_sparse(source.data):
        return {}
    return {
        column.name: cells
        if column.kind in NUMERIC_KINDS and not np.isnan(cells).any()
        else list(map(column.value, cells.tolist()))
        for column, cells in zip(source.used, source.data.T, strict=True)
    }


def _write_document(
    path: StrPath,
    nodes: Values,
    node_columns: Columns,
    ends: np.ndarray,
    edge_columns: Columns,
    is_directed: bool = False,
    graph_values: Mapping[Any, Any] | None = None,
) -> None:
    """Write a graph. The two rows of `ends` are its edges' ends, as positions in `nodes`."""
    graph_columns = {name: [value] for name, value in (graph_values or {}).items()}
    domains = {"graph": graph_columns, "node": node_columns, "edge": edge_columns}
    typed = {domain: [(v, _column_type(v)) for v in c.values()] for domain, c in domains.items()}
    ids = np.array(_distinct_texts(nodes), dtype=object)
    with writing_text(path) as file:
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n')
        file.write('<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
        for domain, columns in domains.items():
            for key, name in enumerate(_distinct_texts(list(columns))):
                attributes = f'attr.name="{name}" attr.type="{typed[domain][key][1]}"'
                file.write(f'<key id="{domain[0]}{key}" for="{domain}" {attributes}/>\n')
        file.write(f'<graph edgedefault="{"directed" if is_directed else "undirected"}">\n')
        file.write(_elements([""], "g", typed["graph"], slice(0, 1), "\n"))
        for rows in _blocks(len(ids), len(node_columns)):
            tags = [f'<node id="{node}">' for node in ids[rows]]
            file.write(_elements(tags, "n", typed["node"], rows, "</node>\n"))
        for rows in _blocks(ends.shape[1], len(edge_columns)):
            pairs = zip(*ids[ends[:, rows]], strict=True)
            tags = [f'<edge source="{source}" target="{target}">' for source, target in pairs]
            file.write(_elements(tags, "e", typed["edge"], rows, "</edge>\n"))
        file.write("</graph>\n</graphml>\n")


def _blocks(length: int, width: int) -> Iterator[slice]:
    step = max(1, _CELLS_PER_BLOCK // (width + 1))
    return (slice(start, start + step) for start in range(0, length, step))


def _elements(
    tags: list[str], prefix: str, columns: list[tuple[Values, str]], rows: slice, closing: str
) -> str:
    parts = [tags]
    for key, (values, kind) in enumerate(columns):
        opening, texts = f'<data key="{prefix}{key}">', _texts(values[rows], kind)
        parts.append(["" if text is None else f"{opening}{text}</data>" for text in texts])
    return closing.join(map("".join, zip(*parts, strict=True))) + closing


def _column_type(values: Values) -> str:
    """The narrowest GraphML type that holds them all."""
    if isinstance(values, np.ndarray) and values.dtype.kind in "bif":
        return {"b": "boolean", "i": "long", "f": "double"}[values.dtype.kind]
    kinds = set(map(_value_type, set(map(type, values)) - {type(None)}))
    if "long" in kinds and kinds <= {"long", "double"}:
        limit = 2**63 - 1 if kinds == {"long"} else 2**53
        if any(isinstance(v, numbers.Integral) and abs(int(v)) > limit for v in values):
            return "string"
        return "long" if kinds == {"long"} else "double"
    return kinds.pop() if len(kinds) == 1 else "string"


def _value_type(kind: type) -> str:
    if issubclass(kind, bool | np.bool_):
        return "boolean"
    if issubclass(kind, numbers.Integral) and kind is not np.timedelta64:
        return "long"
    return "double" if issubclass(kind, float | np.floating) else "string"


def _texts(values: Values, kind: str) -> list[str | None]:
    if isinstance(values, np.ndarray) and values.dtype.kind in "bif":
        values = values.tolist()
    if kind == "double":
        texts = [None if value is None else repr(float(value)) for value in values]
        return [_NOT_FINITE.get(text, text) for text in texts]  # type: ignore[arg-type]
    if kind == "long":
        return [None if value is None else str(int(value)) for value in values]
    if kind == "boolean":
        return [None if value is None else "true" if value else "false" for value in values]
    return [None if value is None else as_text(value).translate(_ESCAPES) for value in values]


def as_text(value: Any) -> str:
    """Lists, dicts and arrays as JSON, and anything else as it prints."""
    if isinstance(value, list | tuple | dict | np.ndarray):
        try:
            return json.dumps(value, ensure_ascii=False, default=_jsonable)
        except (TypeError, ValueError):  # It has keys that JSON lacks, or contains itself.
            pass
    return str(value)


def _jsonable(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


def _distinct_texts(names: Values) -> list[str]:
    """A text for each name, different even for 1 and "1". Real texts keep their spelling."""
    order = np.argsort([not isinstance(name, str) for name in names], kind="stable").tolist()
    texts = [str(name).translate(_ESCAPES) or "_" for name in names]
    for position, text in zip(order, distinct(texts[position] for position in order), strict=True):
        texts[position] = text
    return texts
